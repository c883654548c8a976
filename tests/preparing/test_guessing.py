import re
import shlex
from datetime import date, timedelta

import numpy as np
import pytest
from dvc.utils.hydra import apply_overrides

from logitpath.columns.column import MISSING
from logitpath.columns.gaps import gap_places
from logitpath.columns.inputs import Reader
from logitpath.errors import UserError
from logitpath.params.load import load_params
from logitpath.params.quoting import check_quoting
from logitpath.preparing.guessing.order import natural_order
from logitpath.project.overrides import apply, grid

PARAMS = "prepare:\n  data: x\n  target: y\n"


def cycled(cells):
    return [cells[row % len(cells)] for row in range(200)]


def overview(result, name):
    table = result.record.table("columns")
    return {key: cells[list(table["column"]).index(name)] for key, cells in table.items()}


def cures(message, folder):
    """The settings that each printed cure gives: pasted, after our -S, and after DVC's."""
    path = folder / "params.yaml"
    for lines, options in re.findall(r"under `prepare:`\n(.*?)\nor add ([^\n]*)", message, re.S):
        overrides = shlex.split(options)[1::2]
        for route in range(3):
            unset = "  columns: {}\n  drop: []\n  decimal: null\n  date_format: null\n"
            path.write_text(PARAMS + (unset if route else lines), "utf-8")
            if route == 1:
                apply(path, *grid(overrides))
            if route == 2:
                apply_overrides(path, overrides)
            check_quoting(path)
            read = vars(load_params(path).prepare)
            yield {key: read[key] for key in ("columns", "drop", "decimal", "date_format")}


def test_all_problems_come_at_once_and_the_cure_works_as_printed(run, table, tmp_path):
    odd = {"体重 (kg)": ["#NAME?", "inf", "-inf"], "a.b": ["it's", 'a, "b"', "yes"], "01": ["a"]}
    for name, strays in odd.items():
        table[name] = [*strays, *table["income"][len(strays) :]]
    table["lab"] = [f"<{row}" if row < 12 else row / 7 for row in range(200)]
    with pytest.raises(UserError) as error:
        run(table, columns={"age": {"label": "Age: years", "step": 10.0}})
    message = str(error.value)
    assert all(f'Row 2: Column "{name}"' in message for name in (*odd, "lab"))
    tried = [run(table, **settings) for settings in cures(message, tmp_path)]
    assert len(tried) == 3
    for result in tried:
        assert result.features == ["age", "income", "city", *odd]
        assert [result.values(name).count(None) for name in odd] == [3, 3, 1]
        assert (result.column("age").label, result.column("age").step) == ("Age: years", 10)


@pytest.mark.parametrize(
    ("cells", "readings"),
    [
        (["1,860", "3,040"], {1860, 1.86}),
        (["02/01/1970", "03/04/1970"], {1, 31}),
    ],
)
def test_each_reading_of_a_doubtful_column_has_its_cure(run, table, tmp_path, cells, readings):
    table = {"x": cycled(cells), "y": table["y"]}
    with pytest.raises(UserError) as error:
        run(table, features=("x",))
    found = [run(table, features=("x",), **cure) for cure in cures(str(error.value), tmp_path)]
    assert len(found) == 6 and {result.values("x")[0] for result in found} == readings


@pytest.mark.parametrize("cells", [["1,860", "720"], ["$1,860", "$3,040"], ["1,860", "1,000,000"]])
def test_a_column_may_show_that_commas_are_for_thousands(run, table, cells):
    assert run({"x": cycled(cells), "y": table["y"]}).values("x")[0] == 1860


@pytest.mark.parametrize("piece_bytes", [None, 1500])
@pytest.mark.parametrize(
    ("cells", "is_feature"),
    [
        ([f"{n:04}-TZ{'KLM'[n % 3]}ZF" for n in range(200)], False),
        ([f"192.0.2.{n}" for n in range(200)], False),
        ([f"1{n:02}xx" for n in range(39)], True),
        ([f"{n} kg" for n in range(30)], True),
        (["1", "1,2", "2,3", "3"], True),
        (["1", "1,2", "1,2,3", "3"], True),
        (["90071992547409931", "90071992547409932", "90071992547409955"], True),
    ],
)
def test_text_that_looks_like_numbers_is_text(run, table, cells, is_feature, piece_bytes):
    result = run(table | {"^a.*$": cycled(cells)}, piece_bytes=piece_bytes)
    assert ("^a.*$" in result.features) == is_feature
    assert not is_feature or result.values("^a.*$") == cycled(cells)
    assert overview(result, "^a.*$")["why"]


