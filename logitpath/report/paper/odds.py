"""The table of crude and adjusted odds ratios, and the words for its rows."""

from logitpath.columns.column import MISSING
from logitpath.report.paper.printed import Line, Printed, odds_ratio_text
from logitpath.report.results import Results
from logitpath.report.tables import Row, grouped
from logitpath.report.text import UNDEFINED, brief, count, defined, level_name, p_value, say


def odds_ratios(results: Results) -> Printed | None:
    table = results.rows("odds_ratios")
    if not results.has_tests or not table:
        return None
    counted = (
        "odds.cases" if results.binary else "odds.rows" if results.ordered else "odds.in_class"
    )
    header = [say("paper.characteristic"), say(counted)]
    header += [say(code) for code in ("odds.crude", "terms.p", "odds.adjusted", "terms.p")]
    lines, notes = [], [against(results)]
    for of_class, of_one in grouped(table, "class").items():
        if of_class:
            first = results.classes[0]
            lines.append(Line([say("odds.versus", name=of_class, reference=first)], "heading"))
        for term, rows in grouped(of_one, "term").items():
            lines += _lines(results, term, rows)
            first_row = rows[0]
            if first_row["given"] and term == first_row["column"]:
                notes.append(
                    say("odds.given", column=results.label(term), given=first_row["given"])
                )
    notes += [say("odds.adjusted_for"), say("odds.curves") * ("curve" in grouped(table, "shape"))]
    notes += [say("odds.not_chosen") * bool(results.fit.get("not_chosen"))]
    if rows_with_gaps := results.fit.get("incomplete_rows"):
        notes.append(say(f"odds.{results.fit['gaps']}", rows=rows_with_gaps))
    notes += [say("odds.unweighted") * (results.data["weight_kind"] == "sampling")]
    notes += [say("odds.errors", tests=tests_in_words(results))]
    return Printed("odds_ratios", say("odds.title", outcome=results.outcome), header, lines, notes)


def tests_in_words(results: Results) -> str:
    facts = results.evaluate.facts
    errors = say(f"errors.{facts['standard_errors']}")
    return say(f"methods.{facts.get('coefficient_intervals', 'wald')}", errors=errors)


def against(results: Results) -> str:
    """What the odds are of, where there are more than two classes."""
    if results.ordered:
        return say("terms.higher", classes=" < ".join(results.classes))
    reference = results.evaluate.facts["reference_class"]
    return say("terms.against", reference=reference) if reference and not results.binary else ""


def is_reference(row: Row) -> bool:
    return bool(row["level"]) and row["level"] == row["reference"]


def step_in_words(results: Results, row: Row) -> str:
    is_date = row["column"] in results.terms.dates
    return say("text.days", days=row["step"]) if is_date else brief(row["step"], 6)


def row_name(results: Results, row: Row) -> str:
    """Enough to stand alone, as in a figure."""
    name = results.label(row["column"])
    if not row["level"]:
        name = say(f"odds.per_{row['shape']}", column=name, step=step_in_words(results, row))
    elif row["shape"] == "bands" and name in row["level"]:
        name = level_name(row["level"])
    else:
        name = f"{name} = {level_name(row['level'])}"
    return say("odds.where", name=name, given=row["given"]) if row["given"] else name


def _lines(results: Results, term: str, rows: list[Row]) -> list[Line]:
    column = rows[0]["column"]
    if term != column:
        rows = [row for row in rows if not is_reference(row)]
        inner = [Line([row_name(results, row), *_cells(results, row)], "inner") for row in rows]
        return [Line([results.label(term)]), *inner]
    lines = [] if not rows[0]["level"] else [Line([results.label(column)])]
    for row in rows:
        name = level_name(row["level"]) or row_name(results, row | {"given": ""})
        if row["level"] == MISSING and row["shape"] in ("line", "log"):
            name = say("odds.versus", name=name, reference=row["reference"])
        lines.append(Line([name, *_cells(results, row)], "inner" if row["level"] else ""))
    return lines


def _cells(results: Results, row: Row) -> list[str]:
    cells = [""]
    if defined(row.get("rows")):
        cells = [
            count(row["rows"]) if results.ordered else f"{count(row['cases'])}/{count(row['rows'])}"
        ]
    for side in ("crude_", ""):
        middle, low, high, p = (row.get(side + n) for n in ("odds_ratio", "low", "high", "p_value"))
        if middle is None or not defined(middle):
            cells += [UNDEFINED * (row["term"] == row["column"] or not side), ""]
        elif is_reference(row):
            cells += [say("odds.reference"), ""]
        else:
            cells += [odds_ratio_text(middle, low, high), p_value(p)]  # type: ignore[arg-type]
    return cells
