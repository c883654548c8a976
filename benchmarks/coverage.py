"""How often the 95% intervals of AUC, log loss and calibration slope hold the truth.

The truth is the score, on the whole population, of the model that the user gets: held out, the
one fitted to the other four fifths; out of fold, the one fitted to all the rows. A slope has no
interval where the classes' scores do not overlap, and those studies do not count for it.

Width is the mean width of the intervals, over that of the same intervals once they are shrunk or
stretched about their estimates until exactly 95% hold the truth. `--cells` prints every cell.
"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.harness import QUICK, markdown, publish
from benchmarks.studies import FOLDS, Cell, Study, studies
from logitpath.evaluation.calibration import calibration_slope
from logitpath.evaluation.estimates import Estimates
from logitpath.evaluation.intervals.formulas import Estimate
from logitpath.evaluation.intervals.losses import mean_losses
from logitpath.evaluation.sample import Sample

STUDIES = 50 if QUICK else 1000
LEAST_COVERAGE, MOST_WIDTH = 0.92, 1.3
# Rows and the share of events. The rare ones leave 2 to 4 events among the held-out rows.
TABLES = ((100, 0.4), (100, 0.1), (500, 0.4), (500, 0.04), (2000, 0.4), (2000, 0.01))
AUCS = (0.5, 0.7, 0.9, 0.99)
MODELS = ((3, 1.0), (12, 1.0), (6, 30.0))  # columns and C, taken in turn
CELLS = [
    Cell(rows, auc, share, *MODELS[(across + down) % len(MODELS)])
    for down, (rows, share) in enumerate(TABLES)
    for across, auc in enumerate(AUCS)
]


def intervals(study: Study, is_out_of_fold: bool) -> dict[str, Estimate]:
    """As the evaluate stage makes them."""
    rows = study.label, study.scores[:, None], np.ones(len(study.label))
    if is_out_of_fold:
        sample = Sample(*rows, final_scores=study.final[:, None], folds=FOLDS)
    else:
        sample = Sample(*rows, share_of_table=1 / FOLDS)
    auc = Estimates(sample, predicted=study.label).auc(1)
    slope = calibration_slope(sample, sample.rankings[1])
    return {"roc_auc": auc, "calibration_slope": slope} | mean_losses(sample)


def measure(cell: Cell, count: int, seed: int = 0) -> dict[tuple[str, str], tuple[float, float]]:
    """The coverage and the width, by score and by how the rows were set aside."""
    stretches = defaultdict(list)
    for pair in studies(cell, count, seed):
        for design, study in zip(("held out", "out of fold"), pair, strict=True):
            found = intervals(study, design == "out of fold")
            for score, truth in study.truth.items():
                value, low, high, _ = found[score]
                if not np.isnan(low):
                    reach = high - value if truth > value else value - low
                    stretches[score, design].append(abs(truth - value) / max(reach, 1e-12))
    return {
        key: (float(np.mean(np.less_equal(needed, 1))), 1 / float(np.quantile(needed, 0.95)))
        for key, needed in sorted(stretches.items())
    }


def main() -> None:
    results = defaultdict(list)
    for cell in CELLS:
        measured = measure(cell, STUDIES)
        for key, result in measured.items():
            results[key].append(result)
        if "--cells" in sys.argv:
            print(*cell, *(f"{c:.1%} {w:.2f}" for c, w in measured.values()), sep="\t", flush=True)
    lines, holds = [], True
    for key, cells in sorted(results.items()):
        coverage, width = np.transpose(cells)
        shares = (f"{share:.1%}" for share in (coverage.min(), coverage.mean()))
        lines.append([*key, *shares, f"{width.mean():.2f}", f"{width.max():.2f}"])
        holds &= coverage.min() >= LEAST_COVERAGE and width.mean() <= MOST_WIDTH
    header = ["score", "rows", "least coverage", "mean coverage", "mean width", "greatest width"]
    error = np.sqrt(0.95 * 0.05 / STUDIES)
    size = f"{len(CELLS)} cells of {STUDIES:,} studies: a cell's standard error is {error:.1%}."
    publish("coverage", f"{markdown(header, lines)}\n\n{size}")
    if not (holds or QUICK):
        raise SystemExit("An interval covers too seldom, or is needlessly wide.")


if __name__ == "__main__":
    main()
