import csv
import gzip
import io
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from logitpath.cli import main
from logitpath.columns.column import Column
from logitpath.model.file import save
from logitpath.model.model import Spread
from logitpath.model.oddities import FarValueWarning
from logitpath.reading.sources import PIECE_BYTES
from tests.model.examples import category, loan_model, model_of, number, three_class_model

FILE = "id,home,income\n007,own,4.00\n008,租房,\n009,boat,5\n"
PROBABILITIES = 1 / (1 + np.exp([-1, 2, -0.5]))
COMMAND = [sys.executable, "-m", "logitpath", "predict"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(loan_model(), tmp_path / "reports" / "model.json")
    (tmp_path / "new.csv").write_text(FILE, "utf-8")
    return tmp_path


@pytest.fixture
def predict(capsysbinary, project):
    def run(*words, text=None, model=None):
        if text is not None:
            (project / "new.csv").write_text(text, "utf-8")
        if model:
            save(model, project / "reports" / "model.json")
        main(["predict", *(words or ["new.csv"])])
        out, err = (stream.decode() for stream in capsysbinary.readouterr())
        return pd.DataFrame(csv.DictReader(io.StringIO(out, newline=""))), err

    return run


def assert_scored(rows, expected=PROBABILITIES):
    np.testing.assert_allclose(rows["probability"].astype(float), expected, atol=1e-15)


def many_rows(last_income="1"):
    """More than one batch of them."""
    note = "x" * 1000
    rows = [f"{i},own,{i % 7},{note}\n" for i in range(PIECE_BYTES // 1000 + 100)]
    return "".join(["id,home,income,note\n", *rows, f"{len(rows)},boat,{last_income},\n"])


def test_rows_keep_their_order_and_text_and_gain_two_columns(predict):
    rows, told = predict()
    assert list(rows) == ["id", "home", "income", "probability", "prediction"]
    assert rows["id"].tolist() == ["007", "008", "009"]
    assert rows["income"].tolist() == ["4.00", "", "5"]
    assert rows["prediction"].tolist() == ["yes", "no", "no"]
    assert_scored(rows)
    assert '1 in "home"' in told and '1 in "income"' in told


@pytest.mark.parametrize(
    "write",
    [
        lambda rows, path: rows.to_csv(path, sep=";", index=False, encoding="utf-16"),
        lambda rows, path: path.write_bytes(gzip.compress(rows.to_csv(sep="\t").encode())),
        lambda rows, path: rows.rename(columns=str.upper).to_csv(path),
        lambda rows, path: rows.to_excel(path, index=False, engine="openpyxl"),
        lambda rows, path: rows.assign(tags=[[1], [], None]).iloc[:, ::-1].to_parquet(path),
    ],
)
def test_every_format_gives_the_same_answer(predict, project, write):
    write(pd.read_csv(io.StringIO(FILE)), project / "saved")
    assert_scored(predict("saved")[0])


def test_libsvm_leaves_out_zeros(predict):
    model = model_of(number("2", 1), number("9", 5))
    rows, _ = predict("new.csv", "--reasons", "1", text="+1 1:7 2:3\n-1 1:1\n", model=model)
    assert_scored(rows, [1 / (1 + np.exp(-3)), 0.5])
    assert rows.loc[0, ["label", "reason_1"]].tolist() == ["+1", "2"]


def test_a_folder_is_scored_file_by_file(predict, project):
    (project / "parts").mkdir()
    (project / "parts" / "a.csv").write_text("id,home,income\n1,own,4\n")
    (project / "parts" / "b.csv").write_text("income,id,home\n,2,租房\n5,3,boat\n", "utf-8")
    rows, _ = predict("parts")
    assert rows["id"].tolist() == ["1", "2", "3"]
    assert_scored(rows)


def test_values_are_parsed_as_in_training_not_guessed_from_the_file(predict):
    model = model_of(number("x", 0.001, decimal=","), number("day", 0.01, date_format="%d/%m/%Y"))
    rows, _ = predict(text="x;day\n1.000;01/02/1970\n", model=model)
    assert_scored(rows, [1 / (1 + np.exp(-1.31))])


def test_three_classes_have_a_probability_each(predict):
    rows, _ = predict(text="home,income\nrent,1\n", model=three_class_model())
    odds = np.exp([3, 1, -2])
    assert list(rows)[2:] == ["probability_a", "probability_b", "probability_c", "prediction"]
    np.testing.assert_allclose(rows.iloc[0, 2:5].astype(float), odds / odds.sum())


def test_reasons_are_the_largest_moves_towards_the_prediction(predict):
    rows, _ = predict("new.csv", "--reasons", "3", text="home,income\nown,4\n租房,1\n")
    assert rows.iloc[:, 4:].to_numpy().tolist() == [
        ["income", "2.0", "home=own", "1.0"],
        ["home=租房", "-3.0", "", ""],
    ]


def test_of_three_classes_reasons_favour_the_prediction_over_the_runner_up(predict):
    text, model = "home,income\nown,-4\n", three_class_model()
    rows, _ = predict("new.csv", "--reasons", "2", text=text, model=model)
    assert rows.iloc[0, 5:].tolist() == ["c", "income", "4.0", "home=own", "0.5"]


def test_what_rounding_leaves_is_no_reason(predict):
    model = model_of(number("x", 1, gap=1e-12), intercept=1)
    rows, _ = predict("new.csv", "--reasons", "1", text="id,x\n1,\n2,0.001\n", model=model)
    assert rows["reason_1"].tolist() == ["", "x"]


def test_reasons_speak_for_a_named_class_whatever_is_predicted(predict):
    words, text = ["new.csv", "--reasons", "1", "--reasons-for"], "home,income\nown,4\n租房,1\n"
    rows, _ = predict(*words, "yes", text=text)
    assert rows["prediction"].tolist() == ["yes", "no"]
    assert rows.iloc[:, 4:].to_numpy().tolist() == [["income", "2.0"], ["income", "0.5"]]
    rows, _ = predict(*words, "a", text="home,income\nrent,-4\n", model=three_class_model())
    assert rows.iloc[0, 5:].tolist() == ["c", "home=rent", "1.5"]


def test_drift_reports_each_column_and_the_scores(predict):
    incomes, labels = np.array([1, 2, 5, 6, 3, 4]), ["no", "YES", "no", "yes ", "", "maybe"]
    lines = (f"own,{income},{label}\n" for income, label in zip(incomes, labels, strict=True))
    _, told = predict("new.csv", "--drift", text="home,income,outcome\n" + "".join(lines))
    found = {words[-1]: words[0] for words in map(str.split, told.splitlines())}
    shares = 1 / (1 + np.exp(1 - incomes[:4] / 2))
    assert found["income"] == f"{0.5 * np.log(2) + (1e-4 - 0.5) * np.log(2e-4):.4f}"
    assert found["roc_auc"] == f"{roc_auc_score([0, 1, 0, 1], shares):.4f}"
    assert found["log_loss"] == f"{log_loss([0, 1, 0, 1], shares):.4f}"
    assert "2 with no label" in told
    assert "no scores" in predict("new.csv", "--drift", text=FILE)[1]


def test_drift_uses_row_weights_and_one_class_against_the_rest(predict):
    model = model_of(number("x", 1, decimal=","), classes=("not c", "c"))
    model = replace(model, weight="n", target=Column("y", "category", ["a", "b", "c"]))
    _, told = predict("new.csv", "--drift", text="x;y;n\n-1;a;1,5\n1;b;1\n2;c;0,5\n", model=model)
    found = {words[-1]: words[0] for words in map(str.split, told.splitlines())}
    assert (found["x"], found["accuracy"], found["roc_auc"]) == ("0.0000", "0.6667", "1.0000")


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(predict):
    model = model_of(category("=x", {"@a": 1, "b": -1}), classes=("-1", "=yes"))
    text = "=x,note\n@a,=1+1\nb,-2.5\nb,+A1\nb,-\n"
    rows, _ = predict("new.csv", "--reasons", "1", text=text, model=model)
    assert rows["'=x"].tolist() == ["'@a", "b", "b", "b"]
    assert rows["note"].tolist() == ["'=1+1", "-2.5", "'+A1", "-"]
    assert rows["prediction"].tolist() == ["'=yes", "-1", "-1", "-1"]
    assert set(rows["reason_1"]) == {"'=x=@a", "'=x=b"}


def test_a_files_own_probability_column_is_kept_under_another_name(predict):
    rows, told = predict(text="home,income,probability\nown,2,0.9\n")
    assert rows.loc[0, ["probability_input", "probability"]].tolist() == ["0.9", "0.5"]
    assert "probability_input" in told


def test_a_file_without_rows_gives_a_header(predict, project):
    words = ["new.csv", "--out", "out.csv", "--drift", "--reasons", "1"]
    predict(*words, text="home,income\n")
    header = "home,income,probability,prediction,reason_1,reason_1_log_odds\n"
    assert (project / "out.csv").read_text() == header


def test_a_saved_file_is_marked_as_utf8_for_excel(predict, project):
    predict("new.csv", "--out", "out.tsv")
    assert (project / "out.tsv").read_bytes().startswith(b"\xef\xbb\xbfid\thome")


def test_batches_join_in_order(predict, project):
    _, told = predict("new.csv", "--out", "out.csv", "--drift", text=many_rows())
    rows = pl.read_csv(project / "out.csv")
    assert rows["id"].to_list() == list(range(len(rows)))
    assert_scored(rows[:-1].to_pandas(), 1 / (1 + np.exp(1 - np.arange(len(rows) - 1) % 7 / 2)))
    assert f"Drift of {len(rows):,} rows" in told and '1 in "home"' in told


def test_a_late_error_leaves_no_half_output(predict, project):
    (project / "out.csv").write_text("earlier")
    text = many_rows("lots")
    with pytest.raises(SystemExit, match=f'Row {len(text.splitlines())}: .*"income" holds "lots"'):
        predict("new.csv", "--out", "out.csv", text=text)
    with (project / "out.csv").open("ab") as redirected:
        assert subprocess.run([*COMMAND, "new.csv"], stdout=redirected).returncode == 1
    assert (project / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in project.iterdir()) == ["new.csv", "out.csv", "reports"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["new.csv", "--out", "./new.csv"], "overwrite the input"),
        (["new.csv", "--out", "link.csv"], "overwrite the input"),
        (["new.csv", "--model", "reports", "--out", "out.parquet"], "The output is CSV"),
        ([".", "--out", "out.csv"], "folder being scored"),
        (["absent.csv"], "absent.csv"),
        (["new.csv", "--model", "absent.json"], "no model at absent.json"),
        (["new.csv", "--separator", "abc"], "--separator must be"),
        (["new.csv", "--reasons", "-1"], "--reasons"),
        (["new.csv", "--reasons-for", "yes"], "needs --reasons"),
        (["new.csv", "--reasons", "1", "--reasons-for", "bad"], 'must be "no" or "yes"'),
    ],
)
def test_mistakes_are_named_and_cost_nothing(predict, project, words, message):
    (project / "link.csv").symlink_to("new.csv")
    with pytest.raises(SystemExit, match=message):
        predict(*words)
    assert (project / "new.csv").read_text("utf-8") == FILE


def test_a_missing_column_is_named(predict):
    with pytest.raises(SystemExit, match='needs the column "income"'):
        predict(text="id,home\n1,own\n")


def test_a_headerless_file_must_keep_the_place_of_its_labels(predict):
    model = model_of(number("2", 1))
    model.target.name = "1"
    assert_scored(predict(text=",0,5\nyes,0,6\n,0,7\n", model=model)[0], [0.5] * 3)
    with pytest.raises(SystemExit, match="column 1 held the labels"):
        predict(text="0,5\n0,6\n")


def test_it_works_in_a_pipe_without_pandas_or_scikit_learn():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "-"]
    done = subprocess.run(command, input=FILE.encode(), capture_output=True, check=True)
    assert_scored(pd.read_csv(io.BytesIO(done.stdout)))
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert "polars" in imported and not imported & {"pandas", "sklearn", "scipy", "mlflow"}


