"""The pack's numbers. Counts are keyed by "training" and, if there are such rows, "test"."""

import math
from typing import Any

import numpy as np

from logitpath.batch.drift import stability_parts
from logitpath.columns.column import Column
from logitpath.export.pack.counts import Banding, Counts, decile_cuts
from logitpath.files import Table
from logitpath.model.bands import Axis
from logitpath.terms.shaping.bands_table import weights_of_evidence
from logitpath.training.metrics import Tally, ratio

Samples = dict[str, Counts]
MOST_CUTOFFS = 40
ROUND_STEPS = [digit * 10**power for power in range(308) for digit in (1, 2, 5)]


def band_table(names: list[str], bandings: list[Banding], samples: Samples) -> Table:
    """Without the bands that no row is in."""
    parts = []
    for at, (name, banding) in enumerate(zip(names, bandings, strict=True)):
        part = {"column": [name] * len(banding.names), "band": banding.names}
        part |= {"points": banding.points.tolist()}
        for sample, counts in samples.items():
            good, bad = counts.by_band[at]
            woe, iv = np.where(good + bad > 0, weights_of_evidence(bad, good), np.nan)
            part |= _of(sample, _rates(good, bad) | {"woe": woe, "iv": iv})
        used = sum(counts.by_band[at].sum(axis=0) for counts in samples.values()) > 0
        parts.append({key: np.array(cells, object)[used] for key, cells in part.items()})
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def column_table(names: list[str], bandings: list[Banding], samples: Samples) -> Table:
    """The most informative first."""
    table: Table = {"column": names, "spread": [np.ptp(banding.points) for banding in bandings]}
    for sample, counts in samples.items():
        values = (weights_of_evidence(*own[::-1, own.any(axis=0)])[1] for own in counts.by_band)
        table |= _of(sample, {"iv": [each.sum() for each in values]})
    table["agreement"] = list(map(_agreement, bandings, samples["training"].by_band))
    table["vif"] = _inflations(samples["training"].products)
    if "test" in samples:
        both = zip(samples["training"].by_band, samples["test"].by_band, strict=True)
        table["psi"] = [_stability(before, after).sum() for before, after in both]
    order = np.argsort(np.negative(table["training.iv"]), kind="stable")
    return {key: np.array(cells, object)[order] for key, cells in table.items()}


def cutoff_table(samples: Samples) -> Table:
    """At round scores. A row whose score is at least the cut-off is approved."""
    training = samples["training"]
    below = training.by_score[:2].sum(axis=0).cumsum() / training.total
    low, high = training.scores[np.searchsorted(below, [0.01, 0.99])]
    step = next(step for step in ROUND_STEPS if high - low <= MOST_CUTOFFS * step)
    cutoffs = (np.arange(math.floor(low / step), math.floor(high / step) + 1) * step).tolist()
    table: Table = {"cutoff": cutoffs}
    for sample, counts in samples.items():
        amounts = counts.between(cutoffs)[:2]
        declined, approved = amounts.cumsum(axis=1), amounts[:, ::-1].cumsum(axis=1)[:, ::-1]
        (good_out, bad_out), (good, bad) = declined[:, :-1], approved[:, 1:]
        rates = {"approved": good + bad, "approval_rate": (good + bad) / counts.total}
        rates["approved_bad_rate"] = ratio(bad, good + bad)
        rates["declined_bad_rate"] = ratio(bad_out, good_out + bad_out)
        table |= _of(sample, rates | {"bad_declined": ratio(bad_out, amounts[1].sum())})
    return table


def score_table(samples: Samples) -> Table:
    """Cut at the training rows' deciles."""
    training = samples["training"]
    cuts = decile_cuts(training.scores, training.by_score[:2].sum(axis=0))
    bands = Axis(Column("", "number"), cuts, [], 0).bands[: len(cuts) + 1]
    table: Table = {"score": [band.words for band in bands]}
    amounts = {sample: counts.between(cuts) for sample, counts in samples.items()}
    for sample, (good, bad, expected) in amounts.items():
        table |= _of(sample, _rates(good, bad) | {"expected": ratio(expected, good + bad)})
    if "test" in samples:
        table["psi"] = _stability(amounts["training"], amounts["test"])
    return table


def overall(counts: Counts) -> dict[str, float]:
    """Of the rounded points, which are what a bank uses. Ties count half."""
    good, bad, expected = counts.by_score
    ranks = Tally(bad, good)  # Fewer points are more risk.
    auc = float(ranks.roc_auc())
    return {
        "rows": counts.total,
        "bad": bad.sum(),
        "bad_rate": bad.sum() / counts.total,
        "expected": expected.sum() / counts.total,
        "mean_score": counts.scores @ (good + bad) / counts.total,
        "auc": auc,
        "gini": 2 * auc - 1,
        "ks": float(ranks.ks()),
    }


def _rates(good: np.ndarray, bad: np.ndarray) -> dict[str, np.ndarray]:
    rows = good + bad
    return {"rows": rows, "share": rows / rows.sum(), "bad": bad, "bad_rate": ratio(bad, rows)}


def _of(sample: str, columns: dict[str, Any]) -> dict[str, Any]:
    return {f"{sample}.{name}": cells for name, cells in columns.items()}


def _stability(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return stability_parts(before[:2].sum(axis=0) / before[:2].sum(), after[:2].sum(axis=0))


def _agreement(banding: Banding, counts: np.ndarray) -> float:
    """The correlation, over the rows, of their band's points with how safe it is alone."""
    used = counts.any(axis=0)
    (good, bad), points = counts[:, used], banding.points[used]
    woe = weights_of_evidence(bad, good)[0]
    if not np.ptp(points) * np.ptp(woe) > 0:
        return math.nan
    covariance = np.cov(points, -woe, aweights=good + bad)
    return covariance[0, 1] / math.sqrt(covariance.diagonal().prod())


def _inflations(products: np.ndarray) -> np.ndarray:
    """1 / (1 − R²) of each term's effect on the others'. It needs no covariance of a fit."""
    means = products[-1, :-1] / products[-1, -1]
    covariance = products[:-1, :-1] / products[-1, -1] - np.outer(means, means)
    varies, found = covariance.diagonal() > 0, np.full(len(means), np.nan)
    std = np.sqrt(covariance.diagonal()[varies])
    values, vectors = np.linalg.eigh(covariance[np.ix_(varies, varies)] / np.outer(std, std))
    # A column that repeats others gets a huge factor, where a pseudo-inverse would hide it.
    found[varies] = vectors**2 @ (1 / np.maximum(values, 1e-9))
    return found
