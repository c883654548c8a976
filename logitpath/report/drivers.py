"""What drives the outcome: a sentence for each of the strongest whole columns."""

import math

from markupsafe import Markup

from logitpath.report.html import say_in_html as say
from logitpath.report.paper.odds import is_reference, step_in_words
from logitpath.report.results import Results
from logitpath.report.tables import Row, grouped
from logitpath.report.text import defined, level_name

MOST_DRIVERS = 3


def drivers(results: Results) -> list[Markup]:
    """One that the first dwarfs is left out."""
    sizes, ratios = results.rows("effect_sizes"), grouped(results.rows("odds_ratios"), "term")
    tests = {row["term"]: row["wald_p_value"] for row in results.rows("term_tests")}
    tests |= {
        row["term"]: row["likelihood_ratio_p_value"]
        for row in results.rows("term_tests")
        if defined(row["likelihood_ratio_p_value"])
    }
    told = []
    for term in (row for row in sizes[:MOST_DRIVERS] if row["size"] >= sizes[0]["size"] / 10):
        is_unsure = tests.get(term["term"], 0) > 0.05
        if term["with"]:
            names = (results.label(term[key]) for key in ("column", "with"))
            effect = say("drivers.pair", **dict(zip(("first", "second"), names, strict=True)))
        else:
            rows = [row for row in ratios[term["term"]] if defined(row["odds_ratio"])]
            rows = [
                row | {"odds_ratio": min(max(row["odds_ratio"], 1e-150), 1e150)} for row in rows
            ]
            effect, row = _effect(results, rows, term["size"])
            is_unsure = is_unsure if row["shape"] == "curve" else row["low"] <= 1 <= row["high"]
            if row["given"]:
                effect = say("odds.where", name=effect, given=row["given"])
        told.append(say("drivers.chance" if is_unsure else "drivers.plain", effect=effect))
    return told


def _effect(results: Results, rows: list[Row], size: float) -> tuple[Markup, Row]:
    """A number is told of by its gaps only if they make up most of its effect."""
    counted = [row for row in rows if row["level"] and defined(row["share"])]
    others = [row for row in rows if row not in counted]
    counted = [row for row in counted if not is_reference(row)]
    if counted and (not others or _pull(max(counted, key=_pull)) > size * math.sqrt(0.5)):
        row = max(counted, key=_pull)
    else:
        row = max(others or rows, key=_strength)
        if row["shape"] == "curve":
            points = [other for other in others if other.get("class") == row.get("class")]
            return _curve(results, points), row
    column, way = results.label(row["column"]), "_up" if row["odds_ratio"] > 1 else "_down"
    if row["level"]:
        is_band = row["shape"] == "bands" and column in row["level"]
        level, reference = level_name(row["level"]), level_name(row["reference"])
        code = "drivers.band" if is_band else "drivers.contrast"
        kind, subject = "level", say(code, column=column, level=level, reference=reference)
    else:
        kind = "date" if row["column"] in results.terms.dates else "number"
        subject = say(f"drivers.{kind}", column=column)
        kind = "log" if row["shape"] == "log" else kind
    if not results.one_equation:
        target = results.label(results.data["target"])
        return say(f"drivers.class{way}", subject=subject, target=target, name=row["class"]), row
    step = "" if row["level"] else step_in_words(results, row)
    values = {"subject": subject, "column": column, "ratio": row["odds_ratio"], "step": step}
    return say(f"drivers.{kind}{way}", **values), row


def _curve(results: Results, points: list[Row]) -> Markup:
    """It runs one way if its two ends span nearly all of its range."""
    column, first, last = results.label(points[0]["column"]), points[0], points[-1]
    low, high = (pick(points, key=_log_odds) for pick in (min, max))
    span, rise, way = _log_odds(high) - _log_odds(low), _log_odds(last) - _log_odds(first), "turns"
    if not results.one_equation or not span > 0:
        return say("drivers.curve", column=column)
    if abs(rise) > 0.85 * span:
        way, low, high = "up" if rise > 0 else "down", first, last
    ratio, ends = (
        high["odds_ratio"] / low["odds_ratio"],
        {"low": low["level"], "high": high["level"]},
    )
    return say(f"drivers.curve_{way}", column=column, ratio=ratio, **ends)


def _log_odds(row: Row) -> float:
    return math.log(row["odds_ratio"])


def _strength(row: Row) -> float:
    return abs(_log_odds(row))


def _pull(row: Row) -> float:
    """The standard deviation of what this one level adds to the score."""
    return _strength(row) * math.sqrt(row["share"] * max(1 - row["share"], 0))