def test_a_closed_pipe_ends_it_quietly(project):
    (project / "new.csv").write_text(many_rows())
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "new.csv"], **pipes) as process:
        assert process.stdout.readline().startswith(b"id,")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


@pytest.mark.parametrize(
    ("cell", "noticed"), [("23", True), ("23%", False), ("0.002", True), ("0.4", False)]
)
def test_values_in_other_units_are_pointed_out(predict, cell, noticed):
    rate = (*number("rate", 1)[:2], Spread((np.arange(1, 10) / 10).tolist(), [0.1] * 11, []))
    _, told = predict(text="id,rate\n" + f"1,{cell}\n" * 5, model=model_of(rate))
    assert ('Check the units, such as 23% against 0.23: "rate"' in told) == noticed


def test_rows_below_the_header_and_a_row_of_totals_are_left_out(predict):
    text = "home,income\nHome status,EUR a year\nown,4\n租房,\nboat,5\nTotal,9\n"
    rows, told = predict("new.csv", "--skip-rows", "1", text=text)
    assert_scored(rows)
    assert "totals" in told


def glucose_model():
    glucose = number("glucose", 0.01, usual=[-90, 900])
    return model_of((*glucose[:2], Spread([100.5], [0.5, 0.5, 0.0], [60.4, 200.4])))


