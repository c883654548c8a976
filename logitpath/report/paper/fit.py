"""The tables of the fit: its coefficients, the tests of its columns, its statistics and scores."""

import math

from logitpath.report.paper.odds import against, step_in_words
from logitpath.report.paper.printed import Line, Printed, odds_ratio_text
from logitpath.report.results import Results
from logitpath.report.tables import Row, grouped, rows_of
from logitpath.report.text import (
    UNDEFINED,
    brief,
    count,
    defined,
    fixed,
    level_name,
    listing,
    number,
    p_value,
    percent,
    say,
    say_or,
    score,
    score_name,
)

MOST_BANDS = 400


def coefficients(results: Results) -> Printed | None:
    terms, facts, rows = results.terms, results.evaluate.facts, results.terms.listed()
    names = ["terms.term", "ranking.class", "terms.coefficient", "terms.std_error", "terms.wald"]
    names += ["terms.p", "terms.step", "terms.odds_ratio" + "_interval" * results.has_tests]
    names += ["terms.standardized", "terms.spread", "terms.kept"]
    header = [say(name) for name in names]
    if facts.get("coefficient_intervals") == "profile":
        header[4] = say("statistic.likelihood_ratio_chi2")
    notes = []
    if left_out := len(terms.rows) - len(rows):
        is_all_zero = all(row in rows for row in terms.ranked)
        notes.append(say("terms.zero" if is_all_zero else "terms.smaller", count=left_out))
    has_ratios = results.one_equation or results.has_tests
    lines = [Line(_coefficient(results, row, has_ratios)) for row in rows]
    has_steps = any(line.cells[names.index("terms.step")] for line in lines)
    notes += [say("terms.units"), say("terms.days") * any(r["column"] in terms.dates for r in rows)]
    notes += [say("terms.steps") * has_steps, say("terms.pieces") * bool(facts["shapes"])]
    notes += [against(results), say("terms.cuts") * results.ordered]
    if terms.references:
        pairs = (f"{results.label(k)} = {level_name(v)}" for k, v in terms.references.items())
        notes.append(say("terms.references", levels=listing(pairs, 20)))
    if results.has_tests:
        notes.append(say("terms.errors", kind=say(f"errors.{facts['standard_errors']}")))
        is_pooled = results.fit.get("incomplete_rows") and results.fit["gaps"] == "impute"
        notes.append(say("terms.pooled") * bool(is_pooled))
    else:
        notes.append(say("terms.shrunk" if results.penalized else "terms.untested"))
    return Printed("terms", say("terms.title"), header, lines, notes)


def _coefficient(results: Results, row: Row, has_ratios: bool) -> list[str]:
    row = dict.fromkeys(("std_error", "z", "p_value", "ci_low", "ci_high"), math.nan) | row
    name, level, step, ratio = results.term_name(row), results.terms.level(row), "", ""
    if results.terms.is_intercept(row):
        row["standardized"] = math.nan
        name = row["term"] if results.ordered else say("terms.intercept")
    if has_ratios and defined(row["step"]):
        step = "" if level is not None else "+" + step_in_words(results, row)
        if step and row["step"] == 1 and row["column"] in results.yes_no:
            step = ""
        exponents = (row[of] * row["step"] for of in ("coefficient", "ci_low", "ci_high"))
        ratio = odds_ratio_text(*(math.inf if x > 700 else math.exp(x) for x in exponents))
    is_aliased = row["term"] in results.evaluate.facts["aliased"]
    return [
        *(name, row.get("class", "")),
        say("terms.aliased") if is_aliased else number(row["coefficient"], 4),
        *(
            number(row["std_error"], 4),
            fixed(row["z"] ** 2, 2),
            p_value(row["p_value"]),
            step,
            ratio,
        ),
        fixed(row["standardized"]),
        fixed(row.get("fold_std", math.nan)),
        percent(row.get("kept_in_folds", math.nan)),
    ]


