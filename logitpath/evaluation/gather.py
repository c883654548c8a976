"""Collect what evaluation needs of each row: its scores, label, weight, group and subgroups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from logitpath.errors import UserError
from logitpath.evaluation.sample import Sample
from logitpath.rows.block import TEST, Rows
from logitpath.rows.prepared import Prepared
from logitpath.training.trained import Trained


@dataclass(frozen=True)
class Gathered:
    """Rows of no weight are left out."""

    evaluated: Sample  # the test rows; without any, `held_out` itself
    held_out: Sample
    fold: np.ndarray  # of the held-out rows
    subgroups: dict[str, tuple[list[str], np.ndarray]]  # levels, and the evaluated rows' codes
    class_shares: np.ndarray  # in the training rows


def gather(prepared: Prepared, trained: Trained, subgroups: Sequence[str]) -> Gathered:
    schema, scored = prepared.schema, trained.held_out
    totals, fractions = prepared.rows.sum(_weights, len(schema.classes))
    held_out = Sample(scored.label, scored.scores, scored.weight, scored.group, not fractions)
    if schema.has_test:
        test = trained.evaluated
        evaluated = Sample(test.label, test.scores, test.weight, test.group, not fractions)
    else:
        evaluated = held_out
    weighs = evaluated.weight > 0
    if not weighs.any():
        raise UserError(
            "No row that is set aside for evaluation has a weight above zero. Change "
            "prepare.seed or prepare.test_size, or leave out the rows of no weight."
        )

    codes = {}
    for name in subgroups:
        levels, codes_of = prepared.subgroup(name)
        folds = [TEST] if schema.has_test else range(schema.folds)
        blocks = [
            part for fold in folds for part in prepared.held_out(fold).collect(_codes, codes_of)
        ]
        codes[name] = levels, np.concatenate(blocks)[weighs]
    held_out = _weighing(held_out)
    evaluated = _weighing(evaluated) if schema.has_test else held_out
    fold = scored.fold[scored.weight > 0]
    return Gathered(evaluated, held_out, fold, codes, totals / totals.sum())


def _weighing(sample: Sample) -> Sample:
    return sample if sample.weight.all() else sample.rows(sample.weight > 0)


def _weights(rows: Rows, n_classes: int) -> tuple[np.ndarray, int]:
    """Each class's weight in the training rows, and how many of all the weights are not whole."""
    totals = np.bincount(rows.label, rows.weight * (rows.fold != TEST), n_classes)
    return totals, int(np.count_nonzero(rows.weight != rows.weight.round()))


def _codes(rows: Rows, codes_of: Callable[[Rows], np.ndarray]) -> np.ndarray:
    return codes_of(rows).astype(np.int16)
