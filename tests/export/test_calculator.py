import json
import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import logitpath
from logitpath.cli import main
from logitpath.columns.values import level_reader, number_reader
from logitpath.export.calculator import calculator_page
from logitpath.model.file import save
from tests.model.examples import loan_model
from tests.model.saved_tables import saved_table, trained_on

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MARKUP = '</script><b id="bold">{x}&amp;'

# Enters each row, and returns its probabilities and what moved them.
ENTER = """rows => rows.map(row => {
    document.querySelectorAll(".entry").forEach((entry, at) => entry.value = row[at]);
    document.querySelector("form").dispatchEvent(new Event("input"));
    const values = part => [...document.querySelectorAll(part + " data")].map(d => +d.value);
    return [values("#probabilities"), values("#moves")];
})"""


@pytest.fixture
def opened(browser, tmp_path):
    page, requests, complaints = browser.new_page(viewport={"width": 390, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)

    def open_(model, language="en"):
        (tmp_path / "page.html").write_text(calculator_page(model, language), encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.close()
    # Chromium draws the icon of a date's field from a data: address.
    assert [url for url in requests if url[:5] != "data:"] == [(tmp_path / "page.html").as_uri()]
    assert complaints == []


def as_entered(column, cell):
    """A number is typed as the table has it; a level and a date are picked."""
    if column.kind == "category":
        level = level_reader(column)(cell)
        code = column.levels.index(level) if level in column.levels else -1
        return "" if level == "(missing)" else str(code)
    if not column.date_format:
        return str(cell)
    if math.isnan(days := number_reader(column)(cell)):
        return ""
    has_time = "%H" in column.date_format or "%I" in column.date_format
    return str(np.datetime64(round(days * 86_400_000), "ms"))[: None if has_time else 10]


def check(page, model, rows):
    entered = [[as_entered(c, row[c.name]) for c in model.basis.columns] for row in rows]
    dates = [(at, c.name) for at, c in enumerate(model.basis.columns) if c.date_format]
    rows = [
        row | {name: own[at] for at, name in dates} for row, own in zip(rows, entered, strict=True)
    ]
    shares, moves = zip(*page.evaluate(ENTER, entered), strict=True)
    expected = model.predict_proba(rows)[:, -len(model.probability_names) :]
    np.testing.assert_allclose(shares, expected, rtol=0, atol=1e-9)
    if len(model.coef) == 1:
        explained = model.contributions(model.read(rows))[:, :, 0]
        np.testing.assert_allclose(np.sort(moves), np.sort(explained), rtol=0, atol=1e-7)


@pytest.mark.services
@pytest.mark.parametrize("seed", range(2, 10))
def test_cells_as_people_write_them_score_as_in_python(opened, seed, tmp_path):
    table = saved_table(seed)
    model, _ = trained_on(table.write(tmp_path / "table.csv", table.rows), table.settings)
    names = [name.strip() for name in table.names]
    check(opened(model), model, [dict(zip(names, row, strict=True)) for row in table.rows])


def patients(classes, n=1500):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(n, 4)).round(2), columns=list("abcd"))
    frame["dose"], frame["ward"] = random.lognormal(size=n), random.choice(list("pqrs"), n)
    frame["x"], frame["sex"] = random.normal(size=n).round(2), random.choice(["f", "m"], n)
    coded = random.random(n) < 0.1
    score = frame.a**2 + (frame.b > 0) + 2 * frame.c * frame.d + np.log(frame.dose) + 2 * coded
    score += (frame.ward == "p") + frame.x * (frame.sex == "f") + random.logistic(size=n)
    frame.loc[coded, "b"], frame.loc[::9, "a"] = -999, np.nan
    return frame.assign(y=pd.qcut(score, classes, labels=False))


