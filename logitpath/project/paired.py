"""DeLong's paired test between runs, from the scores of single rows that DVC's cache holds."""

from pathlib import Path
from typing import Any

import numpy as np

from logitpath.evaluation.intervals import compare_aucs
from logitpath.tracking.runs import Run

LEADING = 15
ARRAYS = ("label", "scores", "weight")
NOT_AT_HAND = (
    "are not at hand. They are kept in DVC's cache and never in MLflow: `dvc pull` or "
    "`dvc exp pull` fetches a colleague's, and `logitpath use` makes them anew."
)


def paired_tests(project: Path, runs: list[Run], marks: list[str]) -> dict[str, Any]:
    """The first of the ranked runs against the next ones: `tests`, the `rows` that they are of,
    and a `note` on those that could not be made."""
    first, params = runs[0], runs[0].params
    others = {rank: run for rank, run in enumerate(runs, 1) if rank <= LEADING or marks[rank - 1]}
    del others[1]
    kind = "test" if float(first.metrics.get("test_rows", 0)) else "out-of-fold"
    tests: list[dict[str, float]] = []

    def outcome(note: str = "") -> dict[str, Any]:
        return {"tests": tests, "rows": f"{kind} rows", "note": note}

    if not others or first.metrics["classes"] != 2 or "test_roc_auc" not in first.metrics:
        return outcome()
    if params["prepare.group"] != "null":
        return outcome("There is no DeLong's test: it needs independent rows, not groups.")
    cache = _cache(project)
    best = _arrays(cache, first)
    if best is None:
        return outcome(f"There is no DeLong's test: the first run's scores {NOT_AT_HAND}")
    label, scores, weight = best
    if np.any(weight % 1) or params.get("prepare.weight_kind") == "sampling":
        return outcome("There is no DeLong's test: it cannot take sampling weights.")

    lacking = []
    for rank, run in others.items():
        arrays = _arrays(cache, run)
        if arrays is None:
            lacking.append(str(rank))
            continue
        # A run that took the other class as positive has its labels and scores the other way up.
        sign = 1 if np.array_equal(arrays[0], label) else -1
        found = compare_aucs(label, sign * arrays[1].ravel(), scores.ravel(), weight)
        tests.append(
            {"rank": rank, "auc": run.metrics["test_roc_auc"], "p_value": found.p_value}
            | found.difference._asdict()
        )
    note = f"No DeLong's test for rank {', '.join(lacking)}: the scores {NOT_AT_HAND}"
    return outcome(note if lacking else "")


def _cache(project: Path) -> Any:
    from dvc.repo import Repo

    with Repo(str(project)) as repo:
        return repo.cache.local


def _arrays(cache: Any, run: Run) -> list[np.ndarray] | None:
    try:
        return [np.load(cache.oid_to_path(run.cached[name])) for name in ARRAYS]
    except (KeyError, FileNotFoundError):
        return None
