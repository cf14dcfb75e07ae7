"""The compiled parts of the nearest-center search."""
