import io

import pandas as pd
import pyreadstat
import pytest

from logitpath.errors import UserError
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Declared
from logitpath.reading.sources import find_sources, read_batches

ROWS = pd.DataFrame({"stage": [2, 1, 3, 9], "pain": [1, 2, 5, 3], "age": [30, 999, 41.5, 50]})
LABELS = {
    "column_labels": {"stage": "Tumour stage", "age": "年龄"},
    "variable_value_labels": {
        "stage": {1: "mild", 2: "grave", 3: "末期"},
        "pain": {1: "none", 5: "worst"},
    },
}
ARFF = """% A comment
@RELATION visits
@attribute 'birth date or mass' integer
@attribute seen date "yyyy-MM-dd"
@attribute 性别 {男, 女, 'not known'}
@data
1.5,2024-01-31,女
?,2024-02-01,'not known'
3,?,?
"""


def write_spss(path):
    pyreadstat.write_sav(ROWS, path, missing_ranges={"stage": [9], "age": [999]}, **LABELS)


def write_stata(path):
    rows = ROWS.astype(object).replace({9: "a", 999: "b"})
    pyreadstat.write_dta(rows, path, missing_user_values={"stage": ["a"], "age": ["b"]}, **LABELS)


def sources_of(path, tmp_path):
    return find_sources(path, Reading(), (), "memory", tmp_path)


@pytest.mark.parametrize("write", [write_spss, write_stata])
def test_labels_and_declared_gaps(tmp_path, write):
    write(path := tmp_path / "table")
    sources = sources_of(path, tmp_path)
    assert sources.pieces[0].read().frame.to_dict(as_series=False) == {
        "stage": ["grave", "mild", "末期", None],
        "pain": [1, 2, 5, 3],
        "age": [30, None, 41.5, 50],
    }
    assert sources.declared == {
        "stage": Declared("Tumour stage", ("mild", "grave", "末期")),
        "age": Declared("年龄"),
    }
    assert sources.notes == {"partly_labelled": {"columns": ["pain"]}}
    with pytest.raises(UserError, match="file is damaged or cut short"):
        list(read_batches(io.BytesIO(path.read_bytes()[:700])))


def test_rows_to_score_are_labelled_as_the_training_rows_were(tmp_path):
    pyreadstat.write_sav(ROWS[2:].assign(pain=5), tmp_path / "new", **LABELS)
    (batch,) = read_batches(tmp_path / "new", Reading(known={"stage", "pain", "mild", "末期"}))
    assert batch.frame.drop("age").rows() == [("末期", 5), ("9", 5)]


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(ROWS, tmp_path / "table")
    (batch,) = read_batches(tmp_path / "table")
    assert batch.frame.to_dict(as_series=False) == ROWS.to_dict("list")
    with pytest.raises(UserError, match="cut short"):
        list(read_batches(io.BytesIO((tmp_path / "table").read_bytes()[:-50])))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_arff(tmp_path, encoding):
    (tmp_path / "table").write_text("% A long preamble\n" * 1000 + ARFF, encoding, newline="\r\n")
    sources = sources_of(tmp_path / "table", tmp_path)
    assert sources.pieces[0].read().frame.to_dict(as_series=False) == {
        "birth date or mass": [1.5, None, 3],
        "seen": ["2024-01-31", "2024-02-01", None],
        "性别": ["女", "not known", None],
    }
    assert sources.declared["性别"].levels == ("男", "女", "not known")


@pytest.mark.parametrize(
    ("name", "target", "read"),
    [
        ("peso_nacer.dta", "mbsmoke", pd.read_stata),
        ("safety.sas7bdat", "Unsafe", lambda path: pd.read_sas(path, encoding="utf-8")),
    ],
)
def test_published_files_agree_with_pandas(shared_data, name, target, read):
    (batch,) = read_batches(shared_data / name, names=[target])
    assert batch.frame.to_dict(as_series=False) == read(shared_data / name).to_dict("list")


@pytest.mark.parametrize("version", [114, 117, 118])
@pytest.mark.parametrize(("encoding", "words"), [("gbk", "男 女 性别"), ("cp1252", "Sí Não Größe")])
def test_an_old_file_does_not_say_its_encoding(tmp_path, version, encoding, words):
    *levels, label = (words if version == 118 else words.encode(encoding).decode("latin1")).split()
    rows, path = pd.DataFrame({"x": levels}), tmp_path / "table"
    rows.to_stata(path, version=version, write_index=False, variable_labels={"x": label})
    sources = sources_of(path, tmp_path)
    assert [*sources.pieces[0].read().frame["x"], sources.declared["x"].label] == words.split()
