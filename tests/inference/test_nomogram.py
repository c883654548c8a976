"""A reader's steps, taken on the tidy table, must give the model's probability."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import logitpath
from tests.report.test_browser import check

PLAIN = {"train.penalty": "none", "prepare.test_size": 0, "prepare.folds": 2}
SHAPES = {
    "age": {"shape": "spline"},
    "dose": {"shape": "log"},
    "debt": {"shape": "bins", "cuts": [20, 35]},
}


def patients(classes=2, n=600):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"age": random.integers(20, 81, n), "smoke": random.integers(0, 2, n)})
    frame["dose"] = np.exp(random.uniform(0, 6, n)).round(1)
    frame["debt"], frame["size"] = (
        random.uniform(0, 50, n).round(1),
        random.uniform(1, 2, n).round(2),
    )
    frame["ward"] = random.choice(["east", "north", "west"], n)
    score = ((frame.age - 50) / 20) ** 2 + np.log(frame.dose) / 3 + (frame.debt > 35)
    score += 2 * frame["size"] * frame.smoke + 3 * (frame.ward == "west") * (frame.debt < 20)
    frame.loc[::10, "debt"] = np.nan
    return frame.assign(y=pd.qcut(score + random.logistic(size=n), classes, labels=False))


def applies(level, value):
    if pd.isna(value):
        return level == "(missing)"
    if band := re.fullmatch(r"(?:([\d.]+)–)?<([\d.]+)|≥([\d.]+)", level):
        return float(band[1] or band[3] or "-inf") <= value < float(band[2] or "inf")
    return str(value) in level.split(", ")


def read_off(scale, value):
    numbers = scale.dropna(subset="value")
    if len(numbers) and not pd.isna(value):
        assert numbers.value.min() <= value <= numbers.value.max()
        return np.interp(value, numbers.value, numbers.points)
    (points,) = scale.points[[applies(level, value) for level in scale.level]]
    return points


def total_of(table, row):
    total = 0
    for _, term in table[table.kind == "column"].groupby("term"):
        column, by = term.column.iloc[0], term.by.iloc[0]
        scales = term.groupby("by_level", dropna=False, sort=False)
        found = {level: read_off(scale, row[column]) for level, scale in scales}
        if by == "size":  # between two scales
            total += np.interp(row[by], list(map(float, found)), list(found.values()))
        else:
            (own,) = (v for level, v in found.items() if len(found) == 1 or applies(level, row[by]))
            total += own
    return total


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (2, {"scale.pairs": [["size", "smoke"], ["ward", "debt"], ["smoke", "ward"]]}),
        (3, {"scale.pairs": [["age", "size"]], "train.ordered": True}),
        (2, {"prepare.offset": "size", "train.penalty": "firth"}),
        (2, {"scale.terms": {"debt": {"shape": "bins"}}, "scale.pairs": [["debt", "ward"]]}),
    ],
)
def test_the_points_give_back_the_probability(classes, settings):
    frame = patients(classes)
    usual = PLAIN | {"scale.terms": SHAPES, "train.gaps": "indicator"}
    result = logitpath.fit(frame, "y", usual | settings)
    table, rows = result.table("nomogram"), frame[:25]
    ends = table[table.kind == "column"].groupby("term").points.agg(["min", "max"])
    assert not ends["min"].any() and ends["max"].max() == pytest.approx(100)
    totals = [total_of(table, row) for row in rows.to_dict("records")]
    scales = table[table.kind == "probability"].groupby("level")
    found = [expit(np.interp(totals, scale.points, logit(scale.value))) for _, scale in scales]
    reaching = result.model.predict_proba(rows)[:, ::-1].cumsum(axis=1)[:, -2::-1]
    # Only a curve is read between its marks, and so not exactly.
    np.testing.assert_allclose(np.transpose(found), reaching, rtol=0, atol=5e-4)


def test_a_curve_that_turns_is_folded_and_both_ends_are_written(tmp_path):
    settings = PLAIN | {"scale.terms": {"age": SHAPES["age"]}}
    result = logitpath.fit(patients()[["age", "y"]], "y", settings)
    result.save_report(tmp_path / "report.html")
    figure = (tmp_path / "report.html").read_text("utf-8").partition('id="nomogram"')[2]
    texts = re.findall(r">([^<>]+)</text>", figure.partition("</figure>")[0])
    ages = texts[texts.index("age") + 1 : texts.index("Total points")]
    (turn,) = {age for age in ages if ages.count(age) == 2}
    assert int(turn) == 20 + result.model.decision_function({"age": range(20, 81)}).argmin()
    assert {"20", "80"} < set(ages) and "turns back" in figure


@pytest.mark.parametrize(
    ("classes", "settings", "is_drawn"),
    [(2, {"train.choose": "backward"}, True), (2, {"train.penalty": "l2"}, False), (3, {}, False)],
)
def test_it_is_for_one_equation_that_is_unpenalised_or_chosen(classes, settings, is_drawn):
    result = logitpath.fit(patients(classes)[["dose", "smoke", "y"]], "y", PLAIN | settings)
    assert ("nomogram" in result.records["evaluate"].tables) == is_drawn


@pytest.mark.services
@pytest.mark.parametrize("language", ["en", "zh"])
def test_crowded_labels_stay_apart_and_inside_the_figure(browser, tmp_path, language):
    frame = patients().assign(unit=[f"重症监护 unit number {n % 9}" for n in range(600)])
    settings = {"scale.terms": SHAPES, "scale.pairs": [["ward", "debt"]], "train.gaps": "indicator"}
    result = logitpath.fit(frame, "y", PLAIN | settings | {"plot.language": language})
    result.save_report(tmp_path / "report.html")
    assert 'id="nomogram"' in (tmp_path / "report.html").read_text("utf-8")
    check(browser, tmp_path / "report.html", 390)
