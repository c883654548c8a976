from pathlib import Path

import pytest

from logitpath.layout import PARAMS
from logitpath.params.load import load_params
from logitpath.project import overrides
from logitpath.project.first_choices import prepare_and_choose, short_form
from logitpath.project.template import template
from logitpath.record import Record
from stages import prepare


@pytest.mark.parametrize(
    ("events", "point", "test_size", "runs", "why"),
    [
        (200, [], 0.2, 1, None),
        (199, [], 0, 2, "only 199 rows"),
        (199, ["prepare.test_size=0.2"], 0.2, 1, None),
        (200, ["train.penalty=none"], 0, 1, "unpenalised"),
    ],
)
def test_choices_are_written_and_the_record_is_that_of_a_fresh_run(
    tmp_path, monkeypatch, capsys, events, point, test_size, runs, why
):
    monkeypatch.chdir(tmp_path)
    rows = [f"{row % 7 / 2},{'阳性' if row < events else '阴性'}" for row in range(500)]
    Path("t.csv").write_text("\n".join(["x,y", *rows]), "utf-8")
    PARAMS.write_text(template()["params.yaml"], "utf-8")
    table = {"prepare.data": "t.csv", "prepare.target": "y", "prepare.positive": None}
    overrides.set_values(PARAMS, table)
    overrides.apply(PARAMS, point)
    calls = []
    prepare_and_choose(lambda: calls.append(prepare.main()), point)

    settings, said = load_params().prepare, capsys.readouterr().out
    assert (settings.positive, settings.test_size, len(calls)) == ("阳性", test_size, runs)
    assert why in said if why else "test_size" not in said
    assert said.count("Predicting") == 1 and "x       number    feature" in said
    written = Record.load("prepare")
    prepare.main()
    assert Record.load("prepare") == written


def test_a_long_table_of_columns_keeps_what_was_left_out():
    names = [*(f"x{i}" for i in range(99)), "id\x1b[2J"]
    use = ["feature"] * 99 + ["left out: an identifier"]
    lines = short_form({"column": names, "kind": ["number"] * 100, "use": use, "why": [""] * 100})
    assert "id [2J  number  left out" in lines and "75 more columns" in lines
