"""What the train stage hands to evaluate."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from logitpath.files import read_json, write_json
from logitpath.layout import FITTED


@dataclass(frozen=True)
class Scored:
    """Out-of-fold rows: those of fold 0 in the table's order, then those of fold 1, and so on."""

    scores: np.ndarray  # (n, k)
    label: np.ndarray
    weight: np.ndarray
    fold: np.ndarray
    group: np.ndarray | None = None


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
