"""logitpath compare [RUN ...]"""

import argparse
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from logitpath.errors import listed
from logitpath.files import Table, write_text
from logitpath.layout import COMPARISON
from logitpath.params.load import load_params
from logitpath.report.tables import rows_of
from logitpath.report.text import defined
from logitpath.terminal import quick_imports
from logitpath.wording import coded, in_words, speaking

ROWS = 15
LATER_ROWS = 5  # Long rankings of other data would push the current one off the screen.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN", help="names or keys (default: all runs)")
    parser.add_argument("--top", type=int, help=f"runs to print (default: {ROWS})")


def run(arguments: argparse.Namespace) -> None:
    show(arguments.top, arguments.runs)


def show(top: int | None = None, wanted: Sequence[str] = ()) -> None:

    params = load_params()
    with quick_imports():
        from logitpath.project.compare import compare
        from logitpath.report.comparison import comparison_page
        from logitpath.tracking.location import Location

    found = compare(Location.here(), params, wanted)
    with speaking(found.language):
        write_text(COMPARISON, comparison_page(found.groups, found.failed, found.translated))
    if (count := len(found.groups)) > 1:
        print(f"These runs used {count} different data sets or splits; each is ranked alone.")
    for place, group in enumerate(found.groups):
        _print_group(group, top or (LATER_ROWS if place else ROWS))
    _print_failures(found.failed, top or ROWS)
    if found.deleted:
        print(
            f"\nDeleted in MLflow, and left out: {listed(found.deleted, top or LATER_ROWS)}. "
            "`logitpath restore RUN` brings one back."
        )
    print(f"\nThe charts are in {COMPARISON}.")


def _print_group(group: dict[str, Any], top: int) -> None:
    rows = rows_of(group["runs"])
    shown = [row for row in rows if row["rank"] <= top or row["mark"]]
    print("", in_words(group["title"]), " ".join(map(in_words, group["standing"])), sep="\n")
    print("By cross-validated log loss; a larger C is a weaker penalty.\n")
    print("rank  log loss  behind the best (95%)          AUC  terms  run")
    for row in shown:
        behind = "{difference:z.4f} ({difference_low:+z.4f} to {difference_high:+z.4f})"
        auc = "" if math.isnan(row["cv_roc_auc"]) else f"{row['cv_roc_auc']:.4f}"
        mark = "suspected leak" if row["leak"] else row["mark"]
        print(
            f"{row['rank']:>4}  {row['cv_log_loss']:>8.4f}{'*' if row['tuned'] else ' '} "
            f"{behind.format(**row) if row['rank'] > 1 else '':<28} {auc:>6} "
            f"{row['nonzero']:>5.0f}  {row['name']}{'  <- ' + mark if mark else ''}"
        )
    if hidden := [row for row in rows if row["rank"] > top and not row["mark"]]:
        leaks = sum(row["leak"] for row in hidden)
        print(
            f"      and {len(hidden):,} more" + f", {leaks:,} with a suspected leak" * (leaks > 0)
        )
    if any(row["tuned"] for row in shown):
        print("* Slightly optimistic: the run chose its penalty on these same folds.")
    _print_warnings(group["warnings"], shown)
    _print_tests(group["paired"], shown)
    if "best" not in group:
        print("\nNo run is recommended, since each has a suspected leak.")
    elif group["best"] == group["simplest"]:
        print(f"\nThe best, and the simplest near it:\n  {group['best']['command']}")
    else:
        print(f"\nThe best:\n  {group['best']['command']}")
        print(f"The simplest within one standard error of it:\n  {group['simplest']['command']}")


def _print_warnings(shared: list[str], shown: list[dict[str, Any]]) -> None:
    ranks = defaultdict(list)
    for row in shown:
        for warning in row["warnings"].splitlines():
            ranks[warning].append(str(row["rank"]))
    lines = [f"  Every run: {warning}" for warning in shared]
    lines += [f"  Rank {', '.join(which)}: {warning}" for warning, which in ranks.items()]
    if lines:
        print("\nWarnings:", *lines, sep="\n")


def _print_tests(paired: dict[str, Any], shown: list[dict[str, Any]]) -> None:
    ranks = {row["rank"] for row in shown}
    if tests := [test for test in paired["tests"] if test["rank"] in ranks]:
        rows = in_words(coded(paired["rows"]))
        print(f"\nDeLong's test against rank {paired['against']}, on the {rows}:")
        print("rank     AUC  difference (95%)              p")
    for test in tests:
        p = f"{test['p_value']:.2g}" if defined(test["p_value"]) else "none: ranks the rows alike"
        line = "{rank:>4}  {auc:.4f}  {value:+z.4f} ({low:+z.4f} to {high:+z.4f})  "
        print(line.format(**test) + p)
    if paired["note"]:
        print(f"\n{in_words(paired['note'])}")


def _print_failures(failed: Table, top: int) -> None:
    if failed["name"]:
        print(f"\nFailed runs ({len(failed['name']):,}):")
    for name, message in list(zip(failed["name"], failed["message"], strict=True))[:top]:
        print(f"  {name}: {message}")
