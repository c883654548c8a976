"""Run in an environment of its own, since MLflow imports Spark wherever it finds it.

Reads a JSON list of jobs, and writes each one's rows of results.
"""

import json
import sys
import tempfile
from pathlib import Path


def on_spark(jobs, folder):
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = spark.config("spark.driver.host", "127.0.0.1").config(
        "spark.driver.bindAddress", "127.0.0.1"
    )
    spark = spark.config("spark.sql.session.timeZone", "Asia/Shanghai").getOrCreate()
    kinds = {"number": "DOUBLE", "text": "STRING", "date": "TIMESTAMP"}
    for at, job in enumerate(jobs):
        names = {"`" + name.replace("`", "``") + "`": kind for name, kind in job["kinds"].items()}
        path = folder / f"{at}.json"
        path.write_text("\n".join(map(json.dumps, job["rows"])))
        schema = ", ".join(f"{name} {kinds[kind]}" for name, kind in names.items())
        spark.read.schema(schema).json(str(path)).createOrReplaceTempView("data")
        yield [row.asDict() for row in spark.sql(job["text"]).collect()]


def on_jpmml(jobs, folder):
    from jpmml_evaluator import make_evaluator

    for job in jobs:
        (folder / "model.pmml").write_text(job["text"], "utf-8")
        evaluator = make_evaluator(str(folder / "model.pmml")).verify()
        yield [evaluator.evaluate(row) for row in job["rows"]]


if __name__ == "__main__":
    engine, jobs, out = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        run = {"spark": on_spark, "pmml": on_jpmml}[engine]
        Path(out).write_text(json.dumps([*run(json.loads(Path(jobs).read_text()), Path(folder))]))
