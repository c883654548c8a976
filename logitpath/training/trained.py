"""What the train stage hands to evaluate."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from logitpath.blocks import joined
from logitpath.files import read_json, write_json
from logitpath.layout import FITTED
from logitpath.rows.block import Rows
from logitpath.rows.prepared import Prepared
from logitpath.terms.encoding import Encoding


@dataclass(frozen=True)
class Scored:
    """Rows that a fit did not see: fold by fold, and in the table's order within each."""

    scores: np.ndarray  # (n, k)
    label: np.ndarray
    weight: np.ndarray
    fold: np.ndarray
    group: np.ndarray | None = None

    @classmethod
    def of(
        cls, table: Prepared, fold: int, encoding: Encoding, coef: np.ndarray, intercept: np.ndarray
    ) -> "Scored":
        """The rows of one fold, or of TEST."""
        weighted = table.schema.weight is not None
        parts = table.held_out(fold).collect(_scored, encoding, coef, intercept, weighted)
        scores, label, weight, group = joined(parts)
        weight = weight if weighted else np.ones(len(label))
        return cls(scores, label, weight, np.full(len(label), fold, np.int8), group)


def _scored(
    rows: Rows, encoding: Encoding, coef: np.ndarray, intercept: np.ndarray, weighted: bool
) -> tuple[np.ndarray | None, ...]:
    scores = encoding.scores(rows, coef, intercept)
    return scores, rows.label, rows.weight if weighted else None, rows.group


@dataclass(frozen=True)
class Trained:
    penalty: str
    coef: np.ndarray  # (k, p) in the user's units; 0 for aliased terms
    intercept: np.ndarray  # (k,), with `offset` added
    class_weights: np.ndarray | None
    offset: np.ndarray  # undoes the class weights, so that probabilities are real ones
    aliased: list[int]
    fold_coef: np.ndarray  # (folds, k, p); NaN where a fold lacked the term
    held_out: Scored

    def save(self, folder: Path = FITTED) -> None:
        write_json(folder / "fit.json", {"penalty": self.penalty, "aliased": self.aliased})
        for name, array in (vars(self) | vars(self.held_out)).items():
            if isinstance(array, np.ndarray):
                np.save(folder / f"{name}.npy", array)

    @classmethod
    def load(cls, folder: Path = FITTED) -> "Trained":
        def arrays(*names: str) -> dict[str, np.ndarray]:
            paths = (folder / f"{name}.npy" for name in names)
            return {path.stem: np.load(path) for path in paths if path.exists()}

        fit = arrays("coef", "intercept", "class_weights", "offset", "fold_coef")
        held_out = Scored(**arrays(*Scored.__dataclass_fields__))
        return cls(
            **read_json(folder / "fit.json") | {"class_weights": None} | fit, held_out=held_out
        )
