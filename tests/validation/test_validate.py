import io
import json
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.metrics import roc_auc_score

import logitpath
from logitpath.cli import main
from logitpath.reading import sources

PLAIN = {"train.penalty": "none", "prepare.test_size": 0}


def table(rows, seed, shift=0.0):
    random = np.random.default_rng(seed)
    age, dose = random.normal(50 + shift, 10, rows).round(1), random.normal(size=rows).round(2)
    ward = random.choice(["east", "<b>west"], rows)
    sick = random.logistic(size=rows) < (age - 55) / 10 + dose + (ward == "east")
    return pl.DataFrame({"age": age, "dose": dose, "ward": ward, "y": np.where(sick, "yes", "no")})


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("models"), table(600, 0)
    logitpath.fit(frame, "y", PLAIN).save_model(folder / "full.json")
    logitpath.fit(frame["age", "y"], "y", PLAIN).save_model(folder / "small.json")
    return folder / "full.json", folder / "small.json"


@pytest.fixture
def new():
    days = [date(2024, 1, 1) + timedelta(days=at // 5) for at in range(900)]
    return table(900, 1, shift=8).with_columns(day=pl.Series(days))


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(frame, *models, options=("--no-track",), **named):
        frame.write_csv("new.csv")
        words = [word for model in models for word in ("--model", str(model))]
        words += [f"--{name.replace('_', '-')}={value}" for name, value in named.items()]
        main(["validate", "new.csv", *words, *options])
        return json.loads(Path("reports/validation.json").read_text("utf-8"))

    return run


def page():
    return Path("reports/validation.html").read_text("utf-8")


def written(name):
    return pl.read_csv(f"reports/validation_files/{name}.csv")


def test_labels_may_end_in_a_full_stop_in_either_file(validate, models, new):
    stop = pl.col("y") + "."
    logitpath.fit(table(600, 0).with_columns(stop), "y", PLAIN).save_model("stopped.json")
    expected = roc_auc_score(new["y"] == "yes", logitpath.load(models[0]).decision_function(new))
    for rows, model in (new.with_columns(stop), models[0]), (new, "stopped.json"):
        assert validate(rows, model)[0]["roc_auc"] == pytest.approx(expected)


def test_pima_is_judged_as_in_r(validate, shared_data):
    train = pl.read_csv(shared_data / "pima_train.csv")
    logitpath.fit(train, "type", PLAIN).save_model("all.json")
    logitpath.fit(train["glu", "type"], "type", PLAIN).save_model("glu.json")
    first, second = validate(pl.read_csv(shared_data / "pima_test.csv"), "glu.json", "all.json")
    expected = {"roc_auc": 0.865882, "roc_auc_low": 0.826355, "roc_auc_high": 0.905409}
    expected |= {"brier": 0.139311, "calibration_slope": 0.953382, "delong_z": 3.368159}
    expected |= {"calibration_intercept": -0.064608, "recalibration_intercept": -0.088174}
    expected |= {"nri": 0.749167, "nri_cases": 0.412844, "nri_others": 0.336323, "idi": 0.123837}
    assert {name: second[name] for name in expected} == pytest.approx(expected, abs=2e-6)
    assert second["hosmer_lemeshow_chi2"] == pytest.approx(6.2992, abs=1e-4)
    for name, error in (("nri", 0.107646), ("idi", 0.021736)):  # Hmisc's improveProb
        assert (second[f"{name}_high"] - second[name]) / 1.96 == pytest.approx(error, rel=0.005)
    assert (first["model"], first["delong_z"]) == ("glu.json", None)


def test_periods_subgroups_and_drift_do_not_depend_on_the_batches(
    validate, models, new, monkeypatch, capsys
):
    new = new.with_columns(ward=pl.Series(["Dr Rare's"] * 3 + [*new["ward"][3:]]))
    whole = validate(new, *models, time="day", subgroup="ward")
    periods, text = written("periods").filter(model="full"), page()
    assert list(periods["period"]) == [f"2024-0{month}" for month in range(1, 7)]
    with pytest.warns(UserWarning, match="unseen"):
        new = new.with_columns(z=logitpath.load(models[0]).decision_function(new))
    march = new.filter(pl.col("day").dt.month() == 3)
    assert periods["roc_auc"][2] == pytest.approx(roc_auc_score(march["y"] == "yes", march["z"]))
    line = sm.Logit((new["y"] == "yes").to_numpy(), sm.add_constant(new["z"].to_numpy())).fit(
        disp=0
    )
    assert [whole[0][f"recalibration_{n}"] for n in ("intercept", "slope")] == pytest.approx(
        line.params
    )
    assert list(written("subgroups")["level"]) == ["<b>west", "east"] * 2
    assert "<b>west" not in text and "&lt;b&gt;west" in text
    assert not any("Rare" in path.read_text("utf-8") for path in Path("reports").rglob("*.*"))
    benefit = written("decision_curve").filter(model="full").row(9, named=True)
    flagged = new.filter(pl.col("z") >= logit(benefit["threshold"]))["y"] == "yes"
    charged = flagged.sum() - (~flagged).sum() * np.exp(logit(benefit["threshold"]))
    assert benefit["net_benefit"] == pytest.approx(charged / 900) and 'id="decision_curve"' in text
    assert whole[0]["psi/age"] > 0.25 and whole[0]["psi/dose"] < 0.1

    capsys.readouterr()
    main(["predict", "new.csv", "--model", str(models[0]), "--drift", "--out", "scored.csv"])
    assert f"{whole[0]['psi/age']:.4f}  large     age" in capsys.readouterr().err
    cutter, read, sizes = sources.Sources, sources.Source.read, []
    monkeypatch.setattr(sources, "Sources", lambda options: cutter(options, piece_bytes=2000))
    monkeypatch.setattr(sources.Source, "read", lambda piece: sizes.append(1) or read(piece))
    assert validate(new, *models, time="day", subgroup="ward") == [pytest.approx(m) for m in whole]
    assert len(sizes) > 5 and list(written("periods")["rows"][:6]) == list(periods["rows"])


def test_without_labels_a_pipe_shows_drift_alone_in_either_language(
    models, new, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(new.drop("y").write_csv().encode()))
    )
    main(
        [
            "validate",
            "-",
            f"--model={models[0]}",
            "--time=day",
            "--period=week",
            "--language=zh",
            "--no-track",
        ]
    )
    (found,) = json.loads(Path("reports/validation.json").read_text())
    assert "roc_auc" not in found and found["score_psi"] > 0.1 and "数据漂移监测" in page()
    assert list(written("periods")["period"][:2]) == ["2024-01-01", "2024-01-08"]


def test_what_a_few_rows_show_by_chance_is_not_called_drift(validate, models, new):
    validate(table(60, 3).with_columns(pl.col("dose") + 1.5), models[0])
    index = {row["column"]: (row["psi"], row["shift"]) for row in written("drift").to_dicts()}
    assert index["age"][0] > 0.1 and (index["age"][1], index["dose"][1]) == ("chance", "large")
    assert "The spread of dose has moved" in page()
    validate(new, models[0], time="day", period="week")
    steady = written("period_drift").filter(column="dose")
    assert (steady["psi"] > 0.25).mean() > 0.3 and (steady["shift"] == "large").mean() < 0.1


def test_the_training_rows_have_no_drift_and_are_recognised(validate, models):
    (found,) = validate(table(600, 0), models[0])
    assert found["score_psi"] < 1e-9 and "this is no validation" in page()


def test_two_models_are_compared_as_in_r_and_copies_within_groups_add_no_certainty(
    validate, models, new
):
    new = new.with_row_index("person")
    once = validate(new, *models)[1]
    # From R: pROC's ci.auc and roc.test, rms' val.prob and Hmisc's improveProb.
    in_r = {"roc_auc_low": 0.691972, "roc_auc_high": 0.760154, "delong_z": -5.975264}
    in_r |= {"brier": 0.200901, "calibration_intercept": -0.140779, "calibration_slope": 1.035887}
    in_r |= {"nri_cases": -0.423550, "nri_others": -0.341390, "idi": -0.159524}
    assert {name: once[name] for name in in_r} == pytest.approx(in_r, abs=2e-6)
    for name, error in (("nri", 0.064119), ("idi", 0.013336)):
        assert (once[f"{name}_high"] - once[name]) / 1.96 == pytest.approx(error, rel=0.005)
    thrice = validate(pl.concat([new] * 3), *models, group="person")[1]
    for name in ("roc_auc_difference_low", "idi_low", "nri_high", "observed_to_expected_low"):
        assert thrice[name] == pytest.approx(once[name], rel=0.005)
    assert "delong_z" not in thrice and "DeLong’s paired" not in page()


def test_the_rows_of_a_few_groups_are_still_shown_by_subgroup_and_period(validate, models, new):
    validate(new, models[0], group="ward", subgroup="ward", time="day")
    assert written("subgroups")["labelled_rows"].sum() == 900
    assert written("periods")["roc_auc"].is_between(0.6, 1).sum() == 6


def test_trials_are_judged_as_the_rows_that_they_count(validate):
    def counted(frame):
        return frame.group_by("ward", dose=pl.col("dose").round()).agg(
            n=pl.len(), y=(pl.col("y") == "yes").sum()
        )

    result = logitpath.fit(counted(table(2000, 0)), "y", {"prepare.trials": "n"} | PLAIN)
    result.save_model("model.json")
    rows = table(500, 1).with_columns(pl.col("dose").round())
    (found,) = validate(counted(rows), "model.json")
    expected = roc_auc_score(rows["y"] == "yes", result.model.decision_function(rows))
    assert (found["labelled_rows"], found["roc_auc"]) == (500, pytest.approx(expected))


@pytest.mark.parametrize("ordered", [False, True])
def test_more_classes(validate, new, ordered):
    def graded(frame):
        return frame.with_columns(y=(pl.col("y") == "yes") * 1 + (pl.int_range(pl.len()) % 3 == 0))

    result = logitpath.fit(graded(table(300, 0)), "y", {"train.ordered": ordered, "train.C": 1})
    result.save_model("a.json")
    result.save_model("b.json")
    first, second = validate(new := graded(new), "a.json", "b.json", time="day", subgroup="ward")
    expected = roc_auc_score(new["y"], result.model.predict_proba(new), multi_class="ovr")
    assert (first["roc_auc"], second["roc_auc_difference"]) == (pytest.approx(expected), 0)


def test_a_model_of_format_1(validate):
    path = Path(__file__).parents[1] / "model/version_1/two_classes.json"
    model, random = logitpath.load(path), np.random.default_rng(0)
    rows = {c.name: random.choice(c.levels, 80) for c in (model.target, *model.categories)}
    rows |= {
        c.name: ["2020-01-01"] * 80 if c.date_format else random.integers(50, size=80)
        for c in model.numbers
    }
    (found,) = validate(pl.DataFrame(rows), path)
    assert 0 < found["roc_auc"] < 1 and "score_psi" not in found and "drift is unknown" in page()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f.with_columns(pl.col("y").replace("yes", "1")), {}, 'holds "1", but training'),
        (lambda f: f.head(5), {}, "too few to validate"),
        (lambda f: f.head(0), {}, "too few to validate"),
        (lambda f: f.drop("age"), {}, 'needs the column "age"'),
        (lambda f: f, {"target": "outcome"}, '"outcome"'),
        (lambda f: f, {"subgroup": "age"}, "at most 50"),
        (lambda f: f, {"time": "days"}, 'no column "days"'),
        (lambda f: f, {"time": "ward"}, "--subgroup instead"),
        (lambda f: f.with_columns(day=pl.lit("01/02/2024")), {"time": "day"}, "--date-format"),
        (lambda f: f, {"out": "new.csv"}, "must end in .html"),
    ],
)
def test_what_cannot_be_judged_is_refused(validate, models, new, change, options, message, capsys):
    with pytest.raises(SystemExit) as stopped:
        validate(change(new), models[0], **options)
    assert message in capsys.readouterr().err + str(stopped.value) and not Path("reports").exists()


