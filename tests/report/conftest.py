import csv
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import yaml

from stages import evaluate, plot, prepare, scale, train

EXAMPLE = Path(__file__).resolve().parents[2] / "data" / "breast_cancer.csv"


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Runs the five stages on a file, or on a dict of columns, and returns the project's folder."""

    def run(data, target, **sections):
        folder = tmp_path_factory.mktemp("project")
        if isinstance(data, dict):
            columns, data = data, folder / "table.csv"
            with data.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        sections["prepare"] = {"data": str(data), "target": target, **sections.get("prepare", {})}
        (folder / "params.yaml").write_text(yaml.safe_dump(sections))
        with chdir(folder):
            for stage in (prepare, scale, train, evaluate, plot):
                stage.main()
        return folder

    return run


@pytest.fixture(scope="session")
def example(run):
    return run(EXAMPLE, "diagnosis", prepare={"positive": "malignant"})


@pytest.fixture(scope="session")
def empty_model(run):
    return run(EXAMPLE, "diagnosis", train={"penalty": "l1", "C": 1e-4})


@pytest.fixture(scope="session")
def awkward_names():
    return [
        "<script>alert(1)</script>",
        "$x_1$",
        "{{ 7*7 }} & co",
        "_密度含糖率",
        "long " * 40 + "end",
    ]


@pytest.fixture(scope="session")
def awkward(run, awkward_names):
    """Ten classes, a tuned C and subgroups, all with names that could break a page."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, len(awkward_names)))
    label = (x @ rng.normal(size=(x.shape[1], 10)) + rng.gumbel(size=(400, 10))).argmax(axis=1)
    columns = dict(zip(awkward_names, x.T.round(3).tolist(), strict=True))
    columns["site"] = rng.choice(["<b>north", '"south"'], 400).tolist()
    columns["<i>kind</i>"] = [f"<u>第{k}类很长很长很长的名字" for k in label]
    return run(columns, "<i>kind</i>", train={"C": "auto"}, evaluate={"subgroups": ["site"]})


@pytest.fixture(scope="session")
def rare(run):
    """One row in 200 is a case, and a threshold of 0.5 flags none."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 2)).round(2)
    ill = rng.logistic(size=8000) < x @ [0.8, 0.4] - 5.7
    columns = {"a": x[:, 0].tolist(), "b": x[:, 1].tolist(), "ill": (ill * 1).tolist()}
    return run(columns, "ill", prepare={"test_size": 0}, evaluate={"threshold": 0.5})


@pytest.fixture(scope="session")
def chinese(run):
    rng = np.random.default_rng(0)
    age, stage = rng.normal(60, 10, 300).round(), rng.choice(["早期", "中期", "晚期"], 300)
    relapsed = rng.logistic(size=300) < (age - 60) / 10 + (stage == "晚期")
    columns = {"年龄": age.tolist(), "分期": stage.tolist(), "复发": (relapsed * 1).tolist()}
    settings = {"train": {"penalty": "none"}, "evaluate": {"subgroups": ["分期"]}}
    return run(columns, "复发", prepare={"test_size": 0}, **settings)


@pytest.fixture(scope="session")
def group_of_runs():
    """A group for the comparison page: two penalties at so many Cs, and one fit without."""

    def make(points, name="l1"):
        grid = [(series, C) for series in (name, "l2") for C in np.logspace(-3, 2, points)]
        losses = [0.2 + 0.02 * np.log10(C) ** 2 + 0.01 * (series == "l2") for series, C in grid]
        ranked = [*sorted(zip(losses, grid, strict=True)), (0.5, ("none", np.nan))]
        loss = np.array([value for value, _ in ranked])
        names = [f"{series} C={C:.4g}" for _, (series, C) in ranked]
        runs = {
            "rank": np.arange(len(loss)) + 1,
            "name": names,
            "leak": [False] * len(loss),
            "warnings": [""] * len(loss),
            "series": [series for _, (series, _) in ranked],
            "C": [C for _, (_, C) in ranked],
            "cv_log_loss": loss,
            "cv_log_loss_se": loss / 10,
            "cv_roc_auc": 1 - loss / 2,
            "nonzero": [2] * len(loss),
            "difference": loss - loss[0],
            "difference_low": (loss - loss[0]) / 2,
            "difference_high": (loss - loss[0]) * 2,
            "tuned": [False, True] + [False] * (len(loss) - 2),
            "mark": ["best"] + [""] * (len(loss) - 3) + ["simplest", ""],
        }
        steps = [
            (s, C, term, w * np.log1p(C)) for s, C in grid for term, w in (("a", 1), ("b", -2))
        ]
        columns = map(list, zip(*steps, strict=True))
        return {
            "title": {"code": "table.csv"},
            "standing": [],
            "warnings": [],
            "paired": {"tests": [], "note": None},
            "runs": runs,
            "roc": {"name": [names[0]] * 3, "fpr": [0, 0.5, 1], "tpr": [0.2, 0.9, 1]},
            "effects": {},
            "paths": dict(zip(("series", "C", "term", "standardized"), columns, strict=True)),
            "best": {"name": names[0], "command": "logitpath use 4f9a1c"},
            "simplest": {"name": names[-2], "command": "logitpath use 0b77e2"},
        }

    return make
