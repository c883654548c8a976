"""DeLong's paired test between runs, from the scores of single rows that DVC's cache holds."""

from pathlib import Path
from typing import Any

import numpy as np

from logitpath.evaluation.intervals import compare_aucs
from logitpath.tracking.runs import Run
from logitpath.wording import coded

LEADING = 15
ARRAYS = ("label", "scores", "weight")


def paired_tests(project: Path, runs: list[Run], marks: list[str]) -> dict[str, Any]:
    """`tests` of the leading runs `against` the first whose scores are at hand, the `rows` that
    they are of, and a `note` on those that could not be made."""
    params, metrics = runs[0].params, runs[0].metrics
    rows = "comparison.delong." + ("test_rows" if metrics.get("test_rows") else "out_of_fold")
    found: dict[str, Any] = {"tests": [], "against": None, "rows": rows, "note": None}
    if len(runs) < 2 or metrics["classes"] != 2 or "test_roc_auc" not in metrics:
        return found
    if params["prepare.group"] != "null":
        return found | {"note": coded("comparison.delong.groups")}

    cache, reference, lacking = _cache(project), None, []
    for rank, run in enumerate(runs, start=1):
        if rank > LEADING and not marks[rank - 1]:
            continue
        if (arrays := _arrays(cache, run)) is None:
            lacking.append(str(rank))
            continue
        label, scores, weight = arrays
        if np.any(weight % 1) or run.params.get("prepare.weight_kind") == "sampling":
            return found | {"note": coded("comparison.delong.weights")}
        if reference is None:
            found["against"], reference = rank, (label, scores.ravel())
            continue
        # A run that took the other class as positive has its labels and scores the other way up.
        sign = 1 if np.array_equal(label, reference[0]) else -1
        test = compare_aucs(reference[0], sign * scores.ravel(), reference[1], weight)
        row = {"rank": rank, "auc": run.metrics["test_roc_auc"], "p_value": test.p_value}
        found["tests"].append(row | test.difference._asdict())
    note = coded("comparison.delong.not_at_hand", ranks=", ".join(lacking))
    return found | {"note": note if lacking else None}


def _cache(project: Path) -> Any:
    from dvc.repo import Repo

    with Repo(str(project)) as repo:
        return repo.cache.local


def _arrays(cache: Any, run: Run) -> list[np.ndarray] | None:
    try:
        return [np.load(cache.oid_to_path(run.cached[name])) for name in ARRAYS]
    except (KeyError, FileNotFoundError):
        return None
