import csv
import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from logitpath.files import replacing, table_from_csv, table_to_csv, write_csv

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1)


@given(st.lists(st.tuples(texts, st.floats()), min_size=1))
@example([("=1+1", -1.0), ("'=x", math.nan), ("007", math.inf), ("体重", 0.1), ("@a", 1e-300)])
def test_tables_come_back_as_written_and_hold_no_formula(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    terms, values = map(list, zip(*rows, strict=True))
    write_csv(path, table_to_csv({"term": terms, "value": values}))
    assert repr(table_from_csv(path.read_bytes().decode("utf-8-sig"))) == repr(
        {"term": terms, "value": values}
    )
    with path.open(encoding="utf-8-sig", newline="") as file:
        signed = [row[0] for row in csv.reader(file) if row[0][0] in "=+-@"]
    assert all(float(text) <= 0 for text in signed)


def test_a_level_that_is_a_negative_number_is_written_as_it_is():
    table = {"level": ["-999", "-1.5", "-1+A1", "'-9"]}
    assert table_to_csv(table).split()[1:] == ['"-999"', '"-1.5"', '"\'-1+A1"', "\"''-9\""]
    assert table_from_csv(table_to_csv(table)) == table


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (tmp_path / "kept").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "kept") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "old"}
