"""What each cluster is like: its sums, traits, keywords and name."""
