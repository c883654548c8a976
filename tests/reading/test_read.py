import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from sklearn.datasets import dump_svmlight_file
from xopen import xopen

from logitpath.errors import UserError
from logitpath.reading import unpack
from logitpath.reading.options import Reading
from logitpath.reading.sources import PIECE_BYTES, find_sources, read_batches


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def zstd(text):
    content = io.BytesIO()
    with xopen(content, "wb", threads=0, format="zst") as file:
        file.write(text.encode())
    return content.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def rows_of(table):
    return [list(table), *zip(*table.values(), strict=True)]


def after_line(text, line, inserted):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:line], inserted, *lines[line:]])


RESAVED = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n"),
    "no last line end": lambda text: text.rstrip(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstd": zstd,
    "survey": lambda text: after_line(text, 1, 'Age?,Pay?,Town?,Why?\n"{""ImportId"":1}",b,c,d\n'),
    "zip": lambda text: zipped(table=text, __MACOSX="junk"),
    "title": lambda text: "Survey of 2024\n\n" + text,
    "padded title": lambda text: "Survey,,,\nExported,2024-01-01,,\n,,,\n" + text,
    "title that is the target's name": lambda text: "y,,,\n" + text,
    "comments": lambda text: "# made by hand, in May\n" + text,
    "separator line": lambda text: "sep=,\n" + text,
    "blank lines": lambda text: after_line(text, 50, "\n   \n,,,\n") + "\n\n",
    "empty column": lambda text: text.replace("\n", ",\n"),
    "separator after each row": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "totals": lambda text: text + "Total,612345.5,,200\n",
    "footnote": lambda text: text + "\nSource: the survey\n",
}


@pytest.mark.parametrize("piece_bytes", [None, 1500])
@pytest.mark.parametrize("form", RESAVED)
def test_a_file_saved_another_way_gives_the_same_rows(run, table, as_csv, form, piece_bytes):
    resaved = RESAVED[form](as_csv(table))
    assert run(resaved, piece_bytes=piece_bytes).content() == run(table).content()


def test_the_clean_file_gives_its_own_values(run, table):
    result = run(table)
    assert {name: result.values(name) for name in result.features} | {"y": table["y"]} == table


