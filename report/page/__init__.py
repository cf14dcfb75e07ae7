"""The HTML page of `--report`, and the table that a notebook shows."""