def test_the_scores_never_overwrite_the_model(validate, models, new):
    before = models[0].read_bytes()
    with pytest.raises(SystemExit):
        validate(new, models[0], out=models[0].with_suffix(".html"))
    assert models[0].read_bytes() == before


def test_it_is_logged_once_and_not_as_a_fit_and_the_users_own_files_are_left_alone(
    validate, models, new
):
    from logitpath.tracking.location import Location
    from logitpath.tracking.runs import read_runs
    from logitpath.tracking.store import connect, find_experiment

    own = Path("reports/validation_files/patients.csv")
    own.parent.mkdir(parents=True)
    own.write_text("name\nAda\n")
    validate(new, *models, time="day", subgroup="ward")
    for _ in range(2):
        (found,) = validate(new.drop("day"), models[0], options=())
    assert read_runs(Location.here(), "logitpath") == []
    with connect(Location.here()) as client:
        (run,) = client.search_runs([find_experiment(client, "logitpath").experiment_id])
        files = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert (run.info.status, run.data.metrics["roc_auc"]) == ("FINISHED", found["roc_auc"])
    assert {"validation.html", "validation.json", "drift.csv", "roc.svg"} <= files
    # Nothing is left of the first validation's periods, subgroups and comparison.
    beside = {path.name for path in own.parent.iterdir()}
    assert beside - files == {"patients.csv"} and own.read_text() == "name\nAda\n"
