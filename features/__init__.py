"""A table to points and back, and the saved model."""
