"""Clusters with limits on their size: each gets a price, which is added to distances."""
