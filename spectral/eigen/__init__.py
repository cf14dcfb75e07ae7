"""The smallest eigenpairs of a graph."""