@pytest.mark.parametrize("separator", [";", "\t", "|", " ", "，"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_separators(run, table, as_csv, separator, quoting):
    assert run(as_csv(table, separator, quoting=quoting)).content() == run(table).content()


def test_padding_before_quotes_and_aligned_columns(run, table, as_csv):
    quoted = as_csv(table, "\t", quoting=csv.QUOTE_NONNUMERIC)
    assert run(quoted.replace("\t", ", ")).content() == run(table).content()
    assert run(quoted.replace("\t", "    ")).content() == run(table).content()


def test_without_a_header_columns_are_numbered(run, table, as_csv):
    result = run(as_csv(table, header=False), target="4")
    assert [result.values(name) for name in "123"] == list(table.values())[:3]


def test_names_that_are_numbers_are_still_a_header(run, table):
    renamed = dict(zip(["2019", "2020", "city", "y"], table.values(), strict=True))
    assert run(renamed).values("2019") == table["age"]
    numbered = {"0": table["age"], "1": table["income"], "2": [0, 1] * 100}
    assert run(numbered, target="2").values("0") == table["age"]


def test_r_row_names_without_a_heading(run, table, as_csv):
    text = as_csv({"rows": range(1, 201)} | table).removeprefix("rows,")
    assert run(text).content() == run(table).content()


def test_wide_tables(run, as_csv):
    table = {
        f"g{j}": [(j + 3) * row % 97 if row != j else "" for row in range(12)] for j in range(2100)
    }
    text = as_csv(table | {"y": [0, 1, 1] * 4})
    result = run(text + "," * 2100)
    assert result.values("g5") == [8 * row if row != 5 else None for row in range(12)]
    assert result.values("g2099") == table["g2099"]
    with pytest.raises(UserError, match="Row 14 has 2 values"):
        run(text + "1,2")


def test_repeated_names(run, table, as_csv):
    text = as_csv(table).replace("age,income,city", "x,x,x.1")
    assert run(text).features == ["x", "x.2", "x.1"]


@pytest.mark.parametrize("piece_bytes", [None, 1500])
@pytest.mark.parametrize("cell", ['"two\nlines"', '5" disc', '"a ""b"", c"'])
def test_quotes_and_line_breaks_in_cells(run, table, as_csv, cell, piece_bytes):
    meant = next(csv.reader([cell]))[0]
    result = run(as_csv(table).replace("Bern", cell), piece_bytes=piece_bytes)
    assert result.values("city") == [
        city.replace("Bern", meant.replace("\n", " ")) for city in table["city"]
    ]


def test_chinese_in_gbk(run, as_csv):
    table = {"性别": ["男", "女", "女"] * 4, "违约": ["是", "否"] * 6}
    result = run(as_csv(table).encode("gbk"), target="违约")
    assert result.values("性别") == table["性别"]
    assert result.schema.classes == ["否", "是"]


def test_the_first_accent_may_come_late(run, table, as_csv):
    table["city"] = ["Bern", "Oslo"] * 99 + ["Genève", "Zürich"]
    assert run(as_csv(table).encode("cp1252"), piece_bytes=1000).values("city") == table["city"]


def test_each_guess_can_be_overridden(run, as_csv):
    table = {"город": ["Омск", "Тула", "Тула"] * 4, "y": [0, 1] * 6}
    text = "a:y\n" + as_csv(table, ":")
    result = run(text.encode("cp1251"), encoding="cp1251", separator=":", header=2)
    assert result.values("город") == table["город"]


def test_workbook_sheets(run, table):
    titled = [["Survey"], [], *([None, *row] for row in rows_of(table))]
    content = workbook(
        about=[["column", "meaning"], ["y", "outcome"]], 数据=titled, empty=[], other=[["y"], [1]]
    )
    for sheet in (None, "数据", "2"):
        assert run(content, sheet=sheet).content() == run(table).content()
    assert "数据" in run(content).said("note")
    with pytest.raises(UserError, match=r'no sheet "othr".*"other"'):
        run(content, sheet="othr")


def test_merged_cells_and_errors_in_a_workbook(run, table):
    table["city"][:3] = ["Bern"] * 3
    book, merged, spoilt = (
        openpyxl.load_workbook(io.BytesIO(workbook(a=rows_of(table)))),
        io.BytesIO(),
        io.BytesIO(),
    )
    book.active.merge_cells("C2:C4")
    book.save(merged)
    assert run(merged.getvalue()).values("city") == table["city"]
    book.active["B7"] = "#DIV/0!"
    book.save(spoilt)
    with pytest.raises(UserError, match='Row 7: Column "income" holds "#DIV/0!"'):
        run(spoilt.getvalue())


def test_a_folder_with_a_level_in_one_file_and_columns_in_another_order(run, table, tmp_path):
    table["city"][-5:] = ["Oslo"] * 5
    frame = pl.DataFrame(table)
    frame[:90].write_csv(tmp_path / "a.csv")
    frame[:0].write_csv(tmp_path / "b.csv")
    frame[90:, ::-1].write_parquet(tmp_path / "c.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert run(tmp_path).content() == run(table).content()

    frame.drop("age").write_csv(tmp_path / "d.csv")
    with pytest.raises(UserError, match=r'd\.csv.*"age"'):
        run(tmp_path)


def test_folders_named_for_a_columns_values(run, table, tmp_path):
    for (label,), part in pl.DataFrame(table).group_by("y"):
        (tmp_path / f"y={label}").mkdir()
        part.drop("y").write_parquet(tmp_path / f"y={label}" / "0.parquet")
    counts = {label: table["y"].count(label) for label in ("no", "yes")}
    assert run(tmp_path).record.facts["class_counts"] == counts


@pytest.mark.parametrize("piece_bytes", [None, 500])
def test_libsvm_stays_sparse(run, piece_bytes):
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 9)).round(3) * (random.random((60, 9)) < 0.3)
    X[:-1, -1], X[-1, -1], X[5] = 0, 2, 0
    content = io.BytesIO()
    dump_svmlight_file(X, random.choice([-1, 1], 60), content, zero_based=False, comment="made")
    result = run(content.getvalue(), "label", piece_bytes, test_size=0)
    assert result.features == list("123456789")
    assert result.schema.classes == ["-1", "1"]
    batches = read_batches(io.BytesIO(content.getvalue()))
    assert np.allclose(next(batches).sparse.toarray()[:, 1:], X)
    for rows in result.prepared.rows.collect(lambda rows: rows):
        assert np.allclose(rows.numbers.toarray()[:, -9:], X[rows.position])


BROKEN = {
    "is empty": lambda text: "",
    "Too few rows: 0": lambda text: text.partition("\n")[0],
    "Row 51 has 5 values": lambda text: after_line(text, 50, "30,1,5,Bern,no\n"),
    "Row 202 has 2 values": lambda text: text + "30,15",
    "Row 51 has 1 value,": lambda text: after_line(text, 50, "30\n"),
    "Row 51 opens a quote": lambda t: after_line(
        t.replace('"', "").replace(", FR", ""), 50, '3,1,"B,no\n'
    ),
    "cut short": lambda text: gzip.compress(text.encode())[:-50],
    "damaged": lambda text: zstd(text)[:-50],
    "is R data": lambda text: gzip.compress(b"RDX3\nX\n"),
    "is HTML": lambda text: "\ufeff<html><table>",
    "is a database": lambda text: b"SQLite format 3\0",
    "prepare.encoding": lambda text: ("город,y\n" + "Омск,да\nТула,нет\n" * 9).encode("cp1251"),
    "prepare.skip_rows": lambda text: after_line(text, 1, "Your age,Your pay,Town,Did you?\n"),
    "holds 2 files": lambda text: zipped(a=text, b=text),
    "Parquet file is damaged": lambda text: b"PAR1\x15" + text.encode(),
    "workbook is damaged": lambda text: b"\xd0\xcf\x11\xe0" + text.encode(),
    "is JSON": lambda text: '[{"y": 1}]',
    'Row 3 holds "2:x"': lambda text: "1 1:2\n0 1:3\n1 2:x\n",
    "has 200,001 columns": lambda text: "1," * 200_000 + "y\n",
    "has 9,000,000 columns": lambda text: "1 9000000:1\n",
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_named(run, table, as_csv, message):
    with pytest.raises(UserError, match=message):
        run(BROKEN[message](as_csv(table)))


def test_a_file_that_unpacks_without_end_is_refused(run, monkeypatch):
    monkeypatch.setattr(unpack, "FREELY_UNPACKED_BYTES", 10_000)
    content = b"x,y\n" + b"1,1\n" * 1_000_000
    for packed in (gzip.compress(content), zipped(table=content)):
        with pytest.raises(UserError, match="unpacks to more than 200 times"):
            run(packed)


def test_batches_keep_cells_as_typed_and_rows_that_are_all_gaps():
    stream = io.BytesIO(b"code;x\r\n007; 1,50\r\n\r\n;\r\nNA;2")
    (batch,) = read_batches(stream, Reading(), ["x"])
    assert batch.frame.fill_null("").rows() == [("007", " 1,50"), ("", ""), ("NA", "2")]
    assert batch.lines.tolist() == [2, 4, 5]


@pytest.mark.parametrize("cells", [["New York", "San Jose"], ["1,5", "2,5"], ["a", "b"]])
def test_a_single_column(cells):
    (batch,) = read_batches(io.BytesIO("\n".join(["x", *cells]).encode()), names=["x"])
    assert batch.frame.to_dict(as_series=False) == {"x": cells}


def test_expected_names_tell_a_header_from_a_row_of_text():
    (named,) = read_batches(io.BytesIO(b"sex,city\nf,Bern\n"), names=["city"])
    (numbered,) = read_batches(io.BytesIO(b"m,Oslo\nf,Bern\n"), names=["2"])
    assert (named.frame.height, numbered.frame.height) == (1, 2)


def test_rows_under_the_header_are_skipped(run, table, as_csv):
    text = after_line(as_csv(table), 1, 'Your age,"Your\npay",Town,Did you?\nyears,euro\n')
    assert run(text, skip_rows=2).content() == run(table).content()
    rows = rows_of(table)
    sheet = workbook(a=[rows[0], ["years", "euro", "name", "answer"], *rows[1:]])
    assert run(sheet, skip_rows=1).content() == run(table).content()


def only_column(content, name, **options):
    (batch,) = read_batches(io.BytesIO(content), Reading(**options), [name])
    return batch.frame.get_column(name).to_list()


@pytest.mark.parametrize(
    ("encoding", "levels"),
    [
        ("gbk", ["男", "女"]),
        ("gbk", ["是", "否"]),
        ("cp1252", ["Sim", "Não"]),
        ("gbk", ["高血压", "妊娠", "无"]),
        ("cp1252", ["affaire créée", "dossier à voir", "plus de 5 €"]),
        ("cp1252", ["°C", "Größe"]),
        ("utf-8", ["Sim", "Não"]),
        ("utf-8", ["é", "±"]),
        ("utf-8", ["未婚", "女"]),
        ("utf-8", ["½", "“x”", "€"]),
        ("utf-16", ["½", "“x”", "€"]),
    ],
)
def test_a_few_letters_under_a_plain_header(as_csv, encoding, levels):
    text = as_csv({"age": range(30 * len(levels)), "x": levels * 30})
    assert only_column(text.encode(encoding), "x") == levels * 30


OTHER_SCRIPTS = [
    ("big5", "性別", ["男", "女"]),
    ("big5", "違約", ["是", "否"]),
    ("big5", "學歷", ["高中", "大學", "研究所"]),
    ("cp1251", "пол", ["М", "Ж"]),
    ("cp1251", "ответ", ["Да", "Нет"]),
    ("cp1251", "статус", ["холост", "брак"]),
    ("cp932", "購入", ["した", "しなかった"]),
    ("cp949", "성별", ["남", "여"]),
    ("cp949", "직업", ["회사원", "공무원", "자영업", "학생", "주부", "무직"]),
]


@pytest.mark.parametrize(("encoding", "name", "levels"), OTHER_SCRIPTS)
def test_other_scripts_are_told_by_the_targets_name_or_asked_about(as_csv, encoding, name, levels):
    def saved(name):
        return as_csv({"age": range(9 * len(levels)), name: levels * 9}).encode(encoding)

    assert only_column(saved(name), name) == levels * 9
    with pytest.raises(UserError, match=r"Set prepare\.encoding"):
        only_column(saved("x"), "x")
    assert only_column(saved("x"), "x", encoding=encoding) == levels * 9


@pytest.mark.parametrize("end", ["\0", "\0\0\n", "\n\0\0\0", "\x1a", "\n\x1a"])
def test_a_file_may_end_in_nul_or_in_the_end_mark_of_dos(run, table, as_csv, end):
    assert run(as_csv(table).rstrip() + end).content() == run(table).content()


@pytest.mark.parametrize("parts", [["content.xml"], ["[Content_Types].xml", "xl/workbook.bin"]])
def test_workbooks_whose_extent_cannot_be_seen_are_refused_by_name(run, parts):
    with pytest.raises(UserError, match=r"\.ods or \.xlsb workbook is not read"):
        run(zipped(**dict.fromkeys(parts, "")))


@pytest.mark.parametrize("trained", ["utf-8", "gb18030", "big5"])
@pytest.mark.parametrize("level", ["男", "女"])
def test_a_models_words_decide_the_encoding_of_one_row(trained, level):
    for saved in {trained, "utf-8", "gbk"}:
        content = f"age,sex\n40,{level}\n".encode(saved)
        hints = {"trained_encoding": trained, "known": {"age", "sex", "男", "女"}}
        assert only_column(content, "sex", **hints) == [level]


def test_totals_are_left_out_of_a_stream_unless_they_are_a_level():
    content = b"plan,x,y\nbasic,1,0\nTotal,2,1\n,,\n"
    (batch,) = read_batches(io.BytesIO(content), names=["plan"])
    assert (batch.frame.height, batch.lines.tolist(), batch.footer) == (1, [2], 1)
    assert only_column(content, "plan", known={"Total"}) == ["basic", "Total", None]


@pytest.mark.parametrize("pieces", [2.5, 4])
def test_a_file_that_is_cut_or_added_to_while_it_is_read(tmp_path, pieces):
    path, row = tmp_path / "table.csv", b"1," + b"x" * 1021 + b"\n"
    path.write_bytes(b"y,note\n" + row * (3 * PIECE_BYTES // len(row)))
    batches = read_batches(path, names=["y"])
    next(batches)
    sources = find_sources(path, Reading(), ["y"], "memory", tmp_path)
    with path.open("r+b") as file:
        file.truncate(int(pieces * PIECE_BYTES) + len("y,note\n"))
    for read in (lambda: list(batches), sources.pieces[0].read):
        with pytest.raises(UserError, match=r"table\.csv changed while it was read"):
            read()


def test_a_folders_order_is_that_of_code_points(tmp_path):
    names = ["B.csv", "a/z.csv", "a.csv", "f.csv", "e\u0301.csv"]
    (tmp_path / "a").mkdir()
    for name in reversed(names):
        (tmp_path / name).write_text("y\n1\n")
    assert unpack.table_files(tmp_path) == [tmp_path / name for name in names]


def test_a_far_cell_is_refused_only_if_it_is_filled_and_on_the_sheet_read(run, table):
    def saved(value):
        book = openpyxl.load_workbook(io.BytesIO(workbook(a=rows_of(table), b=rows_of(table))))
        book["b"]["XFD1048576"].number_format = "0.0"
        book["b"]["XFD1048576"] = value
        book.save(content := io.BytesIO())
        return content.getvalue()

    assert run(saved(None), sheet="b").content() == run(saved("x")).content()
    with pytest.raises(UserError, match='"b" reaches column XFD and row 1048576'):
        run(saved("x"), sheet="b")


@pytest.mark.parametrize("name", ["^a.*$", "*", "${x}", "a=b", "01"])
def test_a_name_is_only_a_name(as_csv, tmp_path, name):
    (tmp_path / "a.csv").write_text(as_csv({name: ["u"], "age": [1], "y": [0]}))
    (tmp_path / "b.csv").write_text(as_csv({"y": [1, 1], name: ["v", "Sum"], "age": [2, 3]}))
    frames = [batch.frame for batch in read_batches(tmp_path, names=["y"])]
    assert [frame.rows() for frame in frames] == [[("u", "1", "0")], [("v", "2", "1")]]
    assert frames[1].columns == [name, "age", "y"]
