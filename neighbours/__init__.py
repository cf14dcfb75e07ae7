"""Each row's nearest other rows."""
