"""What is timed. Each case has a short key for `--only`, and a table in three sizes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from benchmarks import tables
from benchmarks.solver.jobs import Random

SIZES = ("tiny", "usual", "large")


@dataclass(frozen=True)
class Shape:
    make: Callable[[Random, int], Any]
    sizes: tuple[int, int, int] = (500, 20_000, 200_000)


MIXED = Shape(tables.mixed)
CLASSES = Shape(partial(tables.mixed, classes=5))
ORDERED = Shape(partial(tables.mixed, classes=5, ordered=True))
WIDE = Shape(lambda random, columns: tables.numbers(random, 300, columns), (20, 2_000, 20_000))
SPARSE = Shape(partial(tables.scattered, columns=5_000))
LEVELS = Shape(lambda random, levels: tables.mixed(random, 50_000, levels), (10, 500, 5_000))
MANY = Shape(lambda random, classes: tables.numbers(random, 20_000, 30, classes), (3, 5, 50))
CROSSED = Shape(lambda random, k: tables.mixed(random, 20_000, 20 * k, k), (3, 10, 40))


@dataclass(frozen=True)
class Fit:
    title: str
    settings: dict[str, Any] = field(default_factory=dict)
    shape: Shape = MIXED
    by_dvc: tuple[str, ...] = ()  # the sizes that go through DVC, unless all are asked for


NONE, AUTO = {"train.penalty": "none"}, {"train.C": "auto"}
NET = {"train.penalty": "elasticnet"}
FITS = {
    "default": Fit("the defaults", by_dvc=SIZES),
    "auto": Fit("`C: auto`", AUTO),
    "l1": Fit("lasso", {"train.penalty": "l1"}),
    "elasticnet": Fit("elastic net", NET),
    "ratio": Fit("`C` and `l1_ratio: auto`", NET | AUTO | {"train.l1_ratio": "auto"}),
    "none": Fit("no penalty, with its statistics", NONE, by_dvc=SIZES),
    "firth": Fit("Firth", {"train.penalty": "firth"}),
    "weights": Fit("weights", {"prepare.weight": "weight"}, Shape(tables.weighted)),
    "groups": Fit("groups", {"prepare.group": "person"}, Shape(tables.grouped)),
    "time": Fit("a split by date", {"prepare.time": "day"}),
    "subgroups": Fit("subgroups", {"evaluate.subgroups": ["kind_0", "kind_4"]}),
    "classes": Fit("5 classes", shape=CLASSES),
    "ordered": Fit("5 ordered classes", {"train.ordered": True}, ORDERED),
    "spline": Fit("splines", {"scale.shape": "spline"}),
    "smooth": Fit("smooth", {"scale.shape": "smooth"}, by_dvc=("usual",)),
    "bins": Fit("bins", {"scale.shape": "bins"}, by_dvc=("usual",)),
    "pairs": Fit("`pairs: auto`", {"scale.pairs": "auto"}),
    "lasso": Fit("`choose: lasso`", NONE | {"train.choose": "lasso"}),
    "backward": Fit("`choose: backward`", NONE | {"train.choose": "backward"}),
    "impute": Fit("20 imputations", NONE | {"train.gaps": "impute"}),
    "bootstrap": Fit("200 bootstrap draws", {"evaluate.bootstrap": 200}),
    "wide": Fit("300 rows of 20; 2,000; 20,000 columns", shape=WIDE, by_dvc=("large",)),
    "sparse": Fit("5,000 sparse columns", shape=SPARSE, by_dvc=("large",)),
    "levels": Fit("50,000 rows with 10; 500; 5,000 levels", shape=LEVELS, by_dvc=("large",)),
    "crossed": Fit("20,000 rows, 3; 10; 40 classes and 20 times as many levels", shape=CROSSED),
    "many": Fit(
        "`C: auto`, elastic net, 20,000 × 30, 3; 5; 50 classes", NET | AUTO, MANY, ("large",)
    ),
}

# These use a model of the mixed table, with bands, so that it is also a scorecard.
BANDED = {"scale.shape": "bins"}
CALLS = {
    "proba": "`predict_proba`",
    "explain": "`explain`",
    "report": "`save_report`",
}
PREDICT = "predict {new} --out ../scored.csv"
COMMANDS = {
    "predict": PREDICT,
    "reasons": f"{PREDICT} --reasons 4",
    "points": f"{PREDICT} --points",
    "drift": f"{PREDICT} --drift",
    "validate": "validate {new} --time day",
    "sql": "export sql",
    "pmml": "export pmml",
    "calculator": "export calculator",
    "scorecard": "export scorecard",
    "pack": "export scorecard --out ../pack.xlsx",
    "docx": "export tables --out ../tables.docx",
    "xlsx": "export tables --out ../tables.xlsx",
    "sweep": "sweep -S train.C=0.003,0.01,0.03,0.3",
    "compare": "compare",
    "use": "use {run}",
}
