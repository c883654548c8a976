import csv
import io
from contextlib import chdir

import docx
import numpy as np
import openpyxl
import pytest
import yaml
from docx.oxml.ns import qn
from PIL import Image

from logitpath.cli import main
from logitpath.export.paper import contents
from stages import evaluate, plot, prepare, scale, train

FORMULA = '=HYPERLINK("x")<b>&'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("paper"), np.random.default_rng(0)
    age, stage = random.normal(60, 10, 200).round(), random.choice(["早期", FORMULA], 200)
    relapsed = 1 * (random.logistic(size=200) < (age - 60) / 10)
    with (folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("年龄", "分期", "复发"), *zip(age, stage, relapsed, strict=True)]
        )
    columns = {"年龄": {"label": "+年龄\x01（岁）", "step": 10}}
    table = {"data": "table.csv", "target": "复发", "test_size": 0, "columns": columns}
    (folder / "params.yaml").write_text(
        yaml.safe_dump({"prepare": table, "train": {"penalty": "none"}})
    )
    with chdir(folder):
        for stage in (prepare, scale, train, evaluate, plot):
            stage.main()
    return folder


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setattr(contents, "DPI", 100)  # for speed


def test_word_has_three_line_tables_the_methods_and_every_figure():
    main(["export", "tables", "--out", "论文.DOCX"])
    document = docx.Document("论文.DOCX")
    prose = [paragraph.text for paragraph in document.paragraphs]
    assert "表 1　按 复发 分组的基线特征" in prose and "二元 logistic 回归" in prose[2]
    names = [row.cells[0].text for row in document.tables[1].rows]
    assert "+年龄 （岁）（每增加 10）" in names and FORMULA in names
    for table in document.tables:
        rules = [
            (at, rule.tag)
            for at, row in enumerate(table.rows)
            for rule in row.cells[0]._tc.find(f".//{qn('w:tcBorders')}")
        ]
        assert rules == [
            (0, qn("w:top")),
            (0, qn("w:bottom")),
            (len(table.rows) - 1, qn("w:bottom")),
        ]
    assert len(document.inline_shapes) == len(list(contents.REPORTS.glob("plot/*.svg")))
    for part in document.part.package.image_parts:
        assert (
            Image.open(io.BytesIO(part.blob)).width >= 100 * document.inline_shapes[0].width.inches
        )


def test_excel_has_no_formula_and_the_numbers_unrounded():
    main(["export", "tables", "--out", "paper.xlsx"])
    book = openpyxl.load_workbook("paper.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert FORMULA in [cell.value for cell in cells] and book["图"]._images
    logged = contents.last_run().table("odds_ratios")["odds_ratio"][0]
    assert pytest.approx(logged, rel=1e-14) in [cell.value for cell in book["odds_ratios"][4]]


@pytest.mark.parametrize(
    ("form", "out"),
    [("tables", "a.pdf"), ("sql", "a.xlsx"), ("pmml", "a.json"), ("scorecard", "a.docx")],
)
def test_a_name_that_promises_another_format_is_refused(project, form, out):
    with pytest.raises(SystemExit):
        main(["export", form, "--out", out])
    assert not (project / out).exists()


def test_outside_a_project_it_says_what_to_do(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stopped:
        main(["export", "tables", "--out", "a.docx"])
    assert "dvc repro" in f"{stopped.value}{capsys.readouterr().err}"
