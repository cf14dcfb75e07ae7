"""Each row's nearest center."""