def test_a_batch_in_other_units_stops_unless_asked_for(predict, project):
    text = "id,glucose\n" + "1,5.5\n" * 11 + "1,100\n" * 9
    with pytest.raises(SystemExit, match=r'11 of 20 values of "glucose".*60 to 200.*--extrapolate'):
        predict("new.csv", "--out", "out.csv", text=text, model=glucose_model())
    assert not (project / "out.csv").exists()
    assert (
        len(predict("new.csv", "--extrapolate")[0]) == len(predict("new.csv", "--drift")[0]) == 20
    )
    assert len(predict(text="id,glucose\n" + "1,5.5\n" * 19)[0]) == 19
    assert len(predict(text="id,glucose\n" + "1,5.5\n1,100\n" * 10)[0]) == 20


@pytest.mark.parametrize(
    ("cell", "ends", "rules"),
    [("2031-01-01", [19000.4, 19700.4], {"date_format": "%Y-%m-%d"}), ("2026", [2019, 2025], {})],
)
def test_later_dates_and_years_are_no_other_units(predict, cell, ends, rules):
    model = model_of((*number("when", 0, **rules)[:2], Spread([], [1.0, 0.0], ends)))
    rows, told = predict(text="id,when\n" + f"1,{cell}\n" * 30, model=model)
    assert_scored(rows, [0.5] * 30)
    assert ("far outside" in told) == bool(rules)


