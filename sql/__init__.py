"""A model as one SQL query. Only this folder imports SQLGlot."""
