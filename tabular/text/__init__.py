"""The layout of delimited text."""
