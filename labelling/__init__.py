"""The rules by which a fitted model labels a row."""
