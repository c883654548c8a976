from datetime import date, timedelta

import pytest

from logitpath.columns.column import MISSING
from logitpath.columns.values import level_reader
from logitpath.errors import UserError


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(".,", ",."))


@pytest.mark.parametrize("piece_bytes", [None, 1500])
@pytest.mark.parametrize(
    "written",
    [
        lambda n: f"{n:,.2f}",
        lambda n: f"${n:,.2f}",
        lambda n: f"  {n}元",
        lambda n: f"{n:.8e}",
        lambda n: f"{n:09.2f}",
        lambda n: f"({-n})" if n < 0 else n,
        european,
        lambda n: european(n).replace(".", "\u00a0") + " €",
    ],
)
def test_numbers_as_people_write_them(run, table, written, piece_bytes):
    typed = table | {"income": list(map(written, table["income"]))}
    assert run(typed, piece_bytes=piece_bytes).values("income") == table["income"]


def test_a_point_is_for_thousands_where_other_columns_have_decimal_commas(run, table, as_csv):
    thousands = [age * 111 for age in table["age"]]
    typed = table | {"age": [european(n)[:-3] for n in thousands]}
    with_commas = typed | {"income": list(map(european, table["income"]))}
    assert run(as_csv(with_commas, ";")).values("age") == thousands
    assert run(as_csv(typed, ";")).values("age") == [n / 1000 for n in thousands]

    del typed["income"]
    with pytest.raises(
        UserError, match=r'(?s)"age" holds numbers like \d\.\d{3}.*prepare\.decimal'
    ):
        run(as_csv(typed, ";"))
    assert run(as_csv(typed, ";"), decimal=",").values("age") == thousands


def test_gaps_leave_a_number_column_a_number_column(run, table):
    table["age"][:5] = ["", "?", " NA", "-999", "unknown"]
    result = run(table, missing=("-999", "Unknown"))
    assert result.values("age") == [None] * 5 + table["age"][5:]


@pytest.mark.parametrize("piece_bytes", [None, 1500])
@pytest.mark.parametrize("word", ["forty", "inf", "4O", "#DIV/0!", "1,5,0"])
def test_a_stray_word_is_named_with_its_row(run, table, word, piece_bytes):
    table["income"][150] = word
    with pytest.raises(UserError, match=f'Row 152: Column "income" holds "{word}"'):
        run(table, piece_bytes=piece_bytes)
    assert run(table, drop=("income",)).features == ["age", "city"]


@pytest.mark.parametrize("cells", [[*range(22), *["<5"] * 28], [*range(49), "12 kg"]])
def test_measurements_with_many_words_never_become_categories(run, table, cells):
    with pytest.raises(UserError, match='Column "x" holds'):
        run(table | {"x": cells * 4})


@pytest.mark.parametrize("piece_bytes", [None, 1500])
@pytest.mark.parametrize(
    "levels",
    [
        ["APAC", "EU", "NA", "US"],
        ["01234", "02134", "10001", "90210"],
        ["007", "07", "7", "8"],
        ["0", "1", "2", "3+"],
        [".c", ".h", ".md", ".py"],
        ["AA", "Aa", "aa", "None"],
    ],
)
def test_codes_survive(run, table, levels, piece_bytes):
    table["age"][0] = "NA"
    cells = [level for level in levels for _ in range(50)]
    assert run(table | {"x": cells}, piece_bytes=piece_bytes).values("x") == cells


def test_an_age_typed_with_a_zero_is_no_code(run, table):
    table["age"][3] = "07"
    assert run(table).values("age")[3] == 7


def test_na_is_a_gap_in_text_where_it_is_one_in_numbers(run, table):
    table["city"][0] = "NA"
    assert run(table).values("city")[0] == "NA"
    table["age"][0] = "NA"
    assert run(table).values("city")[0] == MISSING


@pytest.mark.parametrize("typed", ["new york", " NEW YORK ", "New\u00a0York", "New  York"])
def test_a_level_typed_another_way_is_the_same_level(run, table, typed):
    clean = run(table).content()
    table["city"][table["city"].index("New York")] = typed
    assert run(table).content() == clean


