import re
from datetime import datetime
from random import Random

import duckdb
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from logitpath.columns.forms import PADDING
from logitpath.columns.values import number_reader
from logitpath.errors import UserError
from logitpath.export.sql.query import to_sql
from logitpath.preparing.guessing import dates
from tests.model.examples import (
    ENGINES,
    EVERY_OPERATIONS_ROWS,
    category,
    every_operation,
    loan_model,
    model_of,
    number,
    run_sql,
    three_class_model,
)

pytestmark = pytest.mark.filterwarnings("ignore:Levels unseen")
GAP = -77.0


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def scored(request, engine):
    def run(model, columns, types=None, table="data", **options):
        query = to_sql(model, table, engine, **options)
        return run_sql(request, engine, query, columns, types, table)

    return run


def log_odds(result):
    return result["log_odds"].to_numpy(float)


@pytest.mark.parametrize("typed", [False, True])
def test_the_query_gives_probability_prediction_and_the_tables_columns(scored, typed):
    columns = {"id": ["a", "b", "c"], "home": ["own", "租房", "boat"], "income": [4.0, None, 5.0]}
    result = scored(loan_model(), columns, {"income": "DOUBLE PRECISION"}, typed=typed)
    assert list(result) == ["probability", "prediction", "log_odds", "id", "home", "income"]
    np.testing.assert_allclose(result["probability"], 1 / (1 + np.exp([-1, 2, -0.5])), atol=1e-15)
    assert result["prediction"].tolist() == ["yes", "no", "no"]
    assert result["id"].tolist() == ["a", "b", "c"]


def test_three_classes(scored):
    result = scored(
        three_class_model(), {"income": ["0", "1", "-3"], "home": ["own", "rent", "own"]}
    )
    odds = np.exp([[0, 1, 0], [3, 1, -2], [-3, 1, 3]])
    np.testing.assert_allclose(result.iloc[:, :3], odds / odds.sum(axis=1)[:, None], atol=1e-15)
    assert list(result)[:4] == ["probability_a", "probability_b", "probability_c", "prediction"]
    assert result["prediction"].tolist() == ["b", "a", "c"]


@pytest.mark.parametrize(
    ("decimal", "cells"),
    [
        (".", {" 1.5 ": 1.5, "1,234.5": 1234.5, "-$5": -5, "$(1,000)": -1000, "12 %": 0.12}),
        (".", {"1e-3": 0.001, "+.5": 0.5, "−2": -2, "1'000": 1000, "¥1,23,456元": 123456}),
        (".", {"": GAP, " ?": GAP, "N/A": GAP, "-": GAP, "-999.0": GAP, "Refused": GAP}),
        (",", {"1,5": 1.5, "1.234": 1234, "-1.234,5 €": -1234.5, "1\u202f000,25": 1000.25}),
    ],
)
def test_numbers_stored_as_text_are_read_as_in_training(scored, decimal, cells):
    model = model_of(number("x", 1, GAP, decimal=decimal, missing=["-999", "refused"]))
    assert log_odds(scored(model, {"x": list(cells)})).tolist() == list(cells.values())
    assert model.decision_function({"x": list(cells)}).tolist() == list(cells.values())


def mangled(texts, marks, count):
    """The texts, and many that are a slip or two away from them."""
    random, cells = Random(0), list(texts)
    while len(cells) < count:
        text = random.choice(cells[: random.choice([len(texts), None])])
        at = random.randrange(len(text) + 1)
        cells.append(text[:at] + random.choice(["", *marks]) + text[at + random.randrange(2) :])
    return cells


def as_python_reads(model, cells):
    numbers = np.array([*map(number_reader(model.numbers[0]), cells)])
    return np.where(np.isnan(numbers), GAP, np.where(np.isinf(numbers), np.nan, numbers))


