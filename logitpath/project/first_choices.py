"""What `logitpath new` settles from the table and writes into params.yaml, where it stays put."""

import io
import sys
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from logitpath.files import Table
from logitpath.layout import PARAMS, REPORTS
from logitpath.params.load import load_params
from logitpath.params.settings import ENOUGH_TO_TEST
from logitpath.pipeline import watch
from logitpath.project import overrides
from logitpath.record import Record

COLUMNS_SHOWN = 25


def prepare_and_choose(run_stage: Callable[[], None], point: Sequence[str]) -> None:
    """Run the prepare stage, in the project's folder. `point` is the user's own settings.

    DVC reads a stage's params once it has run, so it records those written here. The stage runs
    a second time only if its first shows that the split must change.
    """
    params = load_params()
    free = not (overrides.values_of("prepare.test_size", [point]) or params.prepare.test_from)
    why = None
    if free and not params.train.penalized:
        why = "an unpenalised fit is for its odds ratios, which should use every row"
        overrides.set_values(PARAMS, {"prepare.test_size": 0})

    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        run_stage()
    record = Record.load("prepare")
    facts, chosen = record.facts, dict[str, Any]()
    if facts["positive"] and facts["classes_why"] != "set" and not params.prepare.trials:
        chosen["prepare.positive"] = facts["positive"]
    if free and not why and (fewest := min(facts["class_counts"].values())) < ENOUGH_TO_TEST:
        why = f"the rarest class has only {fewest} rows, too few to set some aside for a test"
        chosen["prepare.test_size"] = 0
    overrides.set_values(PARAMS, chosen)
    watch.start_run()  # That change is ours, and the stage's outputs are made to match it.

    if "prepare.test_size" in chosen:
        run_stage()
    else:
        record.params = load_params().effective("prepare")
        record.save()
        print(out.getvalue(), end="", flush=True)
        print(err.getvalue(), end="", file=sys.stderr)
    if why:
        print(f"Wrote test_size: 0 into {PARAMS}, since {why}. Scores are out of fold.")
    print(f"\n{short_form(record.table('columns') or {})}\n", flush=True)


def short_form(columns: Table) -> str:
    """The table of columns. Of a long one, features that are plain numbers are the first to go."""
    keys = ("column", "kind", "use", "why")
    rows = [tuple(map(_printable, row)) for row in zip(*(columns[k] for k in keys), strict=True)]
    telling = sorted(
        range(len(rows)), key=lambda i: (rows[i][2] == "feature", rows[i][1] == "number")
    )
    shown = [keys, *(rows[i] for i in sorted(telling[:COLUMNS_SHOWN]))]
    widths = [max(map(_width, cells)) + 2 for cells in zip(*shown, strict=True)]
    lines = [
        "".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        for row in shown
    ]
    more = f"{len(rows) - COLUMNS_SHOWN:,} more columns are" if rows[COLUMNS_SHOWN:] else "This is"
    where = f"{more} in {(REPORTS / 'prepare' / 'columns.csv').as_posix()}."
    return "\n".join([*map(str.rstrip, lines), f"{where} prepare.columns overrules a kind."])


def _printable(cell: object) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(cell or ""))
    return text if len(text) <= 60 else f"{text[:59]}…"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
