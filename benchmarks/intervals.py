"""Scores with 1,000-draw intervals, against a loop over scikit-learn's metrics.

The loop is given both cores, and computes the same ten scores from as few calls as it can.
"""

import time
import tracemalloc
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit, softmax
from sklearn import metrics

from benchmarks.harness import QUICK, markdown, publish
from logitpath.blocks import cores
from logitpath.evaluation.estimates import Estimates
from logitpath.evaluation.intervals.bootstrap import DRAWS
from logitpath.evaluation.intervals.formulas import Interval
from logitpath.evaluation.sample import Sample
from logitpath.evaluation.threshold import predicted_classes


def made_up(rows: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(rows)
    z = 1.5 * random.normal(size=(rows, classes))
    label = (softmax(z, axis=1).cumsum(axis=1)[:, :-1] < random.random((rows, 1))).sum(axis=1)
    return label, z if classes > 2 else np.diff(z)


def ours(label: np.ndarray, z: np.ndarray) -> dict[str, Interval]:
    predicted = predicted_classes(z, 0.5 if z.shape[1] == 1 else None)
    return Estimates(Sample(label, z, np.ones(len(label))), predicted).overall()


def scikit_scores(label: np.ndarray, p: np.ndarray) -> dict[str, float]:
    fpr, tpr, _ = metrics.roc_curve(label, p)
    tn, fp, fn, tp = metrics.confusion_matrix(label, p >= 0.5).ravel()
    return {
        "roc_auc": metrics.auc(fpr, tpr),
        "ks": np.abs(tpr - fpr).max(),
        "average_precision": metrics.average_precision_score(label, p),
        "log_loss": metrics.log_loss(label, p),
        "brier": metrics.brier_score_loss(label, p),
        "accuracy": (tp + tn) / len(label),
        "precision": tp / (tp + fp),
        "recall": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "f1": 2 * tp / (2 * tp + fp + fn),
    }


def scikit_draw(label: np.ndarray, p: np.ndarray, seed: int) -> dict[str, float]:
    drawn = np.random.default_rng(seed).integers(len(label), size=len(label))
    return scikit_scores(label[drawn], p[drawn])


def loop(label: np.ndarray, z: np.ndarray) -> dict[str, Interval]:
    p = expit(z[:, 0])
    seeds = range(50 if QUICK else DRAWS)
    draws = Parallel(cores())(delayed(scikit_draw)(label, p, seed) for seed in seeds)
    return {
        name: Interval(value, *np.percentile([draw[name] for draw in draws], [2.5, 97.5]))
        for name, value in scikit_scores(label, p).items()
    }


def clocked(function: Any, *rows: np.ndarray) -> tuple[float, dict[str, Interval]]:
    start = time.perf_counter()
    scores = function(*rows)
    return time.perf_counter() - start, scores


def peak_mb(*rows: np.ndarray) -> float:
    tracemalloc.start()
    ours(*rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main() -> None:
    shrink, lines = 50 if QUICK else 1, []
    for count, classes in ((100_000, 2), (2_000_000, 2), (2_000_000, 10)):
        rows = made_up(count // shrink, classes)
        seconds, scores = clocked(ours, *rows)
        line = [f"{len(rows[0]):,}", classes, f"{seconds:.2f} s", f"{peak_mb(*rows):.0f} MB"]
        if not lines:
            theirs, expected = clocked(loop, *rows)
            gaps = np.abs([np.subtract(scores[name][:3], expected[name]) for name in expected])
            widths = np.array([[interval.high - interval.low] for interval in expected.values()])
            line += [f"{theirs:.1f} s", f"{theirs / seconds:.0f}×", f"{gaps[:, 0].max():.0e}"]
            line.append(f"{(gaps[:, 1:] / widths).max():.0%} of its width")
        else:
            line += ["not run", "", "", ""]
        lines.append(line)
    header = ["rows", "classes", "logitpath", "its memory", "scikit-learn loop", "ratio"]
    header += ["largest gap in a score", "largest gap in an interval's end"]
    publish("intervals", markdown(header, lines))


if __name__ == "__main__":
    main()