def test_a_type_overrules_the_guess(run, table):
    table |= {
        "x": cycled(["00720", "00140"]),
        "n": cycled([1, 2, 3]),
        "d": cycled([19700102, 19700121]),
    }
    assert "leading zeros" in overview(run(table), "x")["why"]
    own = {"x": {"type": "number"}, "N": {"type": "category"}, "d": {"type": "date"}}
    result = run(table, columns=own, features=("x", "n", "d"))
    assert [result.values(name)[:2] for name in "xnd"] == [[720, 140], ["1", "2"], [1, 20]]


def test_the_gaps_of_spss_and_stata_are_gaps_everywhere(run, table):
    table["n"] = cycled([1, 2, "#NULL!", ".a"])
    table["y"][0], table["city"][1] = "#NULL!", ".b"
    result = run(table)
    assert result.schema.classes == ["no", "yes"] and result.values("city")[0] == MISSING
    assert result.values("n")[:3] == [2, None, None]


DAYS = [date(2021, 1, 1) + timedelta(day * 7 % 500) for day in range(200)]


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        ([d.strftime("%Y%m%d") if d.day % 3 else d for d in DAYS], DAYS),
        ([f"{d.year}年{d.month}月" for d in DAYS], [d.replace(day=1) for d in DAYS]),
        ([f"{d.year}/{d.month}/{d.day}" for d in DAYS], DAYS),
        ([f"{d} 5:30+0530" for d in DAYS], DAYS),
    ],
)
def test_dates_are_read_alike_in_training_and_scoring(run, table, cells, days):
    assert overview(run(table | {"x": cells}), "x")["kind"] == "date"
    result = run(table | {"x": cells}, features=("x",))
    scored = Reader([result.column("x")], []).read({"x": cells}).numbers[:, 0]
    assert result.values("x") == scored.tolist() == [(d - date(1970, 1, 1)).days for d in days]


def test_dates_that_are_not_used_stop_nothing(run, table):
    assert (
        "x" not in run(table | {"x": [*cycled(["01/02/2024", "03/04/2024"])[1:], "soon"]}).features
    )


@pytest.mark.parametrize("piece_bytes", [None, 1500])
def test_a_run_of_nines_far_from_the_rest_is_a_gap(run, table, piece_bytes):
    table["age"][:5] = [-99, 999, "999.0", 99, 88]
    result = run(table, piece_bytes=piece_bytes)
    assert result.values("age")[:5] == [None, None, None, 99, 88]
    assert gap_places(result.stored("numbers")[:4, 0]).tolist() == [0, 1, 1, -1]
    assert '"-99", "999" in "age" as a gap (3 cells)' in result.said("note")
    # Also a code that training never saw, but not one among real values.
    rows = {"age": [-9999, 1000], "income": [-999, 999999]}
    scored = Reader(result.schema.numbers, []).read(rows).numbers
    np.testing.assert_equal(scored, [[np.nan, -999], [1000, np.nan]])


@pytest.mark.parametrize(
    ("missing", "read"), [([], [-99, 999]), (["-99"], [None, 999]), (["refused"], [None, None])]
)
def test_the_settings_overrule_gap_codes(run, table, missing, read):
    table["age"][:2] = [-99, 999]
    assert run(table, columns={"age": {"missing": missing}}).values("age")[:2] == read


def test_a_gap_code_may_have_the_files_decimal_comma(run, table, as_csv):
    text = as_csv({"x": cycled(["1,5", "-9,9"]), "y": table["y"]}, ";")
    assert run(text, columns={"x": {"missing": ["-9,9"]}}).values("x")[:2] == [1.5, None]


def test_a_columns_gaps_are_its_own(run, table):
    table |= {"x": cycled([0, 1, 2]), "y": cycled([0, 1])}
    result = run(table, columns={"x": {"missing": ["0"]}})
    assert result.values("x")[:3] == [None, 1, 2] and result.schema.classes == ["0", "1"]


