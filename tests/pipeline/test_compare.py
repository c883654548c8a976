import re
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import logitpath
from logitpath.cli import main
from logitpath.params.load import load_params
from logitpath.project.compare import compare
from logitpath.rows.prepared import Prepared
from logitpath.tracking.location import Location
from logitpath.wording import in_words
from tests.pipeline.driver import Project


@pytest.fixture(scope="module")
def leaky(tmp_path_factory):
    """One run with a column that leaks, and two without."""
    folder, random = tmp_path_factory.mktemp("leaky"), np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 2)), columns=["体重（kg）", "dose"])
    table["y"] = (table @ [1, 0.7] + random.logistic(size=400) > 0).astype(int)
    table["boat"] = np.where(table["y"] & (random.random(400) < 0.97), random.random(400), np.nan)
    table.to_csv(folder / "t.csv", index=False)
    project = Project.new(
        folder / "p", "prepare.test_size=0.25", data=folder / "t.csv", target="y", warm=True
    )
    project.call("logitpath sweep -j1 -S prepare.drop=[boat] -S train.C=1,0.01 -S train.penalty=l1")
    return project


def groups(project):
    with chdir(project.path):
        return compare(Location.here(), load_params()).groups


def test_a_leak_is_shown_and_not_recommended(leaky):
    (group,) = groups(leaky)
    runs = group["runs"]
    assert runs["cv_log_loss"].argmin() == 2 and list(runs["leak"]) == [False, False, True]
    assert '"boat"' in runs["warnings"][2] and "boat" not in runs["warnings"][0]
    assert group["best"]["name"].startswith("l1 C=1 drop=boat")
    assert set(group["paths"]["term"]) == {"体重（kg）", "dose"}


def test_the_page_of_a_chinese_table_is_in_chinese_down_to_the_warnings(leaky, capsys):
    with chdir(leaky.path):
        main(["compare"])
    page = (leaky.path / "reports/compare.html").read_text("utf-8")
    text = re.sub(r"<style.*?</style>|<[^>]*>", "|", page, flags=re.DOTALL)
    assert "疑似泄露" in text and "DeLong 配对检验" in text and "“boat”" in text
    assert re.findall(r"[a-z]{2,} [a-z]{2,} ", text) == ["logitpath use "] * text.count(" use ")
    assert "on the test rows" in capsys.readouterr().out


def test_delongs_test_agrees_with_the_definition(leaky):
    def placements(C, drop, penalty):
        settings = {"train.C": C, "train.penalty": penalty, "prepare.drop": drop}
        model = logitpath.fit(table, "y", settings | {"prepare.test_size": 0.25}).model
        score, is_case = model.predict_proba(tested)[:, 1], tested["y"] == 1
        return np.sign(score[is_case, None] - score[~is_case]) / 2 + 0.5

    table = pd.read_csv(leaky.path.parent / "t.csv")
    positions = Prepared.load(leaky.path / "data/prepared").test().collect(lambda r: r.position)
    tested = table.iloc[np.concatenate(positions)]

    gaps = placements(1, [], "l2") - placements(1, ["boat"], "l1")
    error = np.hypot(stats.sem(gaps.mean(axis=0)), stats.sem(gaps.mean(axis=1)))
    test = groups(leaky)[0]["paired"]["tests"][-1]
    assert test["value"] == pytest.approx(gaps.mean())
    assert test["p_value"] == pytest.approx(2 * stats.norm.sf(gaps.mean() / error), rel=1e-6)


def test_it_says_when_the_scores_or_the_data_are_gone(leaky, tmp_path):
    project = leaky.copy(tmp_path / "p")
    shutil.rmtree(project.path / ".dvc/cache")
    with (project.path / "data/raw/t.csv").open("a") as file:
        file.write("1,1,1,1\n")
    (group,) = groups(project)
    assert not group["paired"]["tests"] and "not at hand" in in_words(group["paired"]["note"])
    assert in_words(group["standing"][0]).startswith("Other data")
