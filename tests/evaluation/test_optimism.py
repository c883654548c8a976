import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import logitpath
from logitpath.evaluation.optimism import Resampler
from logitpath.params.load import params_of
from logitpath.preparing.preparation import prepare
from logitpath.reading.sources import frame_sources
from logitpath.record import Record
from logitpath.training.folds import Folded

PLAIN = {"train.penalty": "none", "prepare.test_size": 0}


def table(rows=150, columns=3, signal=1.0):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    y = random.logistic(size=rows) < signal * X[:, 0]
    return pl.DataFrame(X, [f"x{at}" for at in range(columns)]).with_columns(y=y * 1)


def resampler_of(frame, settings):
    params = params_of({"prepare.data": "frame", "prepare.target": "y"} | PLAIN | settings)
    return Resampler.of(Folded.of(prepare(params.prepare, frame_sources(frame), Record(None))))


def test_the_same_draws_give_scikit_learn_the_same_answer():
    frame, draws = table(), 5
    source = resampler_of(frame, {})
    (rows,) = source.training.rows.collect(lambda block: block)
    X, y = rows.numbers, rows.label

    def fitted(X, y):
        return LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(X, y)

    def scores(model, X, y):
        p, z = model.predict_proba(X)[:, 1], model.decision_function(X)[:, None]
        return np.array([roc_auc_score(y, p), brier_score_loss(y, p), fitted(z, y).coef_[0, 0]])

    expected = scores(fitted(X, y), X, y)
    for number in range(draws):
        times = source.drawn(np.random.default_rng([0, number]))[1]
        copies = np.repeat(np.arange(len(y)), times.astype(int))
        model = fitted(X[copies], y[copies])
        expected -= (scores(model, X[copies], y[copies]) - scores(model, X, y)) / draws
    metrics = logitpath.fit(frame, "y", PLAIN | {"evaluate.bootstrap": draws}).metrics
    found = [metrics[f"corrected_{name}"] for name in ("roc_auc", "brier", "calibration_slope")]
    assert found == pytest.approx(expected, abs=1e-6)


def test_groups_are_drawn_whole_and_counts_case_by_case():
    frame, random = table().with_columns(g=np.arange(150) // 5, n=40), np.random.default_rng(0)
    resample, _ = resampler_of(frame, {"prepare.group": "g"}).drawn(random)
    (rows,) = resample.rows.collect(lambda block: block)
    for group in np.unique(rows.group):
        own = rows.where(rows.group == group)
        assert len(own) == 5 and len(set(own.weight)) == len(set(own.fold)) == 1
    assert rows.weight.sum() == 150 > len(rows)

    source = resampler_of(frame, {"prepare.weight": "n", "prepare.weight_kind": "counts"})
    weight = source.drawn(random)[1]
    assert weight.sum() == pytest.approx(6000)
    assert np.mean((weight - source.weight) ** 2 / source.weight) == pytest.approx(1, abs=0.3)


def test_the_choice_of_columns_is_repeated_and_reported(tmp_path):
    settings = PLAIN | {"train.choose": "backward", "evaluate.bootstrap": 15}
    result = logitpath.fit(table(columns=5, signal=2), "y", settings)
    chosen = result.table("chosen").set_index("column")["share"]
    assert chosen["x0"] == 1 and 0 < chosen.drop("x0").mean() < 0.6 and len(chosen) == 5
    result.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(
        f'id="{name}"' in page for name in ("optimism-table", "chosen", "corrected_calibration")
    )
    assert f"for optimism, the AUC was {result.metrics['corrected_roc_auc']:.3f}" in page


def test_draws_that_cannot_be_fitted_are_counted():
    frame = table(40, 1).with_columns(y=np.isin(np.arange(40), [3, 17]) * 1)
    settings = {"prepare.test_size": 0, "train.C": 1, "evaluate.bootstrap": 30}
    result = logitpath.fit(frame, "y", settings)
    assert 20 < result.records["evaluate"].facts["bootstrap_draws"] < 30
    assert any("lacked a class" in finding for finding in result.findings)


def test_an_unguarded_script_shares_out_work_to_other_processes(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, time\n"
        "def work(caller, task):\n"
        "    if os.getpid() != caller:\n"
        "        open('helped', 'w').close()\n"
        "    time.sleep(0.05 * (not os.path.exists('helped')))\n"
        "    return -task\n"
    )
    (tmp_path / "script.py").write_text(
        "import functools, os, slow\n"
        "from logitpath import processes\n"
        "print('started')\n"
        "processes.cores = lambda: 2\n"
        "found = sorted(processes.shared_out(functools.partial(slow.work, os.getpid()), 1000))\n"
        "print(found == [(task, -task) for task in range(1000)], os.path.exists('helped'))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.stdout.split(), done.stderr) == ([b"started", b"True", b"True"], b"")


def test_pima_is_corrected_as_by_rms(shared_data):
    frame = pl.read_csv(shared_data / "pima_train.csv")["glu", "bmi", "ped", "age", "type"]
    result = logitpath.fit(frame, "type", PLAIN | {"evaluate.bootstrap": 400})
    assert result.table("optimism")["apparent"][0] == pytest.approx(0.8457, abs=1e-4)
    assert result.metrics["corrected_roc_auc"] == pytest.approx(0.834, abs=0.004)
    assert result.metrics["corrected_calibration_slope"] == pytest.approx(0.927, abs=0.025)
    curve = result.table("corrected_calibration").iloc[[0, 9, 24, 39, 49]]
    assert list(curve["predicted"]) == pytest.approx(
        [0.0226, 0.1892, 0.4668, 0.7444, 0.9294], abs=1e-4
    )
    assert list(curve["apparent"]) == pytest.approx([0, 0.2321, 0.4652, 0.7189, 0.9078], abs=1e-3)
    assert list(curve["corrected"]) == pytest.approx([0, 0.249, 0.464, 0.700, 0.874], abs=0.015)
