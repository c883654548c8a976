"""Work on Dask. Nothing else in logitpath imports it."""
