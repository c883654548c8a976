import json
from datetime import date, timedelta

import numpy as np
import pytest

from logitpath.columns.column import MISSING
from logitpath.errors import UserError

SHUFFLED = np.random.default_rng(1).permutation(200).tolist()
DAYS = [date(2024, 1, 1) + timedelta(n) for n in SHUFFLED]
WHO = [n % 25 for n in SHUFFLED]  # eight rows each
GIVEN, FAMILY = ["Mary", "John", "Ines", "Paul", "Anna"], ["Oak", "Elm", "Ash", "Fir", "Yew"]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", [3] * 200, "constant"),
        ("x", ["a"] * 200, "constant"),
        ("x", [""] * 200, "empty"),
        ("n", range(1, 201), "row_number"),
        ("CustomerID", SHUFFLED, "identifier"),
        ("客户编号", SHUFFLED, "identifier"),
        ("x", [f"A-{n:04}" for n in SHUFFLED], "identifier"),
        ("x", [f"k{n // 3}" for n in SHUFFLED], "identifier"),
        ("x", [f"called about the bill, time number {n}" for n in SHUFFLED], "free_text"),
        ("PGR_1", [n % 2 for n in SHUFFLED], "saved"),
        ("PRE_1", [(n + 1) / 203 for n in SHUFFLED], "saved"),
        ("x", DAYS, "date"),
        ("x", [day.strftime("%Y%m%d") for day in DAYS], "date"),
        ("x", [day.strftime("%Y%m") for day in DAYS], "date"),
    ],
)
def test_useless_columns_are_left_out_unless_asked_for(run, table, name, cells, reason):
    result = run(table | {name: cells})
    assert result.features == ["age", "income", "city"]
    note = {"level": "note", "code": f"left_out_{reason}", "values": {"columns": [name]}}
    assert note in result.record.findings
    assert run(table | {name: cells}, features=(name, "age")).features == ["age", name]


def test_a_date_is_kept_by_its_type_beside_the_other_columns(run, table):
    result = run(table | {"x": DAYS}, columns={"x": {"type": "date"}})
    assert result.features == ["age", "income", "city", "x"]


PEOPLE = {
    "patient_name": [f"Zq{n}" for n in WHO],
    "姓名": [f"某{n}" for n in WHO],
    "borrower": [f"Zq{n} Xw" for n in WHO],
    "Mobile": [7700900100 + 7 * n for n in WHO],
    "ssn": [900100000 + 13 * n for n in WHO],
    "住院号": [2023000100 + 3 * n for n in WHO],
    "病案号": [f"{700 + n:06}" for n in WHO],
    "PatientNo": [1 + n for n in WHO],
    "a": [f"zq{n}@example.org" for n in WHO],
    "b": [f"(202) 555-01{n:02}" for n in WHO],
    "c": [f"900-10-{n:04}" for n in WHO],
    "d": [f"99010119800101{n:03}{'X' if n == 3 else 1}" for n in WHO],
    "e": [f"{GIVEN[n % 5]} {FAMILY[n // 5]}" for n in WHO],
    "f": ["王李张刘陈"[n % 5] + "甲乙丙丁戊"[n // 5] for n in WHO],
    "g": [19900000001 + 37 * n for n in WHO],
}


def test_people_are_left_out_by_name_or_by_content_though_they_recur(run, table):
    result = run(table | PEOPLE, piece_bytes=8000)
    assert result.features == ["age", "income", "city"]
    assert result.record.findings[-1]["code"] == "identifier_recurs"
    assert result.record.findings[-1]["values"] == {"columns": list(PEOPLE)}
    assert "prepare.group" in result.said("warning")
    stored = json.dumps(
        [vars(result.record), result.schema.to_json()], default=str, ensure_ascii=False
    )
    assert [
        c for cells in PEOPLE.values() for c in cells if not str(c).isdigit() and c in stored
    ] == []
    assert run(table | PEOPLE, group="ssn").said("warning") == ""


@pytest.mark.parametrize(
    "settings", [{}, {"drop": tuple(PEOPLE)}, {"features": ("age",), "group": "a"}]
)
def test_people_are_no_subgroups(run, table, settings):
    prepared = run(table | PEOPLE, **settings).prepared
    for name in PEOPLE:
        with pytest.raises(UserError, match="an identifier"):
            prepared.subgroup(name)


def test_people_who_are_asked_for_get_a_warning(run, table):
    assert 'keep "a", whose' in run(table | PEOPLE, features=("a", "age")).said("warning")


def test_real_predictors_are_kept(run, table):
    random = np.random.default_rng(4)
    kept = {
        "dose": range(1, 201),
        "PRE_1": [n % 7 / 2 for n in SHUFFLED],
        "platelets": SHUFFLED,
        "lipid": random.permutation(200),
        "smoker": ["", "x"] * 100,
        "phone": random.choice(["yes", "no"], 200),
        "mobile": random.integers(0, 2, 200),
        "word_freq_email": random.random(200).round(2),
        "email": random.integers(0, 40, 200),
        "employee_num": random.integers(1, 5000, 200),
        "drug_name": [f"drug {n % 15}" for n in SHUFFLED],
        "city": [f"{'苏杭郑广福兰常温徐扬泉贵'[n % 12]}州" for n in SHUFFLED],
        "price": random.integers(100, 999, 200) * 10**6,
        "salary": random.integers(195000, 205000, 200),
    }
    assert run(kept | {"y": table["y"]}).features == list(kept)
    assert run({"x": range(1, 21), "y": table["y"][:20]}).features == ["x"]


def test_rare_labels_that_are_merged_are_counted_and_not_named(run, table):
    table["y"][:3] = ["Zq1", "Zq2", "Zq2"]
    said = run(table, positive="yes").said("warning")
    assert "2 label(s) of under 5 rows" in said and "Zq" not in said


def test_any_other_column_with_few_values_is_a_subgroup(run, table):
    table |= {"sex": ["f", "m"] * 100, "grade": [1, 2, 10, ""] * 50}
    for drop in ((), ("sex", "grade")):
        prepared = run(table, drop=drop, piece_bytes=1500).prepared
        for name in ("sex", "grade"):
            levels, codes_of = prepared.subgroup(name.upper())
            for rows in prepared.test().collect(lambda rows: rows):
                expected = [str(table[name][row]) or MISSING for row in rows.position]
                assert [levels[code] for code in codes_of(rows)] == expected
    with pytest.raises(UserError, match="at most 50 different values"):
        prepared.subgroup("income")


@pytest.mark.parametrize("name", ["stuNo", "stu_no", "PolicyKey", "序号"])
def test_a_serial_number_is_known_however_its_words_are_joined(run, table, name):
    assert name not in run(table | {name: [2017000 + 3 * n for n in SHUFFLED]}).features