@pytest.mark.parametrize("decimal", [".", ","])
def test_any_text_is_the_number_that_python_reads_or_is_refused_as_there(scored, decimal):
    texts = ["5 7", "--5", "(5", "$(1,000.5 €)", "-₹1,23,456.", "1 234’567,25", "+.5e-3", "12 %"]
    texts += ["１２．５％", "−£ 1.234元", "n/a", "9999", "-99", "1,234,567", "１,000"]
    texts += ["607.5-", "5%-"]
    cells = mangled(texts, "0123456789.,.,'\u00a0 -+()$%eE元x", 2000)
    cells = [cell for cell in cells if not re.search(r"[eE][-+]?\d{3}", cell)]
    model = model_of(number("x", 1, GAP, decimal=decimal, usual=[-5, 500]))
    expected = as_python_reads(model, cells)
    assert 0.2 < np.isnan(expected).mean() < 0.9 and (expected == GAP).sum() > 9
    np.testing.assert_allclose(log_odds(scored(model, {"x": cells})), expected, rtol=1e-15)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d%b%y %I:%M %p", "%Y%m%d", "%Y-%d-%m %H:%M:%S.%f"])
def test_any_text_is_the_date_that_python_reads_or_is_refused_as_there(scored, form):
    texts = ["2024-2-29", "1900/02/28 7:05", "2021-03-31T23:59:59.25Z", "2000-12-01 10:00 -0530"]
    texts += ["2021-04-30 00:00:00+08:00", *(moment.strftime(form) for moment in MOMENTS)]
    cells = mangled(texts, "01234567890123-/:.+TZa", 1500)
    model = model_of(number("x", 1, GAP, date_format=form))
    expected = as_python_reads(model, cells)
    assert 0.2 < np.isnan(expected).mean() < 0.9
    np.testing.assert_allclose(log_odds(scored(model, {"x": cells})), expected, rtol=1e-13)


def test_every_operation_is_printed_as_it_is_evaluated(scored):
    model = every_operation()
    expected = model.decision_function(EVERY_OPERATIONS_ROWS)
    result = scored(model, EVERY_OPERATIONS_ROWS, {"cell1": "DOUBLE PRECISION"})
    np.testing.assert_allclose(log_odds(result), expected, rtol=1e-14)
    as_text = EVERY_OPERATIONS_ROWS | {
        "cell1": [x and f" {x:g}" for x in EVERY_OPERATIONS_ROWS["cell1"]]
    }
    np.testing.assert_allclose(log_odds(scored(model, as_text)), expected, rtol=1e-14)


def test_a_cell_is_read_once_however_often_it_is_used(engine):
    once = to_sql(model_of(number("cell1", 1)), dialect=engine).count('"cell1"')
    assert to_sql(every_operation(), dialect=engine).count('"cell1"') == once


def test_the_table_may_have_its_own_log_odds(scored):
    columns = {"log_odds": ["7"], "home": ["own"], "income": ["2"]}
    assert scored(loan_model(), columns).iloc[0].tolist()[:4] == [0.5, "no", 0, "7"]
    assert list(scored(loan_model(), columns, keep=["log_odds"]))[3:] == ["log_odds_input"]


@pytest.mark.services
def test_postgresql_reads_money_and_booleans_and_dates_in_any_style(request):
    model = model_of(
        number("owed", 1, decimal=","),
        number("flag", 10_000),
        number("day", 0.25, date_format="%m/%d/%Y"),
        category("when", {"1970-01-02": 0.5, "x": 9}),
    )
    cells = {"owed": ["-1234.5"], "flag": [True], "day": ["1970-02-01"], "when": ["1970-01-02"]}
    types = {"owed": "money", "flag": "boolean", "day": "date", "when": "date"}
    query = "SET DateStyle = 'SQL, DMY'; " + to_sql(model, dialect="postgresql", keep=[])
    assert log_odds(run_sql(request, "postgresql", query, cells, types)) == [8773.75]


def test_a_typed_number_is_not_parsed_with_the_files_decimal_comma(scored):
    model = model_of(number("x", 1, GAP, decimal=",", missing=["-999"]))
    result = scored(model, {"x": [1.234, -999.0, float("nan")]}, {"x": "DOUBLE PRECISION"})
    assert log_odds(result).tolist() == [1.234, GAP, GAP]


@pytest.mark.parametrize("model", [loan_model(), three_class_model()])
def test_what_is_not_a_number_gives_no_answer_rather_than_a_wrong_one(scored, model):
    cells = ["high", "12 kg", "1,5", "0,125", "1.2.3", "inf"]
    result = scored(model, {"income": cells, "home": ["own"] * len(cells)})
    assert result[[*model.probability_names, "prediction"]].isna().all(axis=None)


