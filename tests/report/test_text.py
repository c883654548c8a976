import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitpath.report import text
from logitpath.report.drawing import axis, labels
from logitpath.wording import speaking


@pytest.mark.parametrize(
    ("form", "value", "shown"),
    [
        (text.number, 0.012345, "0.0123"),
        (text.number, -1234.5678, "−1,235"),
        (text.number, 0.99999, "1.00"),
        (text.number, 2.5e-9, "2.50×10⁻⁹"),
        (text.number, math.inf, "∞"),
        (text.number, math.nan, "–"),
        (text.brief, 100, "100"),
        (text.brief, 0.5, "0.5"),
        (text.brief, 1e-6, "10⁻⁶"),
        (text.brief, 2.5e7, "2.5×10⁷"),
        (text.fixed, -0.0001, "0.000"),
        (text.ratio, 1.002264, "1.0023"),
        (text.score, 0.99967, "0.9997"),
        (text.score, 1, "1.000"),
        (text.ratio, 2.558, "2.56"),
        (text.percent, 0.374, "37%"),
        (text.percent, 0.9954, "99.5%"),
        (text.percent, 0.99996, "99.996%"),
        (text.percent, 0.0004, "0.04%"),
        (text.percent, 0.00178, "0.18%"),
        (text.exact_percent, 0.00178, "0.178%"),
        (text.exact_percent, 0.075, "7.5%"),
        (text.percent, 1, "100%"),
        (text.p_value, 0.00099, "< 0.001"),
        (text.p_value, math.nan, "–"),
        (text.count, 32561.0, "32,561"),
    ],
)
def test_numbers_read_as_a_person_writes_them(form, value, shown):
    assert form(value) == shown


def test_a_long_list_ends_with_how_many_more():
    assert text.listing("a") == "a"
    assert text.listing("abc") == "a, b and c"
    assert text.listing("abcdefg", 3) == "a, b and 5 more"


@given(st.text(max_size=200), st.floats(20, 300))
def test_any_name_fits_its_room_on_one_line(name, room):
    short = labels.shorten(name, room)
    assert labels.width(short) <= room
    assert not re.search("[\x00-\x1f]", short)


def test_a_shortened_term_keeps_its_column_and_its_level():
    short = labels.shorten("occupation of the main earner in the household=clerk", 150)
    assert short.startswith("occup") and short.endswith("=clerk")


@given(st.text(max_size=90), st.sets(st.text(max_size=5), max_size=5), st.text(max_size=90))
def test_names_that_differ_anywhere_get_labels_that_differ(start, middles, end):
    shown = labels.wrapped([start + middle + end for middle in middles], 100)
    assert len(set(shown)) == len(middles)
    assert all(labels.width(label) <= 100 and label.count("\n") < 3 for label in shown)


def test_a_long_name_is_wrapped_whole_or_else_keeps_what_tells_it_apart():
    name = "highest education of the mother=some college, no degree"
    assert labels.wrapped([name], 190)[0].replace("\n", "").replace(" ", "") == name.replace(
        " ", ""
    )
    levels = ("never", "weekly", "daily")
    shown = labels.wrapped([f"{'question ' * 20}={level} {'or so ' * 20}" for level in levels], 190)
    assert all(level in label for level, label in zip(levels, shown, strict=True))


@pytest.mark.parametrize("room", range(110, 190, 8))
def test_a_band_is_not_wrapped_inside_a_number(room):
    first, second = labels.wrapped(["10000≤loan_amount<12500", "-250≤net_of_balance<-100"], room)
    assert "12500" in first and "-100" in second


def test_chinese_gets_a_full_width():
    assert labels.width("色泽青绿", 10) == 40


@given(st.floats(-1e9, 1e9), st.floats(0, 1e6))
def test_an_axis_holds_its_values_and_no_two_marks_read_alike(start, length):
    made = axis.linear("", [start, start + length, math.nan])
    assert made.low <= start <= start + length <= made.high
    assert len(set(made.marks.values())) == len(made.marks) >= 2


@given(st.floats(-8, 8), st.floats(0, 12))
def test_a_logarithmic_axis_is_marked_with_the_values_themselves(start, length):
    marks = axis.logarithmic("", [start, start + length]).marks
    assert 2 <= len(set(marks.values())) == len(marks) <= 7
    for exponent, label in marks.items():
        plain = label.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", ","))
        if re.search("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]", label):
            plain = plain.replace("×10", "e") if "×" in plain else "1e" + plain[2:]
        assert float(plain) == pytest.approx(10**exponent, rel=1e-3)


def test_only_the_programs_own_levels_are_translated():
    with speaking("zh"):
        assert text.level_name("job=(missing)") == "job=" + text.level_name("(missing)")
        assert text.level_name("(missing)") != "(missing)"
        assert text.level_name("cancer (other)") == "cancer (other)"