def test_far_values_and_gap_codes_are_counted_here_and_in_python(predict):
    cells = [250, 300, 5000, -999, 100]
    text = "id,glucose\n" + "".join(f"1,{cell}\n" for cell in cells)
    rows, told = predict(text=text, model=glucose_model())
    with pytest.warns(FarValueWarning) as caught:
        assert_scored(rows, glucose_model().predict_proba({"glucose": cells})[:, 1])
    assert [str(each.message) for each in caught] == told.splitlines()
    assert 'scored: 2 in "glucose"' in told and 'gaps: 1 in "glucose"' in told
    assert rows["probability"][3] == "0.5"


def test_unreadable_rows_are_set_aside_with_their_reasons(predict, project):
    text = "id,home,income\n1,own,4\n2,own,=lots\n3,租房,\n4,own,1,000\n5,own\n6,boat,5\n"
    rows, told = predict("new.csv", "--rejects", "bad.csv", text=text)
    assert_scored(rows)
    bad = pd.read_csv(project / "bad.csv", keep_default_na=False)
    assert bad[["id", "income", "row"]].to_numpy().tolist() == [
        [2, "'=lots", 3],
        [4, "1,000", 5],
        [5, "", 6],
    ]
    assert '"income" holds "=lots"' in bad["reason"][0] and "values than" in bad["reason"][1]
    assert "bad.csv: 3" in told
    predict("new.csv", "--rejects", "bad.csv", text=FILE)
    assert (project / "bad.csv").read_text() == "id,home,income,row,reason\n"
    for words in (["--rejects", "new.csv"], ["--rejects", "a.csv", "--out", "a.csv"]):
        with pytest.raises(SystemExit, match=r"overwrite the input|different files"):
            predict("new.csv", *words)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_nothing_for_good(predict, project, how):
    with subprocess.Popen([*COMMAND, "-", "--out", "out.csv"], stdin=subprocess.PIPE) as process:
        text = many_rows()
        process.stdin.write((text + 2 * text.partition("\n")[2]).encode())
        process.stdin.flush()
        while not list(project.glob(".out.csv*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(how)
    assert process.returncode in (128 + how, -how)
    if how == signal.SIGKILL:
        predict("new.csv", "--out", "other.csv")
    assert not list(project.glob("*out.csv*"))