def test_extreme_scores_do_not_overflow(scored):
    columns = {"income": ["1e200", "-1e200", "2000"], "home": ["own"] * 3}
    np.testing.assert_allclose(scored(loan_model(), columns)["probability"], [1, 0, 1], atol=1e-200)
    shares = scored(three_class_model(), columns).iloc[:, :3]
    np.testing.assert_allclose(shares, [[1, 0, 0], [0, 0, 1], [1, 0, 0]], atol=1e-200)


@pytest.mark.parametrize(
    ("rules", "levels", "cells"),
    [
        ({}, ["NA", "Red", "(missing)"], {"NA": 1, " Red\u3000": 2, "red": 7 / 3, "?": 4, None: 4}),
        ({"spelling": "caseless"}, ["Été", "No"], {"ÉTÉ": 1, "été": 1, "NO ": 2, "": 1.5}),
        ({"aliases": {"it’s": "it's"}}, ["it's", "x"], {"it’s ": 1, "it's": 1, "its": 1.5}),
        ({"spelling": "caseless", "aliases": {"A–b": "A-b"}}, ["x", "A-b"], {"A–b": 2, "a-B": 2}),
        ({"spelling": "boolean"}, ["False", "True"], {"FALSE": 1, "1": 2, "0.0": 1, "true": 2}),
        ({"spelling": "number"}, ["1", "2.5", "(missing)"], {"1.0": 1, "2.50": 2, "NA": 4}),
        ({"spelling": "number"}, ["1", "2"], {"3": 1.5, "x": 1.5, None: 1.5, "02": 2}),
    ],
)
def test_levels_are_matched_as_in_training(scored, rules, levels, cells):
    model = model_of(category("x", dict(zip(levels, [1, 2, 4], strict=False)), **rules))
    np.testing.assert_allclose(log_odds(scored(model, {"x": list(cells)})), list(cells.values()))
    np.testing.assert_allclose(model.decision_function({"x": list(cells)}), list(cells.values()))


def test_typed_codes_and_booleans_find_their_levels(scored):
    model = model_of(
        category("rank", {"1": 1, "2": 2}, spelling="number"),
        category("owner", {"false": 10, "true": 20}, spelling="boolean"),
    )
    types = {"rank": "DOUBLE PRECISION", "owner": "BOOLEAN"}
    result = scored(model, {"rank": [2.0, 1.0], "owner": [False, True]}, types, typed=True)
    assert log_odds(result).tolist() == [12, 21]


def test_duckdb_loading_yes_and_no_as_booleans_changes_nothing(tmp_path):
    (tmp_path / "data.csv").write_text("loan\nyes\nno\n")
    with duckdb.connect() as database:
        database.read_csv(tmp_path / "data.csv").create("data")
        query = to_sql(model_of(category("loan", {"no": 1, "yes": 5})), dialect="duckdb")
        assert database.sql(query).df()["log_odds"].tolist() == [5, 1]


MOMENTS = [datetime(2021, 3, 4, 17, 5, 6), datetime(1999, 12, 31, 0, 30), datetime(2024, 5, 9, 12)]


@pytest.mark.parametrize("engine", ["sqlite", ENGINES[2]])  # DuckDB gets PostgreSQL's patterns.
def test_every_date_format_that_prepare_finds_gives_days_since_1970(scored):
    timed = [day + time for day in dates._DAYS[:2] + dates._DAYS[5:11:2] for time in dates._TIMES]
    formats = [*dates._DAYS, *dates._MONTHS, *timed, "%Y%m%d", "%Y-%d-%m"]
    # Each row has one date, in the column of its format; a gap adds nothing.
    rows = [(form, moment.strftime(form)) for form in formats for moment in MOMENTS]
    rows += [("%Y-%m-%d", "2021-3-4"), ("%Y/%m/%d %H:%M", "2021/3/4 7:05")]
    rows += [("%d%b%Y", "4MAR2021"), ("%b %d, %Y", "Mar 4, 2021"), ("%Y年%m月%d日", "2021年3月4日")]
    names = {form: f"day {j}" for j, form in enumerate(formats)}
    model = model_of(*(number(name, 1, date_format=form) for form, name in names.items()))
    columns = {names[form]: [c if f == form else "n/a" for f, c in rows] for form in formats}
    since = [datetime.strptime(cell, form) - datetime(1970, 1, 1) for form, cell in rows]
    days = [time.total_seconds() / 86_400 for time in since]
    np.testing.assert_allclose(log_odds(scored(model, columns)), days, rtol=1e-13)


