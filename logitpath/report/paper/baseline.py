"""The table of who is in the data."""

import math

import numpy as np

from logitpath.columns.column import MISSING
from logitpath.report.paper.printed import Line, Printed
from logitpath.report.results import Results
from logitpath.report.tables import Row, grouped
from logitpath.report.text import UNDEFINED, count, defined, fixed, level_name, p_value, say
from logitpath.terms.term import FEWEST_ROWS


def baseline(results: Results) -> Printed | None:
    if not (table := results.rows("baseline")):
        return None
    counts, classes = results.evaluate.facts["training_counts"], results.drawn_classes
    target = results.label(results.data["target"])
    header = [say("paper.characteristic"), say("baseline.all", rows=sum(counts.values()))]
    header += [say("baseline.class", target=target, name=n, rows=counts[n]) for n in classes]
    lines = []
    for column, rows in grouped(table, "column").items():
        first, by_level = rows[0], grouped(rows, "level")
        cells = {
            level: [_cell(row) for row in own if row["class"] in ("", *classes)]
            for level, own in by_level.items()
        }
        if "" in cells:
            places = _places(by_level[""], first["summary"])
            shown = (row for row in by_level[""] if row["class"] in ("", *classes))
            cells[""] = [_summary(row, places, column in results.terms.dates) for row in shown]
        summary = cells.pop("", [""] * (len(classes) + 1))
        statistic = (
            say(f"statistic_of.{first['test']}", value=first["statistic"]) if first["test"] else ""
        )
        lines.append(Line([results.label(column), *summary, statistic, p_value(first["p_value"])]))
        lines += [Line([level_name(level), *own], "inner") for level, own in cells.items()]

    notes = [say(f"baseline.{summary}") for summary in grouped(table, "summary")]
    counted = (row for row in table if row["summary"] != "count" and defined(row["share"]))
    notes += [say("baseline.grades") * any(counted)]
    notes += [say("baseline.gaps") * any(row["level"] == MISSING for row in table)]
    is_hidden = any(not (row["level"] or defined(row["mean"])) for row in table)
    notes += [say("baseline.hidden", rows=FEWEST_ROWS) * is_hidden]
    notes += [say("baseline.weighted") * (results.data["weight_kind"] == "sampling")]
    notes += [say("baseline.training") * results.tested, baseline_tests(results)]
    title = say("baseline.title", target=target)
    return Printed(
        "baseline", title, [*header, say("paper.statistic"), say("terms.p")], lines, notes
    )


def baseline_tests(results: Results) -> str:
    tests = [say(f"test.{test}") for test in grouped(results.rows("baseline"), "test") if test]
    return say("baseline.tests", tests=tests) if tests else ""


def _places(rows: list[Row], summary: str) -> int:
    """Enough for two or three digits of the spread; none for a median of whole numbers."""
    spread = max((row["sd"] for row in rows if defined(row["sd"])), default=0)
    places = max(1 - math.floor(math.log10(spread)), int(spread < 100)) if spread else 1
    quartiles = np.nan_to_num([[row[name] for name in ("q1", "median", "q3")] for row in rows])
    return 0 if summary == "median" and not (quartiles % 1).any() else places


def _summary(row: Row, places: int, is_date: bool) -> str:
    if not defined(row["mean"]):
        return UNDEFINED
    if row["summary"] == "mean":
        return f"{fixed(row['mean'], places)} ± {fixed(row['sd'], places)}"
    values = {
        name: str(np.datetime64(math.floor(row[name]), "D"))
        if is_date
        else fixed(row[name], places)
        for name in ("median", "q1", "q3")
    }
    return say("baseline.quartiles", **values)


def _cell(row: Row) -> str:
    if not defined(row["share"]):
        return count(row["rows"])
    return say("baseline.share", rows=row["rows"], percent=fixed(100 * row["share"], 1))
