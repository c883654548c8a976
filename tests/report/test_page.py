import html
import json
import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from logitpath.report.page import draw_figures, report_page
from logitpath.report.paper import fit
from logitpath.report.results import Results
from stages import plot

ALWAYS = {
    *("roc", "precision_recall", "calibration", "sigmoid", "confusion"),
    *("decision_curve", "gains", "coefficients"),
}


def page(project):
    return (project / "reports/report.html").read_text(encoding="utf-8")


def words(project):
    """The page's text, without its figures."""
    prose = re.sub(r"<svg.*?</svg>|<style.*?</style>", "", page(project), flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]+>", "", prose.replace("<td", " <td"))).split())


def drawn(project):
    return {path.stem for path in (project / "reports/plot").glob("*.svg")}


def labels(project, figure):
    tree = ElementTree.parse(project / f"reports/plot/{figure}.svg")
    return [element.text for element in tree.iterfind(".//{*}text")]


def outputs(project):
    paths = [project / "reports/report.html", *(project / "reports/plot").iterdir()]
    return {path.name: path.read_bytes() for path in paths}


def test_the_example_has_its_figures_and_the_scores_that_evaluate_logged(example):
    assert drawn(example) == ALWAYS | {"boundary", "odds_ratios"}
    metrics = json.loads((example / "reports/metrics.json").read_text())
    assert labels(example, "roc")[1].startswith("AUC ")
    assert float(labels(example, "roc")[1][4:]) == pytest.approx(metrics["test_roc_auc"], abs=5e-4)
    assert f"Log loss {metrics['test_log_loss']:.3f} 95%" in words(example)
    assert "diagnosis is malignant rather than benign, as it is in 37% of" in words(example)
    assert "Decision boundary (a projection)" in labels(example, "boundary")


@pytest.mark.parametrize("name", ["example", "awkward", "empty_model"])
def test_a_page_is_small_self_contained_and_names_no_folder(name, request):
    project = request.getfixturevalue(name)
    content = page(project)
    assert len(content.encode()) < 600_000
    assert "<script" not in content
    assert str(project.parent) not in content and str(Path.cwd()) + "/" not in content
    ids = re.findall(r' id="([^"]+)"', content)
    assert len(set(ids)) == len(ids)
    targets = {
        *re.findall(r'(?:href|src)="([^"]+)"', content),
        *re.findall(r"url\((.+?)\)", content),
    }
    assert targets <= {"data:,", *(f"#{name}" for name in ids)}
    assert not re.search(r"\b(nan|inf|None)\b", words(project))
    for figure in drawn(project):
        assert labels(project, figure)


def test_names_appear_as_typed(awkward, awkward_names):
    assert drawn(awkward) == ALWAYS | {"boundary", "cv_curve", "path"}
    assert "Predicting <i>kind</i>" in words(awkward) and "site = <b>north" in words(awkward)
    for name in awkward_names:
        assert name in words(awkward)
    assert set(awkward_names[1:4]) <= set(labels(awkward, "coefficients"))
    assert "C (larger is a weaker penalty)" in labels(awkward, "cv_curve")


def test_a_model_that_kept_no_term_says_so(empty_model):
    assert drawn(empty_model) == ALWAYS
    assert "kept none of its 30 terms" in words(empty_model)
    assert "cannot tell the classes apart" in words(empty_model)


def test_a_cold_process_with_its_own_matplotlibrc_writes_the_same_bytes(awkward):
    """Matplotlib's own font lacks the names' Chinese, and would warn if it were asked for it."""
    first = outputs(awkward)
    with chdir(awkward):
        plot.main()
    assert outputs(awkward) == first
    (awkward / "matplotlibrc").write_text("text.usetex: True\nfigure.facecolor: red\nfont.size: 30")
    environment = os.environ | {"PYTHONPATH": str(Path(plot.__file__).parents[1])}
    command = [sys.executable, "-W", "error::UserWarning", "-m", "stages.plot"]
    done = subprocess.run(command, cwd=awkward, env=environment, capture_output=True, check=True)
    assert outputs(awkward) == first
    assert b"font" not in done.stderr.replace(b"font cache", b"")


def two_columns(rows):
    rng = np.random.default_rng(1)
    dose, smoker = rng.normal(500, 100, rows).round(2), rng.random(rows) < 0.05
    ill = rng.logistic(size=rows) < (dose - 500) / 100 - 2 * smoker
    return {"dose": dose.tolist(), "smoker": (smoker * 1).tolist(), "ill": (ill * 1).tolist()}


def test_effects_are_told_in_round_steps_and_the_page_does_not_grow_with_the_rows(run):
    small, large = (run(two_columns(rows), "ill") for rows in (5_000, 50_000))
    assert len(page(large)) < 1.25 * len(page(small))
    assert {"dose, per 100", "smoker = 1"} <= set(labels(large, "odds_ratios"))
    told = re.search(r"Higher dose raises the odds: ×([\d.]+) for each rise of 100", words(large))
    assert float(told[1]) == pytest.approx(np.e, rel=0.04)
    assert "smoker = 1, rather than 0, lowers the odds" in words(large)
    assert "Decision boundary" in labels(large, "boundary")