def test_a_last_full_stop_makes_no_new_level(run, table):
    cells = ["admin.", "rent", "rent.", "?", "?.", "unk", "unk.", "U.S."] * 25
    read = ["admin.", "rent", "rent", MISSING, MISSING, "unk", MISSING, "U.S."] * 25
    assert run(table | {"x": cells}, missing=("unk.",)).values("x") == read


def test_numbers_that_are_codes(run, table):
    result = run(table | {"x": ["10", "2", "2.0", ""] * 50}, categorical=("x",))
    assert result.column("x").levels == ["2", "10", MISSING]


DAYS = [date(2021, 1, 1) + timedelta(day * 7 % 500) for day in range(200)]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y"),
        *("%Y年%m月%d日", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_are_days_since_1970(run, table, form):
    result = run(table | {"x": [day.strftime(form) for day in DAYS]}, features=("x",))
    assert result.values("x") == [(day - date(1970, 1, 1)).days for day in DAYS]


@pytest.mark.parametrize(("cell", "form"), [("02/01/1970", "%d/%m/%Y"), ("19700102", "%Y%m%d")])
def test_a_chosen_date_format(run, table, cell, form):
    result = run(table | {"x": [cell, ""] * 100}, date_format=form, features=("x", "age"))
    assert result.values("x") == [1, None] * 100
    assert result.values("age") == table["age"]


def test_dates_that_cannot_be_read_are_named(run, table):
    with pytest.raises(UserError, match="day or the month could come first"):
        run(table | {"x": ["01/02/2024", "03/04/2024"] * 100}, features=("x",))
    with pytest.raises(UserError, match='"x" holds dates or times'):
        run(table | {"x": [day.strftime("%b %d") for day in DAYS]}, features=("x",))
    with pytest.raises(UserError, match='Row 201: Column "x" holds "soon"'):
        run(table | {"x": [*DAYS[1:], "soon"]}, features=("x",))


def test_a_mistyped_name_gets_a_suggestion(run, table):
    with pytest.raises(UserError, match=r'target names "incme".*Did you mean "income"'):
        run(table, target="incme")
    with pytest.raises(UserError, match=r'reference names "Bren".*Did you mean "Bern"'):
        run(table, reference={"city": "Bren"})


def test_settings_may_name_columns_and_levels_in_another_case(run, table):
    found = run(table, target="Y", drop=("AGE",), reference={"City": "new york"})
    assert found.features == ["income", "city"] and found.column("city").reference == "New York"
    assert "case" not in found.said("note")
    with pytest.raises(UserError, match='drop names "Age"'):
        run(table | {"AGE": table["income"]}, drop=("Age",))


@pytest.mark.parametrize(
    ("levels", "new", "read_as"),
    [
        (["Male", "Female"], "MALE", "Male"),
        (["yes", "no"], "No", "no"),
        (["AA", "Aa"], "aa", "aa"),
        (["Mgr", "mgr", "Sales", "HR"], "SALES", "Sales"),
    ],
)
def test_new_rows_may_spell_a_word_in_another_case_but_not_a_code(run, table, levels, new, read_as):
    assert level_reader(run(table | {"x": (levels * 100)[:200]}).column("x"))(new) == read_as


def test_numbers_too_large_to_square_are_refused(run, table):
    table["income"][0] = -1.797e308
    with pytest.raises(UserError, match='"income" holds numbers beyond'):
        run(table)
    assert run(table, missing=("-1.797e308",)).values("income")[0] is None


def test_too_many_levels_are_refused(run, monkeypatch, table):
    monkeypatch.setattr("logitpath.preparing.guessing.columns.MAX_LEVELS", 3)
    with pytest.raises(UserError, match='"city" has over 3 levels'):
        run(table)


def test_a_two_digit_year_is_not_put_in_the_far_future(run, table):
    table["born"] = [f"{13 + i % 15}/03/{45 + i % 50}" for i in range(200)]
    with pytest.raises(UserError, match=r'(?s)"born".*19xx or 20xx.*"%d/%m/%y"'):
        run(table, features=("born",))
    assert run(table, features=("born",), date_format="%d/%m/%y").column("born").date_format
