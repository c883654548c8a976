"""The workbook's numbers, against pandas and scikit-learn on the raw rows."""

import re
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from scipy.stats import ks_2samp
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

import logitpath
from logitpath.cli import main
from logitpath.model.file import save
from stages import prepare
from tests.report.conftest import run

__all__ = ["run"]
FORMULA, START = "=1+1", "2024-10-01"


@pytest.fixture(scope="module")
def project(run):
    random, n = np.random.default_rng(2), 3000
    frame = pd.DataFrame({"debt": random.uniform(0, 60, n).round(1)})
    frame["age"] = (20 + frame.debt / 2 + random.uniform(0, 25, n)).round()
    frame["home"] = random.choice(["own", "rent", FORMULA, "parents"], n)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 366, n), "D")
    frame["applied"], frame["count"] = days.strftime("%Y-%m-%d"), random.integers(1, 3, n)
    frame.loc[frame.applied >= START, "debt"] += 10
    score = (frame.debt - frame.age) / 15 + frame.home.isin(["rent", FORMULA])
    frame["status"] = np.where(score + random.logistic(size=n) > 1, "bad", "good")
    frame["debt"] = frame.debt.round(1).mask(frame.index % 11 == 0)
    folder = run(
        frame.astype(object).fillna("").to_dict("list"),
        "status",
        prepare={"time": "applied", "test_from": START, "weight": "count", "weight_kind": "counts"},
        scale={"shape": "bins", "terms": {"age": {"shape": "linear"}}},
        train={"C": 1},
    )
    with chdir(folder):
        main(["export", "scorecard", "--out", "pack.xlsx"])
        main(["predict", "table.csv", "--points", "--out", "scored.csv"])
    scored = pd.read_csv(folder / "scored.csv")[["points", "probability"]]
    rows = frame.join(scored).loc[frame.index.repeat(frame["count"])].eval("bad = status == 'bad'")
    samples = {"Training": rows[rows.applied < START], "Out of time": rows[rows.applied >= START]}
    return SimpleNamespace(folder=folder, samples=samples)


def sheet(project, name):
    cells = pd.read_excel(project.folder / "pack.xlsx", name, header=None, engine="openpyxl")
    cells = cells[cells[1].notna().cummax()]
    return pd.DataFrame(cells[1:].values.tolist(), columns=cells.iloc[0].str.replace("\n", ": "))


def within(values, band):
    if band == "(missing)":
        return values.isna()
    if ends := re.fullmatch(r"(?:(\S+) to )?<(\S+)|≥(\S+)", band):
        return values.between(float(ends[1] or ends[3] or "-inf"), float(ends[2] or "inf"), "left")
    return values.isin(band.split(", "))


def counted(rows, column, bands):
    found = pd.DataFrame([rows.bad[within(rows[column], b)].agg(["size", "sum"]) for b in bands])
    assert found["size"].sum() == len(rows)
    return found["size"].to_numpy(float), found["sum"].to_numpy(float)


def psi(before, after):
    old, new = (np.maximum(each / each.sum(), 1e-4) for each in (before, after))
    return ((new - old) * np.log(new / old)).sum()


def test_bands_and_columns(project):
    bands, columns = sheet(project, "Bands"), sheet(project, "Columns").set_index("Column")
    assert set(bands.Column) == {"debt", "age", "home"} and any(", " in b for b in bands.Band)
    for column, own in bands.groupby("Column"):
        sizes = []
        for name, rows in project.samples.items():
            size, bad = counted(rows, column, own.Band)
            sizes.append(size)
            own, size, bad, every = own[size > 0], size[size > 0], bad[size > 0], own
            yes, no = (np.maximum(n, 0.5) / n.sum() for n in (bad, size - bad))
            found = own[[f"{name}: {head}" for head in ("Rows", "Bad", "Bad rate", "WoE")]]
            np.testing.assert_allclose(found.T, [size, bad, bad / size, np.log(yes / no)])
            assert columns[f"{name}: IV"][column] == pytest.approx((yes - no) @ np.log(yes / no))
            own = every
        assert columns.PSI[column] == pytest.approx(psi(*sizes))


def test_agreement_is_the_correlation_of_points_with_safety(project):
    bands = sheet(project, "Bands")
    found = sheet(project, "Columns").set_index("Column")["Agreement with WoE"]
    for column in ("debt", "home"):
        own = bands[bands.Column == column]
        rows = own.loc[own.index.repeat(own["Training: Rows"])]
        assert found[column] == pytest.approx(-rows.Points.corr(rows["Training: WoE"]))
    assert pd.isna(found["age"])


