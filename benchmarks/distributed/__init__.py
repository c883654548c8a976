"""Our solver on Dask, beside Spark MLlib and dask-ml."""
