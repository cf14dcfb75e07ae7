"""Clusters around centers, which compete with the cuts that eigenvectors find."""