def test_dates_may_be_typed_or_iso_or_lack_their_zeros(scored):
    model = model_of(number("day", 1, GAP, date_format="%d/%m/%Y"))
    cells = ["3/1/1970", "1970-01-03", "1970-01-03T14:00:00+02:00", "1970-01-03 06:00"]
    np.testing.assert_allclose(log_odds(scored(model, {"day": cells})), [2, 2, 2.5, 2.25])
    typed = scored(model, {"day": ["1970-02-01", None]}, {"day": "DATE"})
    assert log_odds(typed).tolist() == [31, GAP]


awkward = st.text("ab'\"\\%;-\n$?:{}好瓜 ", min_size=1, max_size=8).filter(
    lambda text: text == text.strip(PADDING) and text != "?"
)


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=awkward, levels=st.lists(awkward, min_size=2, max_size=2, unique=True))
def test_names_levels_and_classes_stay_text(scored, name, levels):
    model = model_of(category(name, {levels[0]: -1, levels[1]: 1}), classes=levels)
    result = scored(model, {name: levels}, table="it's 表")
    assert log_odds(result).tolist() == [-1, 1]
    assert result["prediction"].tolist() == levels


@pytest.mark.services
def test_two_thousand_terms(scored, engine):
    columns = 1500 if engine == "postgresql" else 1990  # Its tables hold at most 1,600 columns.
    coef = np.random.default_rng(0).normal(size=columns)
    levels = category("town", {f"town {i}": i / 100 for i in range(500)})
    model = model_of(levels, *(number(f"x{j}", value) for j, value in enumerate(coef)))
    cells = {f"x{j}": [j % 3] for j in range(columns)} | {"town": ["town 321"]}
    types = {f"x{j}": "SMALLINT" for j in range(columns)}
    result = scored(model, cells, types, typed=engine == "duckdb")
    np.testing.assert_allclose(log_odds(result), coef @ (np.arange(columns) % 3) + 3.21)


def test_the_query_can_sit_inside_another(request, engine):
    date = number("day", 0, date_format="%d %b %Y %I:%M:%S %p")
    code = category("code", {"1": 2}, spelling="number", decimal=",")
    model = model_of(
        date, code, *(number(f"x{j}", 0) for j in range(100 if engine == "sqlite" else 2))
    )
    query = f"WITH s AS ({to_sql(model, dialect=engine, keep=['code'])}) SELECT * FROM s"
    cells = {name: ["1"] for name in model.columns} | {"day": ["1 May 2020 1:02:03 PM"]}
    assert run_sql(request, engine, query, cells).iloc[0].tolist()[1:] == ["yes", 2, "1"]


def test_a_column_that_the_table_lacks_is_the_engines_error(scored):
    with pytest.raises(Exception, match="income"):
        scored(loan_model(), {"home": ["own"]})


def test_a_model_that_kept_no_column_gives_the_base_rate(scored):
    result = scored(model_of(intercept=np.log(3)), {"x": ["a", "b"]})
    np.testing.assert_allclose(result["probability"], [0.75, 0.75])


def test_what_an_engine_cannot_tell_apart_or_read_is_refused():
    with pytest.raises(UserError, match='"Age" and "age"'):
        to_sql(model_of(number("Age", 1), number("age", 1)))
    with pytest.raises(UserError, match="--typed"):
        to_sql(model_of(number("day", 1, date_format="%j of %Y")))
    with pytest.raises(UserError, match="not the name of a table"):
        to_sql(loan_model(), table="risk.")
    assert 'FROM "risk"."a.b" AS' in to_sql(loan_model(), table='risk."a.b"')


def test_letters_that_engines_lower_differently_still_find_their_level(scored):
    levels = {"İzmir": 1, "ΒΟΛΟΣ": 2, "Gießen": 3, "Zürich": 4}
    model = model_of(category("city", levels, spelling="caseless"))
    assert log_odds(scored(model, {"city": [*levels, "ZÜRICH"]})).tolist() == [1, 2, 3, 4, 4]
