"""Weighted points, metrics, nearest-center search, threads and errors."""
