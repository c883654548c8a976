"""The stages on a real scheduler with two workers, against the same stages in memory."""

import io
import json
import threading
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from logitpath import cli
from logitpath.cluster import blocks, connection
from logitpath.cluster.engine import choose_engine, open_blocks
from logitpath.errors import UserError
from logitpath.record import Record
from stages import evaluate, plot, prepare, scale, train
from tests.cluster.real_cluster import kill, real_cluster

BANDED = {"city": {"shape": "bins"}}


@pytest.fixture(scope="module")
def shared_cluster():
    with real_cluster() as cluster:
        yield cluster


@pytest.fixture
def join(monkeypatch):
    def use(address):
        monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", address)

    yield use
    if connection.client.cache_info().currsize:
        connection.client().close(timeout=5)
        connection.client.cache_clear()


def run(project, data, engine, prepared=None, shapes=None, **settings):
    """The coefficients, the scores and the split's hash."""
    project.mkdir()
    table = {"data": str(data), "target": "y", "engine": engine, "drop": ["household"]}
    params = {"prepare": table | (prepared or {}), "scale": shapes or {}, "train": settings}
    with chdir(project):
        Path("params.yaml").write_text(yaml.safe_dump(params))
        for stage in (prepare, scale, train, evaluate, plot):
            stage.main()
        facts = Record.load("prepare").facts
        assert facts["engine"] == engine
        metrics = json.loads(Path("reports/metrics.json").read_text())
        scores = {name: v for name, v in metrics.items() if name.startswith(("cv_", "test_"))}
        return pd.read_csv("reports/coefficients.csv"), scores, facts["split_hash"]


def assert_same(result, expected):
    pd.testing.assert_frame_equal(result[0], expected[0], rtol=1e-6, atol=1e-6)
    assert result[1] == pytest.approx(expected[1], abs=1e-6)
    assert result[2] == expected[2]


@pytest.mark.parametrize(
    ("kind", "prepared", "settings"),
    [
        ("csv", {}, {"penalty": "elasticnet", "C": 0.05}),
        ("parquet", {"group": "household", "drop": [], "folds": 2}, {"penalty": "firth"}),
        ("parquet", {"target": "city", "test_size": 0, "folds": 2}, {"class_weight": "balanced"}),
        ("csv", {"folds": 2}, {"penalty": "l1", "C": "auto", "select": "1se"}),
        (
            "parquet",
            {"folds": 2},
            {"shapes": {"shape": "smooth", "pairs": "auto", "terms": BANDED}},
        ),
    ],
)
def test_neither_engine_nor_partitioning_changes_the_model(
    shared_cluster, join, frame, write_folder, tmp_path, kind, prepared, settings
):
    join(shared_cluster.address)
    frame.to_csv(tmp_path / "whole.csv", index=False)
    expected = run(tmp_path / "memory", tmp_path / "whole.csv", "memory", prepared, **settings)
    folder = write_folder(frame, tmp_path / "files", kind, files=5)
    assert_same(run(tmp_path / "dask", folder, "dask", prepared, **settings), expected)


def test_predict_on_the_workers_equals_the_stream(
    shared_cluster, join, frame, write_folder, tmp_path, capfd
):
    join(shared_cluster.address)
    run(tmp_path / "fit", write_folder(frame[:-40], tmp_path / "old", "csv", files=1), "memory")
    new, model = write_folder(frame, tmp_path / "new", "csv", 4), "fit/reports/model.json"
    command = ["predict", str(new), "--model", str(tmp_path / model), "--reasons", "1", "--drift"]
    capfd.readouterr()
    cli.main(command)
    streamed = capfd.readouterr()

    on_dask = [*command, "--engine", "dask", "--out", str(tmp_path / "scored")]
    cli.main(on_dask)
    parts = pd.concat(map(pd.read_csv, sorted((tmp_path / "scored").iterdir())), ignore_index=True)
    pd.testing.assert_frame_equal(parts, pd.read_csv(io.StringIO(streamed.out)))
    assert capfd.readouterr().err == streamed.err and '40 in "city"' in streamed.err

    with pytest.raises(SystemExit, match="new folder"):
        cli.main(on_dask)
    (new / "004.csv").write_text("a,b,c,city,household,y\n1,many,1,Bern,1,0\n")
    with pytest.raises(SystemExit, match=r"004\.csv: Row 2.*many"):
        cli.main([*on_dask[:-1], str(tmp_path / "half")])
    assert not list(tmp_path.glob("*half*"))


def test_blocks_beyond_the_workers_memory_are_made_again_and_not_spilled(shared_cluster, join):
    join(shared_cluster.address)
    size = 4_000_000  # 80 of them are 2.6 GB, against limits of 1 GB each
    large = open_blocks(range(80), "dask").map(lambda value: np.full(size, value)).kept()
    assert large.sum(np.sum) == size * sum(range(80))
    held = connection.client().run(lambda dask_worker: dask_worker.state.nbytes)
    assert all(1e8 < size <= blocks.KEPT_SHARE * 1e9 + 1e6 for size in held.values())


def test_a_worker_killed_during_the_fit_changes_nothing(
    join, frame, write_folder, tmp_path, monkeypatch
):
    folder = write_folder(frame, tmp_path / "files", "parquet", files=8)
    expected = run(tmp_path / "memory", folder, "memory", {"folds": 2})
    gather, gradients = blocks.DaskBlocks._gather, []
    with real_cluster() as cluster:

        def killing(self, task):
            gradients.extend(a for a in self.steps[-1][1] if "loss_and_gradient" in repr(a))
            if len(gradients) == 3:
                assert all(connection.client().has_what().values())  # Both hold rows.
                kill(cluster.workers[0])
            return gather(self, task)

        join(cluster.address)
        connection.client().wait_for_workers(2)
        monkeypatch.setattr(blocks.DaskBlocks, "_gather", killing)
        assert_same(run(tmp_path / "dask", folder, "dask", {"folds": 2}), expected)
        assert cluster.workers[0].returncode == -9


@pytest.mark.parametrize("lost", ["scheduler", "workers"])
def test_a_cluster_that_dies_is_a_short_error(join, monkeypatch, lost):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 3)
    with real_cluster(workers=1) as cluster:
        join(cluster.address)
        connection.client()
        victim = cluster.scheduler if lost == "scheduler" else cluster.workers[0]
        threading.Timer(0.5, kill, [victim]).start()
        with pytest.raises(UserError, match="went away" if lost == "scheduler" else "no workers"):
            open_blocks([60], "dask").collect(time.sleep)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("__version__ = '0.0.1'", r"has logitpath 0\.0\.1"),
        ("raise ImportError", "has no logitpath"),
    ],
)
def test_a_worker_with_other_code_is_refused_whenever_it_joins(join, tmp_path, source, said):
    (tmp_path / "logitpath").mkdir()
    (tmp_path / "logitpath/__init__.py").write_text(source)
    with real_cluster(workers=0) as cluster:
        join(cluster.address)
        connection.client()
        cluster.start("worker", cluster.address, "--no-nanny", PYTHONPATH=str(tmp_path))
        connection.client().wait_for_workers(1)
        with pytest.raises(UserError, match=said):
            open_blocks([1], "dask").sum(abs)


def test_an_unreachable_scheduler_is_a_short_error(join, free_port, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 1)
    join(f"tcp://127.0.0.1:{free_port()}")
    with pytest.raises(UserError, match="No Dask scheduler answers"):
        open_blocks([1], "dask").sum(abs)


def test_auto_chooses_by_size():
    assert (choose_engine("auto", 10**6), choose_engine("auto", 10**15)) == ("memory", "dask")
