"""The tables of effects say what the model itself gives for such rows."""

import numpy as np
import pandas as pd
import pytest

import logitpath


@pytest.fixture(scope="module")
def frame():
    random, n = np.random.default_rng(0), 4000
    frame = pd.DataFrame({"x": random.normal(50, 10, n).round(1), "calls": random.poisson(1.5, n)})
    frame["plan"], frame["month"] = random.choice(list("abcd"), n), random.integers(1, 4, n)
    slope = frame.plan.map({"a": 1, "b": -1, "c": 1, "d": -1}) - 3 * (frame.calls >= 4)
    score = (frame.x - 50) / 10 * (1 + slope) + frame.plan.isin(["c", "d"]) + frame.calls / 2 - 1
    return frame.assign(y=score + random.logistic(size=n) > 0)


@pytest.fixture(scope="module")
def paired(frame):
    """Its training rows have two months, which make one fold."""
    pairs = [["x", "calls"], ["x", "plan"]]
    by_time = {"prepare.time": "month", "prepare.test_from": 3}
    return logitpath.fit(frame, "y", {"scale.shape": "bins", "scale.pairs": pairs} | by_time)


def test_a_banded_column_in_a_learnt_pair_has_odds_ratios_at_the_values_named(frame, paired):
    ratios = paired.table("odds_ratios")
    assert set(ratios.level[ratios.term == "plan"]) == set("abcd")
    assert float(ratios.reference[ratios.term == "x"].iloc[0]) == pytest.approx(50, abs=1)
    for row in ratios.itertuples():
        held = {"x": 0, "calls": 0, "plan": "a"}
        held |= dict(each.split(" = ") for each in row.given.split("; "))
        rows = [held | {row.column: value} for value in (row.reference, row.level)]
        before, after = paired.model.decision_function(rows)
        assert np.log(row.odds_ratio) == pytest.approx(after - before)


def test_a_learnt_pair_is_drawn_where_it_acts_and_a_count_at_whole_values(frame, paired):
    lines = paired.table("effects").query("term == 'x:calls'").groupby("by_level").log_odds
    rise = lines.last() - lines.first()
    assert rise.iloc[0] > 0 > rise.iloc[-1]
    smooth = logitpath.fit(frame, "y", {"scale.shape": "smooth", "prepare.folds": 2})
    assert smooth.table("effects").query("term == 'calls'").x.tolist() == list(range(6))


def test_one_fold_gives_no_intervals(paired, tmp_path):
    assert paired.table("effects")[["low", "high"]].isna().all(axis=None)
    paired.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "into 1 fold," in page and "two standard errors" not in page


def test_a_pair_is_drawn_for_each_stated_band_under_the_band_s_own_name(frame, tmp_path):
    settings = {"scale.terms.calls.cuts": [4], "scale.pairs": [["x", "calls"]]}
    logitpath.fit(frame, "y", settings).save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ">calls≥4</text>" in page and "calls = calls" not in page
