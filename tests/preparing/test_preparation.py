import gzip
import io
import os
import subprocess
import sys
from datetime import date
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitpath.errors import UserError
from logitpath.files import table_from_csv
from logitpath.params.settings import Prepare
from logitpath.preparing.preparation import prepare
from logitpath.reading.sources import frame_sources
from logitpath.record import Record
from tests.tables import Result

ROWS = 24
words = st.text("abcXYZ是否好瓜 ,;\"'|=-", min_size=1, max_size=6).map(lambda text: f"w{text}z")
cents = st.integers(-(10**7), 10**7).map(lambda number: number / 100)
kinds = st.one_of(
    st.sampled_from(
        [cents, st.integers(-5, 10**6), st.booleans(), st.dates(date(1950, 1, 1), date(2050, 1, 1))]
    ),
    st.lists(words, min_size=2, max_size=4).map(st.sampled_from),
)
columns = kinds.flatmap(lambda cell: st.lists(cell | st.none(), min_size=ROWS, max_size=ROWS))
tables = st.dictionaries(words, columns, min_size=1, max_size=4)


def saved_forms(table, as_csv, folder):
    def with_commas(cell):
        return f"{cell:,.2f}".translate(str.maketrans(".,", ",.")) if type(cell) is float else cell

    text = as_csv(table)
    yield gzip.compress(text.encode("utf-8-sig")), {}
    yield text, {"piece_bytes": 300}
    yield as_csv(table, "\t", lineterminator="\r\n").encode("utf-16"), {}
    yield ("报表\n\n" + text).encode("gbk"), {"encoding": "gbk"}
    yield as_csv({name: map(with_commas, cells) for name, cells in table.items()}, ";"), {}

    frame = pl.DataFrame(table)
    for index, part in enumerate(frame.iter_slices(10)):
        part.write_parquet(folder / f"{index}.parquet")
    yield folder, {}

    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (frame.columns, *frame.rows()):
        book.active.append(row)
    book.save(content)
    yield content.getvalue(), {}


@settings(max_examples=25)
@given(tables)
def test_any_table_in_any_form_gives_the_same_rows(run, as_csv, tmp_path_factory, table):
    def outcome(saved, **settings):
        try:
            return run(saved, **settings).content()
        except UserError as error:
            return str(error)

    table = table | {"x": [row * 7 % 11 for row in range(ROWS)], "y": ["no", "是", "no"] * 8}
    clean = outcome(table)
    assert isinstance(clean, tuple) or "recoded" in clean
    for saved, reading in saved_forms(table, as_csv, tmp_path_factory.mktemp("parts")):
        assert outcome(saved, **reading) == clean


def test_the_stages_write_the_same_bytes_whatever_the_cores(table, as_csv, tmp_path):
    (tmp_path / "表.csv").write_text(as_csv({"=cmd": table.pop("age")} | table), "utf-8")
    (tmp_path / "params.yaml").write_text("prepare: {data: 表.csv, target: y}", "utf-8")
    script = (
        "import sys; from stages import prepare, scale; prepare.main(); scale.main(); "
        "assert not {'pandas', 'sklearn', 'scipy', 'pyarrow'} & set(sys.modules)"
    )
    outputs = []
    for threads in "12":
        changed = {"POLARS_MAX_THREADS": threads, "PYTHONHASHSEED": threads}
        environment = os.environ | changed | {"PYTHONPATH": str(Path(__file__).parents[2])}
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert b'The positive class is "yes"' in done.stdout
        assert done.returncode == 0
        outputs.append({path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()})
    assert outputs[0] == outputs[1]
    scaling = tmp_path / "reports" / "scale" / "scaling.csv"
    assert '"\'=cmd"' in scaling.read_text("utf-8")
    assert table_from_csv(scaling.read_text("utf-8-sig"))["term"][0] == "=cmd"


@pytest.mark.parametrize(
    ("file", "target", "counts", "features", "named"),
    [
        ("SAheart.data", "chd", [302, 160], 9, ["row.names"]),
        ("admissions.csv", "admit", [273, 127], 3, []),
        ("hsbdemo.csv", "prog", [105, 45, 50], 10, ["id", "cid"]),
        ("endometrial.csv", "HG", [49, 30], 3, []),
        ("aSAH.csv", "outcome", [72, 41], 6, ["gos6"]),
        ("BinomialExample.csv", "y", [44, 56], 30, []),
        ("adult.data", "15", [24720, 7841], 14, []),
        ("bank-additional.csv", "y", [3668, 451], 20, []),
        ("german.data", "21", [700, 300], 20, []),
        ("winequality-red.csv", "quality", [10, 53, 681, 638, 199, 18], 11, []),
        ("penguins.csv", "sex", [168, 165], 7, []),
        ("titanic3.xls", "survived", [809, 500], 9, ["boat", "body", "name"]),
        ("colon.csv", "2001", [40, 22], 2000, ["39", "40"]),
        ("heart_scale", "label", [150, 120], 13, []),
        ("watermelon_gbk.csv", "好瓜", [9, 8], 8, []),
    ],
)
def test_public_tables(run, shared_data, file, target, counts, features, named):
    result = run(shared_data / file, target)
    assert list(result.record.facts["class_counts"].values()) == counts
    assert len(result.features) == features
    said = result.said("note") + result.said("warning")
    assert [name for name in named if f'"{name}"' not in said] == []


def test_a_frame_is_prepared_in_memory_as_its_file_is(run, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record, sources = Record(Path()), frame_sources(pl.DataFrame(table), ["y"])
    in_memory = Result(prepare(Prepare("frame", "y"), sources, record), record)
    assert in_memory.content() == run(table).content()
    assert list(tmp_path.iterdir()) == []
