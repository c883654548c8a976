"""Harrell's bootstrap: how much better a model looks on its own rows than it will do on new ones.

Each draw repeats the whole procedure on a resample of the training rows. Its model's score on the
resample, less that on all the training rows, is its optimism.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logitpath.blocks import joined
from logitpath.errors import UserError
from logitpath.evaluation.calibration import plain_slope, smooth_curve
from logitpath.model.model import Model
from logitpath.params.settings import Params
from logitpath.processes import shared_out
from logitpath.progress import progress
from logitpath.record import Record
from logitpath.rows.block import TEST, Rows
from logitpath.rows.prepared import Prepared
from logitpath.solver.threads import one_blas_thread
from logitpath.training.folds import Folded
from logitpath.training.metrics import macro, rankings, ratio, row_losses, sigmoid
from logitpath.training.procedure import Learnt, learn
from logitpath.training.run import learn_again

SCORES = ("roc_auc", "brier", "log_loss", "calibration_slope")
CURVE_POINTS = 50
LEFT_AT_ENDS = 4  # rows, beyond each end of the curve
FEWEST_DRAWS = 100
# Larger tables are not copied to other processes: their blocks keep the cores busy.
MOST_CELLS_COPIED = 10_000_000


class Drawn(NamedTuple):
    optimism: np.ndarray  # of SCORES, and then of the curve's points
    terms: list[str]  # those that got any weight
    separated: bool


@dataclass(frozen=True)
class Resampler:
    """Draws units: groups, or else rows, or the cases that rows count."""

    training: Folded
    keys: np.ndarray  # of the units, rising
    unit: np.ndarray  # each row's place among them
    label: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, training: Folded) -> "Resampler":
        keys, label, weight = joined(training.rows.collect(_unit_label_weight))
        return cls(training, *np.unique(keys, return_inverse=True), label, weight)

    @cached_property
    def n_classes(self) -> int:
        return int(np.count_nonzero(np.bincount(self.label, self.weight)))

    def drawn(self, random: np.random.Generator) -> tuple[Folded, np.ndarray]:
        """The resample, and each training row's weight in it.

        A row drawn twice gets twice the weight and keeps its fold, so it never judges its copy.
        """
        schema, size = self.training.schema, len(self.keys)
        times: np.ndarray
        if schema.weight_kind == "counts" and not schema.group:
            cases = np.bincount(self.unit, self.weight)
            times = random.multinomial(round(cases.sum()), cases / cases.sum()) / np.fmax(cases, 1)
        else:
            times = np.bincount(random.integers(size, size=size), minlength=size)
        kind = schema.weight_kind or "counts"
        rows = self.training.rows.map(_reweighted, self.keys, times, kind == "counts").kept()
        resample = replace(self.training, schema=replace(schema, weight_kind=kind), rows=rows)
        return resample, self.weight * times[self.unit]


@dataclass(frozen=True)
class Draws:
    resampler: Resampler
    params: Params
    near: Learnt
    grid: np.ndarray  # the probabilities at which the calibration curve is taken

    def __call__(self, number: int) -> Drawn | None:
        """None if the resample cannot be fitted."""
        source = self.resampler
        resample, weight = source.drawn(np.random.default_rng([self.params.prepare.seed, number]))
        if (np.bincount(source.label, weight) > 0).sum() < source.n_classes:
            return None
        with one_blas_thread():
            try:
                model, separating = learn_again(resample, self.params, self.near)
            except UserError:
                return None
            own, on_all = self.measured(model, weight, source.weight)
        return Drawn(own - on_all, _used_terms(model), bool(separating))

    def measured(self, model: Model, *weights: np.ndarray) -> list[np.ndarray]:
        """SCORES and the curve on the training rows, under each set of weights."""
        label, scores = self.resampler.label, _scores(self.resampler.training, model)
        ranked, losses = list(rankings(label, scores)), row_losses(label, scores)
        found = []
        for weight in weights:
            tallies = [ranking.tally(weight) for ranking in ranked]
            auc = macro(tally.roc_auc() for tally in tallies)
            means = [losses[name] @ weight / weight.sum() for name in SCORES[1:3]]
            calibration = [np.nan]
            if model.binary:
                both = tallies[0], ranked[0].log_odds
                calibration = [plain_slope(*both), *smooth_curve(*both, self.grid)]
            found.append(np.array([auc, *means, *calibration]))
        return found


def log_optimism(prepared: Prepared, model: Model, params: Params, record: Record) -> None:
    training, count = Folded.of(prepared), params.evaluate.bootstrap
    training = replace(training, rows=training.rows.kept())
    resampler = Resampler.of(training)
    draws = Draws(resampler, params, learn(training, params), _grid(resampler, model))
    cells = len(resampler.label) * len(prepared.schema.columns)
    if prepared.engine == "memory" and cells <= MOST_CELLS_COPIED:
        results = shared_out(draws, count)
    else:
        results = ((number, draws(number)) for number in range(count))
    by_number = dict(progress(results, "Bootstrapping", total=count, unit="draw"))
    drawn = [each for number in range(count) if (each := by_number[number])]
    if len(drawn) < count:
        record.warn("draws_failed", failed=count - len(drawn), draws=count)
    if not drawn:
        return
    if count < FEWEST_DRAWS:
        record.note("few_draws", draws=count)
    if separated := sum(each.separated for each in drawn):
        record.warn("draws_separated", separated=separated, draws=len(drawn))
    record.facts["bootstrap_draws"] = len(drawn)
    (apparent,) = draws.measured(model, resampler.weight)
    _log_corrected(record, apparent, np.array([each.optimism for each in drawn]), draws.grid)
    if params.train.choose or (params.train.penalized and params.train.mixing != 0):
        # A separated draw was fitted with every term, and chose none.
        _log_chosen(record, model, [each.terms for each in drawn if not each.separated], prepared)


def _log_corrected(
    record: Record, apparent: np.ndarray, by_draw: np.ndarray, grid: np.ndarray
) -> None:
    optimism = ratio(np.nansum(by_draw, axis=0), (~np.isnan(by_draw)).sum(axis=0))
    columns = {"apparent": apparent, "optimism": optimism, "corrected": apparent - optimism}
    size = len(SCORES)
    record.log_table("optimism", {"score": SCORES} | {k: v[:size] for k, v in columns.items()})
    for name, value in zip(SCORES, columns["corrected"], strict=False):
        record.log_metrics({f"corrected_{name}": value})
    if len(grid):
        curve = {name: columns[name][size:].clip(0, 1) for name in ("apparent", "corrected")}
        record.log_table("corrected_calibration", {"predicted": grid} | curve)


def _log_chosen(record: Record, model: Model, by_draw: list[list[str]], prepared: Prepared) -> None:
    schema, final = prepared.schema, set(_used_terms(model))
    times = Counter({column.name: 0 for column in schema.columns if column.name != schema.offset})
    times.update(dict.fromkeys(sorted(final), 0))
    times.update(term for terms in by_draw for term in terms)
    if by_draw:
        terms = [term for term, _ in times.most_common()]
        shares, kept = [times[t] / len(by_draw) for t in terms], [t in final for t in terms]
        record.log_table("chosen", {"column": terms, "share": shares, "in_model": kept})


def _grid(resampler: Resampler, model: Model) -> np.ndarray:
    if not model.binary:
        return np.empty(0)
    scores = _scores(resampler.training, model)[:, 0]
    order = np.argsort(scores)
    counted = resampler.training.schema.weight_kind == "counts"
    cases = (resampler.weight[order] if counted else np.ones(len(order))).cumsum()
    ends = scores[order[np.searchsorted(cases, [LEFT_AT_ENDS + 1, cases[-1] - LEFT_AT_ENDS])]]
    low, high = sigmoid(ends)
    return np.linspace(low, high, CURVE_POINTS) if low < high else np.empty(0)


def _scores(training: Folded, model: Model) -> np.ndarray:
    return np.concatenate(training.rows.collect(model.class_scores))


def _used_terms(model: Model) -> list[str]:
    used = np.unique(model.basis.term_of[model.coef.any(axis=0)])
    return [model.terms[at].label for at in used]


def _keys(rows: Rows) -> np.ndarray:
    """The same however the table is cut into blocks. Counts split a row by class and by fold."""
    if rows.group is not None:
        return rows.group
    return (np.asarray(rows.position, np.int64) * (TEST + 1) + rows.fold + 1 << 16) + rows.label


def _unit_label_weight(rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return _keys(rows), rows.label, rows.weight


def _reweighted(rows: Rows, keys: np.ndarray, times: np.ndarray, whole: bool) -> Rows:
    weight = rows.weight * times[np.searchsorted(keys, _keys(rows))]
    return replace(rows, weight=weight.round() if whole else weight).where(weight > 0)
