"""What the train stage hands to evaluate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from logitpath.blocks import Blocks, joined
from logitpath.columns.column import Column
from logitpath.files import read_json, write_json
from logitpath.layout import FITTED
from logitpath.model.model import Model
from logitpath.rows.block import Rows
from logitpath.solver.families import family_of
from logitpath.terms.basis import Basis

FILE = "fit.json"


@dataclass(frozen=True)
class Scored:
    """Rows that a fit did not see: fold by fold, and in the table's order within each."""

    scores: np.ndarray  # (n, k)
    label: np.ndarray
    weight: np.ndarray
    fold: np.ndarray
    group: np.ndarray | None = None

    @classmethod
    def of(cls, rows: Blocks[Rows], model: Model) -> "Scored":
        return cls.joined(rows.collect(_scored, model))

    @classmethod
    def joined(cls, parts: Iterable["Scored"]) -> "Scored":
        return cls(*joined(vars(part).values() for part in parts))


def _scored(rows: Rows, model: Model) -> Scored:
    return Scored(model.class_scores(rows), rows.label, rows.weight, rows.fold, rows.group)


@dataclass(frozen=True)
class Trained:
    model: Model  # of all the prepared columns
    # (imputations, k, p + intercepts): each fit, before the class weights were undone
    fits: np.ndarray
    aliased: list[int]
    fold_coef: np.ndarray  # (folds, k, p); NaN where a fold lacked the coefficient
    held_out: Scored
    evaluated: Scored  # the test rows; without any, `held_out`
    class_weights: np.ndarray | None = None
    # Each fold's terms and coefficients, if some have shapes, which `fold_coef` cannot line up.
    fold_fits: Sequence[tuple[Basis, np.ndarray]] = ()

    def save(self, folder: Path = FITTED) -> None:
        model = self.model
        model.basis.save(folder)
        for at, (basis, _) in enumerate(self.fold_fits):
            basis.save(folder / f"fold_{at}")
        content = {key: getattr(model, key) for key in ("classes", "weight", "coef", "intercept")}
        content |= {"target": model.target.to_json(), "ordered": model.family.name == "ordinal"}
        content |= {"aliased": self.aliased, "fold_fits": [coef for _, coef in self.fold_fits]}
        write_json(folder / FILE, content, indent=None)
        _save_arrays(folder, self)
        for name in ("held_out", "evaluated"):
            _save_arrays(folder / name, getattr(self, name))

    @classmethod
    def load(cls, folder: Path = FITTED) -> "Trained":
        fit, basis = read_json(folder / FILE), Basis.load(folder)
        target, classes, coef = Column(**fit["target"]), fit["classes"], np.array(fit["coef"])
        family = family_of(len(classes), fit["ordered"])
        fitted = coef, np.array(fit["intercept"]), basis.averages(coef)
        return cls(
            Model(target, classes, family, basis, *fitted, weight=fit["weight"]),
            aliased=fit["aliased"],
            held_out=Scored(**_arrays(folder / "held_out")),
            evaluated=Scored(**_arrays(folder / "evaluated")),
            fold_fits=[
                (Basis.load(folder / f"fold_{at}"), np.array(own))
                for at, own in enumerate(fit["fold_fits"])
            ],
            **_arrays(folder),
        )


def _save_arrays(folder: Path, owner: Any) -> None:
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.npy"):
        stale.unlink()
    for name, array in vars(owner).items():
        if isinstance(array, np.ndarray):
            np.save(folder / f"{name}.npy", array)


def _arrays(folder: Path) -> dict[str, Any]:
    return {path.stem: np.load(path) for path in folder.glob("*.npy")}
