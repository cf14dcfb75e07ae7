"""Lloyd steps, the searches that improve on them, size limits, trimming and the choice of k."""
