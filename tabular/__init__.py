"""Files to tables and back. It knows no clustering."""
