"""logitpath compare"""

import argparse
import math
from typing import Any

from logitpath.files import Table, write_text
from logitpath.layout import COMPARISON
from logitpath.terminal import quick_imports

ROWS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--top", type=int, default=ROWS, help=f"runs to print (default: {ROWS})")


def run(arguments: argparse.Namespace) -> None:
    show(arguments.top)


def show(top: int = ROWS) -> None:
    from logitpath.params.load import load_params

    params = load_params()
    with quick_imports():
        from logitpath.project.compare import compare
        from logitpath.report.comparison import comparison_page
        from logitpath.tracking.location import Location

    groups, failed = compare(Location.here(), params)
    write_text(COMPARISON, comparison_page(groups, failed))
    if len(groups) > 1:
        print(f"These runs used {len(groups)} different data sets or splits; each is ranked alone.")
    for group in groups:
        _print_group(group, top)
    _print_failures(failed, top)
    print(f"\nThe charts are in {COMPARISON}.")


def _print_group(group: dict[str, Any], top: int) -> None:
    from logitpath.report.tables import rows_of

    rows = rows_of(group["runs"])
    shown = [row for row in rows if row["rank"] <= top or row["mark"]]
    print(f"\n{group['title']}\nBy cross-validated log loss; a larger C is a weaker penalty.\n")
    print("rank  log loss  behind the best (95%)         AUC  terms  run")
    for row in shown:
        behind = "{difference:.4f} ({difference_low:+.4f} to {difference_high:+.4f})".format(**row)
        auc = "" if math.isnan(row["cv_roc_auc"]) else f"{row['cv_roc_auc']:.4f}"
        print(
            f"{row['rank']:>4}  {row['cv_log_loss']:>8.4f}{'*' if row['tuned'] else ' '} "
            f"{behind if row['rank'] > 1 else '':<27} {auc:>6} {row['nonzero']:>5.0f}  "
            f"{row['name']}{'  <- ' + row['mark'] if row['mark'] else ''}"
        )
    if len(shown) < len(rows):
        print(f"      and {len(rows) - len(shown):,} more")
    if any(row["tuned"] for row in shown):
        print("* Slightly optimistic: the run chose its penalty on these same folds.")
    print(f"\nThe best:\n  {group['best']['command']}")
    print(f"The simplest within one standard error of it:\n  {group['simplest']['command']}")


def _print_failures(failed: Table, top: int) -> None:
    if failed["name"]:
        print(f"\nFailed runs ({len(failed['name']):,}):")
    for name, message in list(zip(failed["name"], failed["message"], strict=True))[:top]:
        print(f"  {name}: {message}")
