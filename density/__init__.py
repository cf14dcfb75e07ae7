"""Dense groups of rows, and the rows that are in none."""
