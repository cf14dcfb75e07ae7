"""The searches that improve on Lloyd's method: add centers, let them converge, merge back to k."""
