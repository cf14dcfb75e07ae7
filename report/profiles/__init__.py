"""What each cluster is like: its sums, traits, rule, keywords and name."""
