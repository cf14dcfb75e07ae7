"""Lloyd steps and the swap search."""