def test_a_curve_and_a_pair_are_drawn_and_told_of_whole(run):
    columns = two_columns(2000)
    far = (np.array(columns["dose"]) - 500) / 100
    columns["ill"] = (1 * (np.random.default_rng(0).logistic(size=2000) < far**2 - 1)).tolist()
    scale = {"terms": {"dose": {"shape": "spline", "knots": 3}}, "pairs": [["dose", "smoker"]]}
    prepare = {"columns": {"dose": {"label": "Dose (mg)"}}}
    project = run(columns, "ill", prepare=prepare, scale=scale, train={"penalty": "none"})
    assert {"Dose (mg) × smoker", "smoker = 0", "smoker = 1"} <= set(labels(project, "effect_2"))
    told = words(project)
    assert "The odds both rise and fall with Dose (mg)" in told
    assert "Dose (mg) entered as a restricted cubic spline with knots at" in told
    assert "dose'" not in told.partition("What each column does")[0]


def test_noise_is_not_passed_off_as_a_finding(run):
    columns = two_columns(200) | {"ill": [0, 1] * 100}
    told = words(run(columns, "ill", train={"penalty": "none"}))
    assert "do not show that it beats guessing" in told and "this could be chance" in told


def test_an_unpenalised_report_prints_the_numbers_of_statsmodels(chinese):
    rows = pd.read_csv(chinese / "table.csv").set_axis(["age", "stage", "y"], axis=1)
    found, told = smf.logit("y ~ age + stage", rows).fit(disp=0), words(chinese)
    slope, error, (low, high) = found.params.age, found.bse.age, found.conf_int().loc["age"]
    printed = re.search(r"年龄 (\S+) (\S+) (\S+) < 0.001 \+1 (\S+) \((\S+)～(\S+)\)", told)
    expected = [slope, error, (slope / error) ** 2, *np.exp([slope, low, high])]
    assert [*map(float, printed.groups())] == pytest.approx(expected, rel=0.005)
    assert f"AIC {found.aic:.3f}".rstrip("0") in told


def test_a_table_of_bands_that_is_cut_short_still_adds_up_whole_columns(run, monkeypatch):
    columns = two_columns(1000)
    columns["dose"][:100] = [None] * 100
    results = Results.load(run(columns, "ill", scale={"shape": "bins"}, train={"gaps": "complete"}))
    whole = fit.bands(results).lines
    monkeypatch.setattr(fit, "MOST_BANDS", 3)
    assert len(whole) > 4 and fit.bands(results).lines == whole[:3]
    assert "bands.csv" in fit.bands(results).notes[-1]


def test_an_unpenalised_report_has_the_published_numbers(run, shared_data):
    settings = {"prepare": {"categorical": ["rank"], "test_size": 0}, "train": {"penalty": "none"}}
    told = words(run(shared_data / "admissions.csv", "admit", **settings))
    # UCLA's example: coefficient, standard error, odds ratio, its Wald interval and p.
    assert "gpa 0.8040 0.3318 5.87 0.015 +1 2.23 (1.17–4.28)" in told
    assert "rank = 3, rather than 1, lowers the odds: ×0.262" in told
    assert "AIC 470.517" in told


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"prepare": {"time": "when", "test_size": 0}}, "always testing on later rows"),
        ({"prepare": {"group": "ward"}, "train": {"penalty": "none"}}, "cluster-robust standard"),
        ({"prepare": {"weight": "share"}, "train": {"penalty": "firth"}}, "weighted by share"),
        ({"prepare": {"features": ["when"]}}, "Later when raises the odds"),
        (
            {"prepare": {"features": ["dose", "twice"]}, "train": {"penalty": "none"}},
            "twice aliased",
        ),
        ({"train": {"penalty": "elasticnet", "l1_ratio": "auto"}}, "The L1 share was chosen"),
        ({"train": {"C": "auto", "select": "1se"}}, "strongest penalty within one standard error"),
        ({"train": {"unpenalized": ["dose"]}}, "and also dose, were not penalised"),
        ({"prepare": {"features": ["gappy"]}, "train": {"penalty": "none"}}, "left out 5 training"),
        ({"prepare": {"features": ["dose", "gappy"]}, "train": {"gaps": "impute"}}, "chained"),
        ({"train": {"penalty": "none", "choose": "backward"}}, "backward elimination on AIC"),
        ({"train": {"penalty": "firth"}}, "profile-likelihood intervals"),
        (
            {"prepare": {"features": ["dose", "share"]}, "scale": {"pairs": [["dose", "share"]]}},
            "scale.pairs [[dose, share]]",
        ),
        ({"evaluate": {"threshold": "4:1"}}, "classified at a probability of 0.2, set by costs"),
    ],
)
def test_the_words_follow_the_settings(run, settings, told):
    columns, rng = two_columns(200), np.random.default_rng(2)
    days = rng.integers(300, size=200) + 100 * np.array(columns["ill"])
    columns["when"] = (np.datetime64("2020-01-01") + days).astype(str).tolist()
    columns["ward"] = [f"w{ward}" for ward in rng.integers(25, size=200)]
    columns["share"] = rng.uniform(0.5, 2, 200).round(2).tolist()
    columns["twice"] = [2 * dose for dose in columns["dose"]]
    columns["gappy"] = [None] * 5 + rng.normal(size=195).round(2).tolist()
    prepare = {"features": ["dose"], "test_size": 0, **settings.get("prepare", {})}
    said = words(run(columns, "ill", **settings | {"prepare": prepare}))
    assert told in said and not re.search(r"\b(nan|inf|None)\b", said)