def test_a_penalised_fit_has_vifs(project):
    model = logitpath.load(project.folder / "reports/model.json")
    moves = model.explain(project.samples["Training"])[model.columns]
    for column, vif in sheet(project, "Columns").set_index("Column").VIF.items():
        others = moves.drop(columns=column)
        explained = LinearRegression().fit(others, moves[column]).score(others, moves[column])
        assert vif == pytest.approx(1 / (1 - explained)) and (vif > 1.5) == (column != "home")


def test_the_card_in_the_workbook_gives_predicts_points(project):
    rows, card = project.samples["Out of time"], sheet(project, "Points").fillna({"Band": ""})
    total = card.Points[0] + np.floor(
        rows.age * card.Points[card.Band == "(per unit)"].item() + 0.5
    )
    for table in (card, sheet(project, "Bands")):
        lines = table[table.Column.isin(["debt", "home"])].itertuples()
        banded = sum(within(rows[line.Column], line.Band) * line.Points for line in lines)
        assert (total + banded == rows.points).all()


def test_cutoffs_score_bands_and_summary(project):
    cutoffs, scores = sheet(project, "Cut-offs"), sheet(project, "Score bands")
    summary, sizes = sheet(project, "Summary").set_index("Sample"), []
    for name, rows in project.samples.items():
        for _, line in cutoffs.iterrows():
            approved = rows.points >= line["Cut-off"]
            expected = {"Approval rate": approved.mean()}
            expected["Bad rate, approved"] = rows.bad[approved].mean()
            expected["Bad rate, declined"] = rows.bad[~approved].mean()
            expected["Share of bad declined"] = 1 - approved[rows.bad].mean()
            found = {head: line[f"{name}: {head}"] for head in expected}
            assert found == pytest.approx(expected, nan_ok=True)
        size, bad = counted(rows, "points", scores.Score)
        sizes.append(size)
        np.testing.assert_allclose(scores[[f"{name}: Rows", f"{name}: Bad"]].T, [size, bad])
        risks = [rows.probability[within(rows.points, band)].mean() for band in scores.Score]
        np.testing.assert_allclose(scores[f"{name}: Expected bad rate"], risks, rtol=1e-5)
        assert summary.AUC[name] == pytest.approx(roc_auc_score(rows.bad, -rows.points))
        apart = ks_2samp(rows.points[rows.bad], rows.points[~rows.bad]).statistic
        assert summary.KS[name] == pytest.approx(apart)
    assert len(scores) == 10 and scores.PSI.sum() == pytest.approx(psi(*sizes))


def test_text_stays_text_and_the_split_is_told(project):
    book = openpyxl.load_workbook(project.folder / "pack.xlsx")
    cells = [cell for page in book for row in page.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value == FORMULA} == {"s"}
    assert any(f"applied from {START} on" in str(cell.value) for cell in cells)


def another_model():
    model = logitpath.load("reports/model.json")
    save(replace(model, coef=model.coef * 1.001), "reports/model.json")


def prepared_again(row, column, value):
    def change():
        frame = pd.read_csv("table.csv")
        frame.loc[frame.query(row).index[:5], column] = value
        frame.to_csv("edited.csv", index=False)
        params = yaml.safe_load(Path("params.yaml").read_text())
        params["prepare"]["data"] = "edited.csv"
        Path("params.yaml").write_text(yaml.safe_dump(params))
        prepare.main()

    return change


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (another_model, "not the project's last fit"),
        (lambda: shutil.rmtree("data/prepared"), "dvc pull"),
        (prepared_again("applied < '2024-01-09' and status == 'bad'", "status", "good"), "changed"),
        (prepared_again("applied > '2024-12' and status == 'bad'", "status", "good"), "changed"),
        (prepared_again("applied < '2024-03' and age > 50", "age", 30), "changed"),
        (prepared_again("applied > '2024-12' and age > 50", "age", 30), "changed"),
    ],
)
def test_rows_that_are_not_the_models_are_refused(project, tmp_path, capsys, change, words):
    with chdir(shutil.copytree(project.folder, tmp_path / "copy")):
        change()
        with pytest.raises(SystemExit) as stop:
            main(["export", "scorecard", "--out", "other.xlsx"])
    assert words in str(stop.value) + capsys.readouterr().err
    assert not (tmp_path / "copy/other.xlsx").exists()
