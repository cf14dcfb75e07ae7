"""Where shards come from: streamed files and Dask."""
