"""A log rolled up to one row for each key."""
