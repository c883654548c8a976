"""What one model gains over another on the same rows."""

from collections.abc import Sequence

import numpy as np

from logitpath.evaluation.intervals.delong import compare_aucs, placements
from logitpath.evaluation.intervals.formulas import Z, two_sided_p
from logitpath.evaluation.sample import Sample
from logitpath.files import Table, table_of
from logitpath.training.metrics import ratio, row_losses, sigmoid

# A statistic, and each row's influence on it: the statistic errs as the mean of those does.
Influenced = tuple[float, np.ndarray]


def gains(old: Sample, new: Sample, cuts: Sequence[float]) -> Table:
    """`cuts` are the probabilities at which the categories of risk meet."""
    (before, of_old), (after, of_new) = _auc(old), _auc(new)
    rows = [_tested("roc_auc_difference", old, after - before, of_new - of_old)]
    if old.is_plain and old.n_classes == 2:
        first, second = (-each.rankings[1].level for each in (new, old))
        (value, low, high), z, p = compare_aucs(old.label == 1, first, second, old.weight)
        rows[0] |= {"value": value, "ci_low": low, "ci_high": high, "z": z, "p_value": p}
    losses = [row_losses(each.label, each.scores) for each in (old, new)]
    for name in ("brier", "log_loss"):
        change = _mean(losses[1][name] - losses[0][name], old.weight)
        rows.append(_tested(f"{name}_difference", old, *change))
    if old.n_classes == 2:
        risks = sigmoid(np.array([old.scores[:, 0], new.scores[:, 0]]))
        moves = {
            "nri": np.sign(np.diff(risks, axis=0)[0].round(12)),
            "categorical_nri": np.sign(np.diff(np.digitize(risks, cuts), axis=0)[0]),
            "idi": risks[1] - risks[0],
        }
        for name, move in moves.items():
            up, down = (
                _mean(move, old.weight, old.label == 1),
                _mean(-move, old.weight, old.label == 0),
            )
            rows.append(_tested(name, old, up[0] + down[0], up[1] + down[1]))
            if name != "idi":
                rows += [_tested(f"{name}_cases", old, *up), _tested(f"{name}_others", old, *down)]
    return table_of(rows)


def _auc(sample: Sample) -> Influenced:
    """The mean over the classes that the rows hold."""
    parts = []
    for ranking in sample.rankings.values():
        if ranking.is_positive.any():
            of_positive, of_negative = placements(ranking.tally(sample.weight))
            auc, first = _mean(of_positive[ranking.level], sample.weight, ranking.is_positive)
            _, second = _mean(of_negative[ranking.level], sample.weight, ~ranking.is_positive)
            parts.append((auc, first + second))
    return sum(p[0] for p in parts) / len(parts), np.mean([p[1] for p in parts], axis=0)


def _mean(values: np.ndarray, weight: np.ndarray, among: np.ndarray | bool = True) -> Influenced:
    own = weight * among
    mean = float(own @ values / own.sum())
    return mean, (values - mean) * among * (weight.sum() / own.sum())


def _tested(name: str, sample: Sample, value: float, influence: np.ndarray) -> dict[str, object]:
    error = sample.variance_of_mean(influence) ** 0.5
    z = float(ratio(value, error))
    ends = {"ci_low": value - Z * error, "ci_high": value + Z * error}
    return {"score": name, "value": value, **ends, "z": z, "p_value": two_sided_p(z)}
