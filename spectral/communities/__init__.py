"""Communities: groups of nodes with more edges inside than chance would give."""
