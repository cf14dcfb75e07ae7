"""Neighbours, affinity, eigenproblem and labelling."""
