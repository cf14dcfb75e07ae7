"""k-means over data in pieces: streamed files and Dask."""
