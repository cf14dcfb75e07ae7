"""Rows that are mostly zeros. Imported only when there are some, as SciPy is slow to load."""
