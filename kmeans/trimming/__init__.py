"""Trimmed k-means: the farthest share of the weight is left out of the fit."""