@pytest.mark.parametrize(
    ("levels", "ordered"),
    [
        ("Low|Medium|High", True),
        ("None|mild|moderate|severe", True),
        ("无|轻度|中度|重度", True),
        ("低|中|高", True),
        ("Stage I|Stage IIA|Stage III|Stage IV", True),
        ("Ⅰ期|Ⅱ期|Ⅲ期", True),
        ("一级|二级|三级", True),
        ("0-9|10-19|20-99|100+", True),
        ("<5|5 to 17 years|over 17", True),
        ("less than 3 years|from 3 to 7 years|more than 7 years", True),
        ("文盲|小学|初中|中专|本科", True),
        ("$500-$999|$1,000-$9,999|10k+", True),
        ("(-Inf,20]|(20,100]|(100,Inf]", True),
        ("never|former|current", True),
        ("0|1|2|3+", True),
        ("low|high|Unknown", False),
        ("None|Basic|Gold", False),
        ("阴性|弱阳性|阳性", True),
        ("-|±|+|++|+++", True),
        ("早期|中期|晚期", True),
        ("well|moderate|poor", True),
        ("高分化|中分化|低分化|未分化", True),
        ("安慰剂|低剂量|高剂量", True),
        ("placebo|low dose|high dose", True),
        ("Never smoker|Ex-smoker|Current smoker", True),
        ("不吸烟|已戒烟|吸烟", True),
        ("Obs|Lev|Lev+5FU", False),
        ("unexposed|exposed", False),
        ("usual care|intervention", False),
        ("wild type|mutant", False),
        ("野生型|突变型", False),
        ("非吸烟|吸烟", False),
        ("not fire|fire", False),
        ("site 2|site 10", False),
        ("1|1,2|2", False),
        ("1-2 years|6-12 months", False),
        ("上海|北京|南京|广州|无锡", False),
    ],
)
def test_levels_are_in_their_natural_order(levels, ordered):
    assert natural_order(levels.split("|")[::-1]) == (levels.split("|"), ordered)


def test_levels_can_be_put_in_order(run, table):
    table |= {"x": cycled(["a", "b", "c", ""]), "y": cycled(["u", "v", "w"])}
    own = {"x": {"levels": ["C", "a", "unused", "b"]}, "y": {"levels": ["w", "u", "v"]}}
    result = run(table, columns=own)
    column = result.column("x")
    assert (column.levels, column.reference, column.ordered) == (
        ["c", "a", "b", MISSING],
        "c",
        True,
    )
    assert result.values("x")[:3] == ["a", "b", "c"] and result.schema.classes == ["w", "u", "v"]
    with pytest.raises(UserError, match=r'names "Bren".*Did you mean "Bern"'):
        run(table, columns={"city": {"levels": ["Bren"]}})


def test_what_a_file_declares_is_the_default(run, table):
    head = "@relation r\n@attribute n {3,1,2}\n@attribute y {b,c,a}\n@data\n"
    text = head + "".join(f"{n},{y}\n" for n, y in zip(cycled("1231"), cycled("abc"), strict=True))
    result = run(text)
    assert result.column("n").levels == ["3", "1", "2"] and result.schema.classes == ["b", "c", "a"]
    assert run(text, columns={"n": {"type": "number"}}).values("n")[:2] == [1, 2]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("{age: {lable: x}}", 'Did you mean "label"'),
        ("{age: {type: colour}}", "age.type must be number, category or date"),
        ("{age: {type: number, levels: [a]}}", "can only be category"),
        ("[age]", "prepare.columns must be columns and their settings"),
    ],
)
def test_mistakes_in_the_settings_are_named(tmp_path, typed, message):
    (tmp_path / "params.yaml").write_text(f"{PARAMS}  columns: {typed}")
    with pytest.raises(UserError, match=message):
        load_params(tmp_path / "params.yaml")


def test_a_minus_may_come_last_except_in_grades_and_bands(run, table):
    ledger = [f"{abs(amount)}{'-' * (amount < 0)}" for amount in table["income"]]
    bands, grades = ["20-", "40-", "60-", "80-"] * 50, ["1", "2", "2-", "3"] * 50
    result = run(table | {"income": ledger, "band": bands, "grade": grades})
    assert [*map(result.values, ["income", "band", "grade"])] == [table["income"], bands, grades]


def test_full_width_letters_and_roman_numerals_make_no_other_level(run, table):
    cells = {"blood": ["Ａ型", "A型", "A型", "B型"] * 50, "stage": ["II", "Ⅱ", "Ⅱ", "Ⅲ"] * 50}
    result = run(table | cells | {"y": ["ｙｅｓ", "yes", "yes", "no", "no"] * 40})
    assert result.values("blood") == ["A型", "A型", "A型", "B型"] * 50
    assert result.values("stage") == ["Ⅱ", "Ⅱ", "Ⅱ", "Ⅲ"] * 50
    assert result.schema.classes == ["no", "yes"]
