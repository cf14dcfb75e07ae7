"""Documents to points: by their words, or by their meaning."""
