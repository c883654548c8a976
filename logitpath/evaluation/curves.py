"""One class's curves against the rest, as tables whose size does not grow with the rows."""

import math

import numpy as np

from logitpath.files import Table
from logitpath.training.metrics import Tally, sigmoid

MAX_POINTS = 200
PERCENTS = np.arange(101) / 100
HISTOGRAM_BINS = 40
FARTHEST_LOG_ODDS = 30


def roc(tally: Tally) -> Table:
    fpr, tpr = _rates(tally)
    kept = _evenly_along(fpr + tpr)
    return {"fpr": fpr[kept], "tpr": tpr[kept]}


def tpr_by_percent(tally: Tally) -> np.ndarray:
    """At false-positive rates of 0%, 1%, … 100%, so that runs can be overlaid."""
    return np.interp(PERCENTS, *_rates(tally))


def precision_recall(tally: Tally) -> Table:
    """Each precision holds from the recall before it up to its own."""
    recall = tally.hits / tally.positives
    precision = tally.hits / (tally.hits + tally.false_alarms)
    kept = _evenly_along(3 * recall + tally.false_alarms / tally.negatives)
    return {"recall": np.r_[0, recall[kept]], "precision": np.r_[precision[0], precision[kept]]}


def gains(tally: Tally) -> Table:
    """What acting on the highest-scoring rows first would find."""
    rows = np.r_[0, tally.hits + tally.false_alarms]
    shares = PERCENTS[1:]
    found = np.interp(shares, rows / rows[-1], _rates(tally)[1])
    return {"share_of_rows": shares, "share_of_positives": found, "lift": found / shares}


def decision_curve(tally: Tally, log_odds: np.ndarray) -> Table:
    """Net benefit (Vickers and Elkin): true positives less false ones at the threshold's odds."""
    total = tally.positives + tally.negatives
    thresholds = PERCENTS[1:-1]
    if (base_rate := tally.positives / total) < 0.05:
        thresholds = np.union1d(np.geomspace(base_rate / 10, 15 * base_rate, 80), thresholds)
    levels_above = np.searchsorted(-sigmoid(log_odds), -thresholds, side="right")
    hits, false_alarms = (np.r_[0, run][levels_above] for run in (tally.hits, tally.false_alarms))
    harm = thresholds / (1 - thresholds)
    return {
        "threshold": thresholds,
        "model": (hits - harm * false_alarms) / total,
        "treat_all": (tally.positives - harm * tally.negatives) / total,
    }


def score_histogram(tally: Tally, log_odds: np.ndarray, negative: str, positive: str) -> Table:
    """The outermost bins also hold the thousandth of the rows that lies beyond each."""
    rows = tally.hits + tally.false_alarms
    ends = log_odds[np.searchsorted(rows, rows[-1] * np.array([0.999, 0.001]))]
    low, high = ends.clip(-FARTHEST_LOG_ODDS, FARTHEST_LOG_ODDS)
    width = 2.0 ** math.ceil(math.log2(max(high - low, 0.1) / HISTOGRAM_BINS))
    edges = width * np.arange(math.floor(low / width), math.floor(high / width) + 2)
    bins = len(edges) - 1
    place = ((log_odds - edges[0]) / width).clip(0, bins - 1).astype(np.intp)
    counts = [np.bincount(place, weight, bins) for weight in (tally.negative, tally.positive)]
    return {
        "actual": [negative] * bins + [positive] * bins,
        "low": np.tile(edges[:-1], 2),
        "high": np.tile(edges[1:], 2),
        "count": np.concatenate(counts),
    }


def _rates(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    return np.r_[0, tally.false_alarms / tally.negatives], np.r_[0, tally.hits / tally.positives]


def _evenly_along(distance: np.ndarray) -> np.ndarray:
    """A mask of points on a curve. Both ends of each long stride are kept, as ties make them."""
    if len(distance) <= MAX_POINTS:
        return np.ones(len(distance), bool)
    marks = np.searchsorted(distance, np.linspace(0, distance[-1], MAX_POINTS - 2))
    kept = np.zeros(len(distance), bool)
    kept[marks] = kept[-1] = True
    kept[:-1] |= np.diff(distance) > 2 * distance[-1] / (MAX_POINTS - 3)
    return kept
