"""Searches for small and for sparse jobs: split clusters, transfer rows, merge clusters."""
