"""One encoder for each kind of column: from its values to columns of the points, and back."""
