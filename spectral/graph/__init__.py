"""Graphs: from neighbours, from users, and coarsened."""
