"""Bins at given cuts, trends, and learnt shapes, against the truth that made the rows."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.special import expit, softmax, xlogy

import logitpath
from logitpath.errors import UserError
from logitpath.terms.shaping.merging import CUT_PRICES, WIDTH_PRICE, merged_ranges

QUICK = {"prepare.test_size": 0, "prepare.folds": 2}
PLAIN = QUICK | {"train.penalty": "none"}
SMOOTH, BINS = (QUICK | {"scale.shape": shape} for shape in ("smooth", "bins"))
SLOPES = {"p": -1, "q": -1, "r": 0, "s": 0, "t": 1, "u": 1}


def drawn(n, seed=0):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(n, 3)), columns=["bent", "straight", "idle"])
    rows["count"], rows["kind"] = random.integers(0, 12, n), random.choice(list(SLOPES), n)
    truth = 1 - rows.bent**2 + rows.straight + 2 * (rows["count"] == 7) + rows.kind.map(SLOPES)
    return rows.assign(y=1 * (random.random(n) < expit(truth))), truth


@pytest.fixture(scope="module")
def rows():
    return drawn(3000)[0]


def effect(model, rows, name, values):
    return model.explain(rows.iloc[[0] * len(values)].assign(**{name: values}))[name].to_numpy()


@pytest.mark.parametrize(("seed", "usual"), [(2, [0.995, 0.005]), (8, [0.9, 0, 0.1])])
def test_a_class_that_crowds_into_a_few_rows_is_fitted_as_well_as_by_the_truth(seed, usual):
    random, n = np.random.default_rng(seed), 10_000
    rows = pd.DataFrame({"calls": random.poisson(1.5, n), "idle": random.normal(size=n).round(2)})
    truth = np.where(rows[["calls"]] >= 4, [0.5, 0.5, 0][: len(usual)], usual)
    y = (random.random((n, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    found = logitpath.fit(rows.assign(y=y), "y", SMOOTH).model.predict_proba(rows)
    assert (xlogy(truth, truth) - xlogy(truth, found)).sum() < 15


def test_bins_at_given_cuts_equal_statsmodels(rows):
    result = logitpath.fit(rows[["bent", "y"]], "y", PLAIN | {"scale.terms.bent.cuts": [-1, 0.5]})
    bands = rows.assign(band=np.searchsorted([-1, 0.5], rows.bent, side="right"))
    expected = smf.logit("y ~ C(band)", bands).fit(disp=0)
    assert result.coefficients.term.tolist() == ["(intercept)", "-1≤bent<0.5", "bent≥0.5"]
    assert_allclose(result.coefficients.coefficient, expected.params, rtol=1e-6)
    assert_allclose(result.coefficients.std_error, expected.bse, rtol=1e-5)


def test_a_step_against_the_trend_is_held_at_zero_and_not_tested(rows):
    terms = {"bent": {"cuts": [-1, 0.5], "trend": "up"}, "straight": {"trend": "down"}}
    result = logitpath.fit(rows[["bent", "straight", "y"]], "y", PLAIN | {"scale.terms": terms})
    table, merged = result.coefficients, smf.logit("y ~ I(bent >= -1)", rows).fit(disp=0)
    assert_allclose(table.coefficient, [*merged.params, 0, 0], rtol=1e-6)
    assert_allclose(table.std_error, [*merged.bse, np.nan, np.nan], rtol=1e-5)
    assert any("held at 0" in finding for finding in result.findings)


@pytest.mark.parametrize("shape", [{"shape": "smooth"}, {"shape": "bins"}, {"cuts": [-1, 0, 1]}])
def test_a_trend_holds_in_the_fitted_model(rows, shape):
    trends = {"bent": "down", "straight": "auto", "idle": "up"}
    terms = {name: shape | {"trend": trend} for name, trend in trends.items()}
    model = logitpath.fit(rows[:900], "y", QUICK | {"scale.terms": terms}).model
    grid = np.linspace(-5, 5, 200)
    falling, rising = (np.diff(effect(model, rows, name, grid)) for name in ("bent", "straight"))
    assert falling.max() < 1e-12 and falling.sum() < -0.3
    assert rising.min() > -1e-12 and rising.sum() > 1


def test_curves_find_a_bend_a_line_and_a_spike(rows, tmp_path):
    logitpath.fit(rows, "y", SMOOTH).save_model(tmp_path / "model.json")
    model, grid = logitpath.load(tmp_path / "model.json"), np.linspace(-1.5, 1.5, 13)
    assert np.std(effect(model, rows, "bent", grid) + grid**2) < 0.15
    assert np.std(effect(model, rows, "straight", grid) - grid) < 0.1
    assert np.std(effect(model, rows, "idle", grid)) < 0.08
    before, spike, after = effect(model, rows, "count", [6, 7, 8])
    assert spike - max(before, after) > 1.2
    with pytest.warns(UserWarning, match="far outside"):
        assert np.ptp(effect(model, rows, "straight", [10, 1e300])) == 0
    for term in (term for term in model.terms if term.learnt):
        values = rows[term.label]
        for knot in term.grid(term.label).knots:
            assert (values == knot).sum() not in range(1, 5)
            assert min((values <= knot).sum(), (values >= knot).sum()) >= 5


def test_learnt_bands_are_round_large_and_tabled(rows):
    lot = np.random.default_rng(1).random(len(rows))
    coded = np.select(
        [lot < 0.04 * rows.y, lot > 0.97, lot > 0.95], [-9, -8, np.nan], rows.straight
    )
    frame, codes = rows.assign(straight=coded), {"prepare.columns.straight.missing": [-9, -8]}
    result = logitpath.fit(frame, "y", BINS | codes)
    table = result.table("bands").set_index("band")
    gaps = ["straight=(missing)", "straight=-9", "straight=-8"]
    assert table.share.drop(gaps).min() >= 0.05
    assert table.rows[gaps[1]] == table.events[gaps[1]] == (coded == -9).sum()
    assert table.event_rate[table.column == "straight"].drop(gaps).is_monotonic_increasing
    assert not table.event_rate[table.column == "bent"].is_monotonic_increasing

    grids = {term.label: term.grid(term.label) for term in result.model.terms}
    assert all(cut == round(cut, 2) for cut in grids["straight"].cuts)
    assert all(len({SLOPES[level] for level in group}) == 1 for group in grids["kind"].groups)
    assert len(grids["kind"].groups) < len(SLOPES)
    shares = pd.crosstab(
        np.searchsorted(grids["bent"].cuts, rows.bent, "right"), rows.y, normalize=1
    )
    evidence, own = np.log(shares[1] / shares[0]), table[table.column == "bent"]
    assert_allclose(own.weight_of_evidence, evidence)
    assert_allclose(own.information_value.sum(), evidence @ (shares[1] - shares[0]))
    blank, all_events, other = effect(result.model, rows, "straight", [np.nan, -9, -8])
    assert all_events > max(blank, other) + 1


def test_the_table_of_bands_is_that_of_the_fitted_model(rows):
    graded = rows[:900].assign(y=np.digitize(rows.straight + rows.idle, [-1, 1])[:900])
    frame = graded[["bent", "straight", "y"]].assign(bent=graded.bent.where(graded["count"] > 0))
    result = logitpath.fit(frame, "y", BINS | {"train.ordered": True, "train.gaps": "complete"})
    table = result.table("bands")
    table = table[table["class"] == "0"]
    assert table.band.tolist() == [name for t in result.model.terms for name in t.of.names()]
    assert table.rows.sum() == 2 * frame.bent.count()


def test_grouping_many_idle_levels_gives_them_no_effect(rows):
    places = np.char.add("p", np.random.default_rng(5).integers(0, 200, 3000).astype(str))
    frame = rows[["straight", "y"]].assign(place=places)
    moves = logitpath.fit(frame, "y", BINS).model.explain(frame)
    assert np.std(moves.get("place", 0)) < 0.1


def test_pairs_are_found_where_they_are_and_only_there(rows):
    auto = SMOOTH | {"scale.pairs": "auto"}
    assert all(len(term.columns) == 1 for term in logitpath.fit(rows, "y", auto).model.terms)

    # A chequerboard, which neither a product of lines nor a coarse table can follow.
    random = np.random.default_rng(2)
    board = pd.DataFrame(random.uniform(-4, 4, (4000, 3)), columns=list("abc"))
    truth = 2.5 * np.sin(2 * board.a) * np.sin(2 * board.b)
    board["y"] = 1 * (random.random(4000) < expit(truth))
    model = logitpath.fit(board, "y", auto).model
    assert [term.label for term in model.terms if len(term.columns) == 2] == ["a:b"]
    assert np.corrcoef(model.decision_function(board), truth)[0, 1] > 0.85

    clash = logitpath.fit(board[:1500].assign(**{"a:b": board.c**3}), "y", auto).model
    assert [term.columns for term in clash.terms if term.label == "a:b"] == [["a:b"]]


@pytest.mark.parametrize("settings", [SMOOTH | {"scale.pairs": "auto"}, BINS])
def test_noise_scores_as_noise(settings):
    random = np.random.default_rng(3)
    noise = pd.DataFrame(random.normal(size=(400, 12))).add_prefix("x")
    noise = noise.assign(
        kind=random.choice(list("abcdefghijklmno"), 400), y=random.integers(0, 2, 400)
    )
    auc = logitpath.fit(noise, "y", settings).table("scores").set_index("score").loc["roc_auc"]
    assert auc.ci_low < 0.5 < auc.ci_high


@pytest.mark.parametrize("settings", [SMOOTH, BINS])
def test_counts_give_the_shapes_of_repeated_rows(rows, settings):
    some = rows[:500].assign(n=np.arange(500) % 3 + 1)
    weighted = {"prepare.weight": "n", "prepare.weight_kind": "counts"}
    counted = logitpath.fit(some, "y", settings | weighted).model
    repeated = logitpath.fit(some.loc[some.index.repeat(some.n)].drop(columns="n"), "y", settings)
    assert_allclose(counted.predict_proba(rows), repeated.model.predict_proba(rows), atol=1e-5)


def test_rows_of_one_group_do_not_pass_for_more_evidence(rows):
    people = rows[:200].assign(person=np.arange(200))
    visits = people.loc[people.index.repeat(10)]
    model = logitpath.fit(visits, "y", SMOOTH | {"prepare.group": "person"}).model
    once = logitpath.fit(people.drop(columns="person"), "y", SMOOTH).model
    assert np.abs(model.predict_proba(people) - once.predict_proba(people)).mean() < 0.03


def test_a_sample_of_a_large_table_finds_the_same_curve(rows, monkeypatch):
    monkeypatch.setattr("logitpath.terms.shaping.sample.MOST_ROWS", 1200)
    model, grid = logitpath.fit(rows, "y", SMOOTH).model, np.linspace(-1.5, 1.5, 13)
    assert np.std(effect(model, rows, "bent", grid) + grid**2) < 0.2
    assert_allclose(model.predict_proba(rows)[:, 1].mean(), rows.y.mean(), atol=1e-6)


def test_a_curve_is_learnt_beside_an_offset(rows):
    shifted = rows.assign(known=1 - rows.bent**2)
    model = logitpath.fit(shifted, "y", SMOOTH | {"prepare.offset": "known"}).model
    assert np.std(effect(model, shifted, "bent", np.linspace(-1.5, 1.5, 13))) < 0.1


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("settings", [SMOOTH | {"scale.pairs": "auto"}, BINS])
def test_several_classes_come_close_to_their_true_probabilities(ordered, settings):
    frame, truth = drawn(2000)
    if ordered:
        shares = -np.diff(expit(truth.to_numpy()[:, None] - [-np.inf, -1, 1, np.inf]))
    else:
        shares = softmax(np.column_stack([0 * truth, truth, 2 * np.abs(frame.idle) - 1]), axis=1)
    frame["y"] = (np.random.default_rng(4).random((2000, 1)) > shares.cumsum(axis=1)).sum(axis=1)
    model = logitpath.fit(frame, "y", settings | {"train.ordered": ordered}).model
    fitted = model.predict_proba(frame)[:, np.argsort(model.classes)]
    assert (shares * np.log(shares / fitted)).sum(axis=1).mean() < 0.05


def test_learnt_shapes_keep_their_gaps_and_get_no_p_values(rows):
    gappy = rows[:600].assign(bent=rows.bent.where(rows["count"] > 1))
    result = logitpath.fit(gappy, "y", PLAIN | {"scale.terms.bent.shape": "smooth"})
    assert result.records["train"].facts["gaps"] == "indicator"
    assert "p_value" not in result.coefficients
    assert any("no p-values" in finding for finding in result.findings)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"scale.terms.bent.cuts": [-9, 0]}, "No training row has bent<-9"),
        ({"scale.terms.kind.trend": "up"}, "is a category"),
        ({"scale.terms.bent": {"shape": "spline", "trend": "up"}}, "cannot keep to a trend"),
        ({"scale.terms.bent": {"shape": "smooth", "cuts": [0]}}, "can only be bins"),
        ({"scale.terms.bent.trend": "up", "scale.pairs": ["bent", "kind"]}, "could undo"),
        ({"scale.terms.bent.trend": "up", "prepare.target": "kind"}, "two classes or ordered"),
    ],
)
def test_what_means_nothing_is_refused(rows, settings, words):
    with pytest.raises(UserError, match=words):
        logitpath.fit(rows[:200], "y", QUICK | settings)


@pytest.mark.parametrize("way", [1, -1])
def test_a_steep_tail_gets_the_narrowest_band_allowed(way):
    rates = np.r_[[0.05] * 25, [0.1] * 23, 0.2, 0.9]
    counts = 100 * np.c_[1 - rates, rates][::way]
    starts = merged_ranges(counts, counts.sum(), "auto", turns=True)
    assert np.diff([*starts, 50])[::way].tolist() == [25, 22, 3]


@pytest.mark.parametrize("seed", range(5))
def test_no_other_rising_bands_cost_less(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(5, 60, 9)
    events = random.binomial(sizes, np.linspace(0.2, 0.7, 9))
    counts = np.c_[sizes - events, events] * 1.0

    def cost(starts):
        bands = np.add.reduceat(counts, starts)
        rates, shares = bands / bands.sum(axis=1)[:, None], bands.sum(axis=1) / sizes.sum()
        if shares.min() < 0.05 or (np.diff(rates[:, 1]) < 0).any():
            return np.inf
        return -2 * xlogy(bands, rates).sum() + (CUT_PRICES[0] + WIDTH_PRICE * shares**2).sum()

    every = ([0, *cuts] for count in range(1, 9) for cuts in combinations(range(1, 9), count))
    assert merged_ranges(counts, sizes.sum(), "up", turns=False) == min(every, key=cost)


@pytest.mark.parametrize(("rows_each", "least", "most"), [(100, 2, 8), (25_000, 15, 20)])
def test_only_a_large_table_gets_more_than_a_few_bands(rows_each, least, most):
    rates = np.linspace(0.1, 0.6, 40)
    counts = rows_each * np.c_[1 - rates, rates]
    assert least <= len(merged_ranges(counts, counts.sum(), "auto", turns=True)) <= most
