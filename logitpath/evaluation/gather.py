"""Collect what evaluation needs of each row: its scores, label, weight, group and subgroups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitpath.errors import UserError
from logitpath.evaluation.sample import Sample
from logitpath.rows.block import TEST, Rows
from logitpath.rows.prepared import Prepared
from logitpath.training.trained import Scored, Trained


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
    totals = prepared.training().sum(Rows.class_totals, len(schema.classes))
    counts = schema.weight_kind != "sampling"
    held_out = Sample(scored.label, scored.scores, scored.weight, scored.group, counts)
    if schema.has_test:
        test = trained.evaluated
        evaluated = Sample(test.label, test.scores, test.weight, test.group, counts)
        if not (schema.group or schema.time or schema.weight_kind):
            share = len(test.label) / (len(test.label) + totals.sum())
            evaluated = replace(evaluated, share_of_table=share)
    else:
        folds = (Scored.of(prepared.held_out(fold), trained.model) for fold in range(schema.folds))
        final_scores = np.concatenate([fold.scores for fold in folds])
        evaluated = held_out = replace(held_out, final_scores=final_scores, folds=schema.folds)
    weighs = evaluated.weight > 0
    if not weighs.any():
        raise UserError(
            "No row that is set aside for evaluation has a weight above zero. Change "
            "prepare.seed or prepare.test_size, or leave out the rows of no weight."
        )

    codes = {}
    for name in subgroups:
        levels, codes_of = prepared.subgroup(name)
        parts = [TEST] if schema.has_test else range(schema.folds)
        blocks = [
            block for fold in parts for block in prepared.held_out(fold).collect(_codes, codes_of)
        ]
        codes[name] = levels, np.concatenate(blocks)[weighs]
    held_out = _weighing(held_out)
    evaluated = _weighing(evaluated) if schema.has_test else held_out
    fold = scored.fold[scored.weight > 0]
    return Gathered(evaluated, held_out, fold, codes, totals / totals.sum())


def _weighing(sample: Sample) -> Sample:
    return sample if sample.weight.all() else sample.rows(sample.weight > 0)


def _codes(rows: Rows, codes_of: Callable[[Rows], np.ndarray]) -> np.ndarray:
    return codes_of(rows).astype(np.int16)
