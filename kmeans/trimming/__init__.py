"""Trimmed k-means: the farthest share of the weight has no say."""