def term_tests(results: Results) -> Printed | None:
    if not (rows := results.rows("term_tests")):
        return None
    header = [say("terms.term"), say("tests.df")]
    for name in ("statistic.likelihood_ratio_chi2", "statistic.wald_chi2", "tests.nonlinear"):
        header += [say(name), say("terms.p")]
    equations = 1 if results.one_equation else len(results.classes) - 1
    lines, is_wide = [], any(row["df"] > equations for row in rows)
    for row in rows:
        cells = [results.label(row["term"]), count(row["df"])]
        for test in ("likelihood_ratio", "wald", "nonlinear"):
            cells += [fixed(row[f"{test}_chi2"], 2), p_value(row[f"{test}_p_value"])]
        if row["nonlinear_df"]:
            cells[-2] += f" ({count(row['nonlinear_df'])})"
        scaled = row["scaled_vif"] if is_wide else math.nan
        lines.append(Line([*cells, fixed(row["vif"], 2), fixed(scaled, 2)]))
    kinds = {shape["kind"] for shape in results.evaluate.facts["shapes"]}
    notes = [say("tests.caption"), say("tests.pairs") * ("pair" in kinds)]
    notes += [
        say("tests.bending") * any(row["nonlinear_df"] for row in rows),
        say("tests.vif_note"),
    ]
    header += [say("tests.vif"), say("tests.scaled_vif")]
    return Printed("term_tests", say("tests.title"), header, lines, notes)


def fit_statistics(results: Results) -> Printed | None:
    lines = []
    for row in results.rows("fit_statistics"):
        name, value = row["statistic"], row["value"]
        text = (
            p_value(value)
            if name.endswith("p_value")
            else brief(value, 6 if abs(value) > 99 else 4)
        )
        lines.append(Line([say_or(f"statistic.{name}", name), text]))
    header = [say("paper.statistic"), say("paper.value")]
    return Printed("fit_statistics", say("terms.fit"), header, lines) if lines else None


def scores(results: Results) -> Printed:
    header = [say("ranking.test" if results.tested else "ranking.out_of_fold")]
    header += [say(name) for name in ("ranking.model", "page.interval", "ranking.baseline_column")]
    lines = []
    for name, row in results.scores.items():
        ends = say("text.between", low=score(row["ci_low"]), high=score(row["ci_high"]))
        cells = (
            score(row["value"]),
            ends if defined(row["ci_low"]) else UNDEFINED,
            score(row["baseline"]),
        )
        lines.append(Line([score_name(name), *cells]))
    notes = [say("ranking.baseline")]
    if results.binary:
        notes.append(say("confusion.threshold", threshold=results.threshold))
    return Printed("scores", say("paper.scores"), header, lines, notes)


def optimism(results: Results) -> Printed | None:
    names = ("apparent", "optimism", "corrected")
    lines = [
        Line([score_name(row["score"]), *(fixed(row[name]) for name in names)])
        for row in results.rows("optimism")
        if defined(row["corrected"])
    ]
    if not lines:
        return None
    header = [say(f"optimism.{name}") for name in ("score", *names)]
    about = say("optimism.about", draws=results.evaluate.facts["bootstrap_draws"])
    return Printed("optimism", say("optimism.title"), header, lines, [about])


def bands(results: Results) -> Printed | None:
    rows, lines = rows_of(results.train.table("bands")), list[Line]()
    for column, own in grouped(rows, "column").items():
        if len(lines) > MOST_BANDS:
            break
        for of_class, part in grouped(own, "class").items():
            name = ": ".join(filter(None, [results.label(column), of_class]))
            value = fixed(sum(row["information_value"] for row in part))
            lines += [Line([name, "", "", "", "", "", value], "heading"), *map(_band, part)]
    names = ("band", "rows", "share", "events", "rate", "evidence", "information")
    header = [say(f"band_table.{name}") for name in names]
    notes = [say("band_table.caption"), say("band_table.cut") * (len(lines) > MOST_BANDS)]
    shown = lines[:MOST_BANDS]
    return Printed("bands", say("band_table.title"), header, shown, notes) if rows else None


def _band(row: Row) -> Line:
    cells = [level_name(row["band"]), count(row["rows"]), percent(row["share"])]
    cells += [count(row["events"]), percent(row["event_rate"]), fixed(row["weight_of_evidence"])]
    return Line([*cells, fixed(row["information_value"])], "inner")
