"""Which of a table's columns are clustered, and in what role."""