@pytest.mark.services
@pytest.mark.parametrize(("classes", "ordered"), [(2, False), (3, False), (4, True)])
@pytest.mark.parametrize("pairs", ["auto", [["x", "sex"], ["ward", "sex"], ["a", "dose"]]])
def test_every_kind_of_term_and_family(opened, classes, ordered, pairs):
    shapes = {"a": "spline", "b": "bins", "c": "smooth", "d": "smooth", "dose": "log"}
    terms = {name: {"shape": shape} for name, shape in shapes.items()}
    frame = patients(classes)
    settings = {"scale.terms": terms, "scale.pairs": pairs, "train.ordered": ordered, "train.C": 1}
    model = logitpath.fit(frame, "y", settings | {"prepare.folds": 2}).model
    page = opened(model)
    operations = set(re.findall(r'\["(\w+)", ', page.locator("#model").text_content()))
    assert {"coded", "bin", "lookup", "log", "positive", "level", "gap"} <= operations
    assert len(model.terms) > len(model.columns)
    rows = frame[:150].to_dict("records")
    rows += [rows[0] | {name: ""} for name in model.columns]
    rows += [rows[1] | {"dose": 0, "ward": "new", "c": 1e6}, rows[1] | {"b": 9999, "x": "5%"}]
    check(page, model, rows)
    check(page, model, [rows[1] | {"b": -999}])
    assert "missing value" in page.inner_text("form")


@pytest.fixture(scope="module")
def marked_up():
    frame = patients(2, 300)[["x", "ward", "y"]].replace({"ward": {"p": MARKUP}})
    frame = frame.rename(columns={"x": "__proto__"}).assign(y=np.where(frame.y, MARKUP, "no"))
    settings = {"prepare.columns": {"ward": {"label": MARKUP}}, "prepare.positive": MARKUP}
    return replace(logitpath.fit(frame, "y", settings | {"train.C": 1}).model, made_by="clean")


@pytest.mark.services
def test_a_person_is_told_what_was_read_and_names_stay_text(opened, marked_up):
    page = opened(marked_up)
    number, result = page.get_by_label("__proto__"), page.locator("#result")
    assert "Enter the values" in result.inner_text() and "%" not in result.inner_text()
    assert "stage “clean”" in page.inner_text("main")
    number.fill("1")
    assert "missing: 1 of 2" in result.inner_text()
    page.get_by_label(MARKUP).select_option(label=MARKUP)
    share = marked_up.predict_proba({"__proto__": 1, "ward": MARKUP})[0, 1]
    assert f"{share:.1%}" in result.inner_text() and "blank" not in result.inner_text()
    assert page.inner_text("#moves").count(MARKUP) == 2 and not page.locator("#bold").count()
    for text, remark in [("1,500", "Read as 1500. Far outside"), ("1,5", "written like 12.5")]:
        number.fill(text)
        assert remark in page.inner_text("form")
    assert "%" not in result.inner_text()
    page.get_by_role("button").click()
    page.get_by_text("Enter the values").wait_for()


@pytest.mark.services
def test_a_blank_that_moves_the_result_is_pointed_out(opened):
    frame = patients(2, 300)[["x", "c", "y"]]
    frame.loc[(frame.y == 1) & (frame.index % 3 == 0), "x"] = np.nan
    page = opened(logitpath.fit(frame, "y", {"train.C": 1}).model)
    page.locator(".entry").last.fill("0")
    assert "not neutral: that of x" in page.inner_text("#result")


def test_the_page_holds_no_markup_of_the_users(marked_up):
    page = calculator_page(marked_up, "en")
    assert page.count("</script>") == 2 and "<b id" not in page
    content = json.loads(re.search('id="model">(.*?)</script>', page)[1])
    assert content["classes"] == ["no", MARKUP]


def test_the_language_is_the_models_unless_one_is_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = loan_model()
    save(replace(model, target=replace(model.target, label="违约")), "model.json")
    for options, title in [([], "概率计算器"), (["--language", "en"], "Calculator")]:
        main(["export", "calculator", "--model", "model.json", "--out", "page.html", *options])
        assert f">{title}<" in (tmp_path / "page.html").read_text("utf-8")
    with pytest.raises(SystemExit):
        main(["export", "calculator", "--model", "model.json", "--out", "page.xlsx"])
    assert not (tmp_path / "page.xlsx").exists()