def test_test_rows_of_one_class_leave_out_the_curves_that_need_both(run):
    columns = two_columns(100) | {"day": list(range(100))}
    columns["ill"][75:] = [0] * 25
    project = run(columns, "ill", prepare={"time": "day"})
    assert "roc" not in drawn(project) and "confusion" in drawn(project)
    assert "do not hold enough of each class" in words(project)


def test_only_the_commonest_of_many_classes_are_drawn(run):
    kinds = [f"k{kind:02}" for kind in range(14) for _ in range(15 + kind)]
    project = run(two_columns(len(kinds)) | {"ill": kinds}, "ill")
    assert {name for name in labels(project, "roc") if name[0] == "k"} == set(kinds[66:])
    assert "Figures show the 10 commonest classes" in words(project)


def test_past_fifty_coefficients_every_intercept_is_still_listed(awkward):
    assert words(awkward).count("(intercept)") == 10
    assert "Left out here: 10 coefficients, zero or smaller" in words(awkward)


def test_with_rare_events_the_axes_fit_and_accuracy_is_not_headlined(rare):
    def largest_share(figure, marks):
        return max(float(mark[:-1]) for mark in labels(rare, figure)[marks] if mark.endswith("%"))

    assert "Accuracy" not in words(rare).partition("What is predicted")[0]
    assert largest_share("decision_curve", slice(None)) <= 10
    assert largest_share("precision_recall", slice(-4, None)) <= 10
    assert "Threshold 50%" in labels(rare, "roc")
    assert "Threshold 50%" not in labels(rare, "precision_recall")


def test_the_methods_name_the_intervals_that_were_used(example, rare, run):
    assert "its variance scaled towards DeLong’s, for the AUC" in words(example)
    assert "Wilson’s for average precision, accuracy, precision, recall" in words(example)
    assert "widened" in words(rare) and "widened" not in words(example)
    perfect = words(run({"x": [0.5, 1.5, 7.5, 8.5] * 20, "y": [0, 0, 1, 1] * 20}, "y"))
    assert "Newcombe’s score interval for the AUC" in perfect
    assert "DeLong" not in perfect and "bootstrap" not in perfect


def test_the_class_table_counts_the_rows_scored_and_says_what_is_never_predicted(run):
    columns = two_columns(210)
    columns["ill"] = ["high" if dose > 500 else "low" for dose in columns["dose"][:200]]
    columns["ill"] += ["odd"] * 10
    told = words(run(columns, "ill", prepare={"test_size": 0.2}))
    assert "Never predicted for any of these rows: odd." in told
    assert "odd never predicted 2 " in told


def test_an_empty_model_has_no_calibration_slope_out_of_fold_either(run):
    settings = {"prepare": {"test_size": 0}, "train": {"penalty": "l1", "C": 1e-4}}
    project = run(two_columns(203), "ill", **settings)
    assert "below 1 is overconfident – –" in words(project) and "test_ " not in words(project)
    assert not any("Slope" in label for label in labels(project, "calibration"))


def test_chinese_names_give_a_report_with_no_english_in_it(chinese):
    assert '<html lang="zh-Hans">' in page(chinese)
    assert "受试者工作特征" in words(chinese) and "决策曲线" in labels(chinese, "decision_curve")
    prose = words(chinese).partition("prepare.data")[0]
    prose += " ".join(label for figure in drawn(chinese) for label in labels(chinese, figure))
    terms = {"logistic", "logit", "logitpath", "table", "csv", "df"}
    terms |= {"export", "tables", "out", "paper", "docx", "xlsx"}
    assert set(re.findall(r"(?<![A-Za-z])[a-z]{2,}", prose)) <= terms


@pytest.mark.parametrize(
    ("name", "language", "told"), [("chinese", "en", "Methods"), ("awkward", "zh", "统计学方法")]
)
def test_a_report_is_made_from_records_alone_in_the_language_asked(
    name, language, told, request, tmp_path
):
    records = Results.load(request.getfixturevalue(name)).records
    for record in records:
        record.folder = tmp_path / "nowhere"
    with chdir(tmp_path):
        results = Results(*records, language)
        content = report_page(results, draw_figures(results))
    assert f"<h2>{told}</h2>" in content and "<script" not in content and "<u>" not in content
