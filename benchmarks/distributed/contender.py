"""Runs one contender on a folder of Parquet files, by the protocol of solver/contender.py.

Each has two cores. Starting its cluster, and loading the rows into it, are not timed.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np

L1_RATIO = 0.5


def logitpath(files, n, p):
    import polars as pl

    from logitpath.cluster.engine import open_blocks
    from logitpath.solver.design import Design, Problem
    from logitpath.solver.fit import fit
    from logitpath.solver.path import solve_path

    def read(file):
        rows = pl.read_parquet(file)
        X = rows.drop("y").to_numpy(order="c")
        return Design(X, None, rows["y"].to_numpy(), np.ones(len(X)))

    problem = Problem(open_blocks(files, "dask").map(read).kept(), 2, np.ones(p))
    assert problem.rows.sum(lambda block: len(block.label)) == n

    def run(Cs, tighten):
        sent = loopback_bytes()
        result = solve_path(problem, Cs, L1_RATIO) if len(Cs) > 1 else fit(problem, *Cs, L1_RATIO)
        cost = {"passes": result.passes, "bytes": loopback_bytes() - sent}
        (files[0].parents[1] / "cost.json").write_text(json.dumps(cost))
        return np.column_stack([result.coef.reshape(len(Cs), p), result.intercept])

    return run


def loopback_bytes():
    import psutil

    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def pyspark(files, n, p):
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.memory": "12g",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    table = spark.read.parquet(*map(str, files))
    assembler = VectorAssembler(inputCols=table.columns[:p], outputCol="features")
    table = assembler.transform(table).select("features", "y").cache()
    assert table.count() == n
    shared = {"labelCol": "y", "elasticNetParam": L1_RATIO, "standardization": False}
    LogisticRegression(regParam=0.01, **shared).fit(table.limit(100_000))  # warms the JVM

    def run(Cs, tighten):
        limits = {"tol": 1e-6 / tighten, "maxIter": 10_000}
        fits = [LogisticRegression(regParam=1 / (n * C), **shared, **limits).fit(table) for C in Cs]
        return np.array([[*fit.coefficients, fit.intercept] for fit in fits])

    return run


def dask_ml(files, n, p, solver):
    import dask
    import dask.dataframe
    from dask_ml.linear_model import LogisticRegression
    from distributed import Client, wait

    # As for our own workers.
    malloc = {"MALLOC_TRIM_THRESHOLD_": 2**27, "MALLOC_MMAP_THRESHOLD_": 2**25}
    dask.config.set({f"distributed.nanny.pre-spawn-environ.{k}": v for k, v in malloc.items()})
    client = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    table = dask.dataframe.read_parquet(list(map(str, files))).repartition(npartitions=20)
    X, y = (part.to_dask_array(lengths=True) for part in (table.drop(columns="y"), table["y"]))
    X, y = client.persist([X, y.astype(float)])
    wait([X, y])

    def run(Cs, tighten):
        options = {"solver": solver, "tol": 1e-4 / tighten, "max_iter": 10_000}
        if solver == "admm":
            options["solver_kwargs"] = {"abstol": 1e-4 / tighten, "reltol": 1e-2 / tighten}
        fits = [LogisticRegression("elastic_net", C=C, **options).fit(X, y) for C in Cs]
        return np.array([[*fit.coef_, fit.intercept_] for fit in fits])

    return run


def main(name, folder):
    warnings.simplefilter("ignore")
    name, *variant = name.split()
    job, Cs = json.loads((folder / "job.json").read_text()), np.fromfile(folder / "Cs")
    files = sorted((folder / "table").iterdir())
    run = globals()[name.replace("-", "_")](files, job["n"], job["p"], *variant)
    for line in sys.stdin:
        print("started", flush=True)
        start = time.perf_counter()
        models = run(Cs, float(line))
        seconds = time.perf_counter() - start
        models.tofile(folder / "fitted")
        print(seconds, "nan", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
