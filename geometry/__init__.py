"""Weighted points, distances and totals."""
