import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn import metrics
from sklearn.calibration import calibration_curve

from logitpath.evaluation.calibration import calibration_line
from logitpath.evaluation.sample import Sample
from logitpath.evaluation.tables import base_rate_scores, curve_tables

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def sample(n, weight=None, group=None, counts=True, stretch=1):
    random = np.random.default_rng(0)
    z = random.normal(size=n)
    label = (random.random(n) < expit(1.5 * z - 1)).astype(int)
    weight = np.ones(n) if weight is None else weight
    return Sample(label, stretch * z[:, None], weight, group, counts)


def test_small_curves_equal_scikit_learn_and_their_definitions():
    rows = sample(100)
    y, p = rows.label, expit(rows.scores[:, 0])
    tables, on_grid = curve_tables(rows, ["no", "yes"])

    fpr, tpr, _ = metrics.roc_curve(y, p, drop_intermediate=False)
    np.testing.assert_allclose(list(tables["roc"].values()), [fpr, tpr])
    assert (on_grid[0], on_grid[100]) == (tpr[fpr == 0].max(), 1)
    precision, recall, _ = metrics.precision_recall_curve(y, p)
    curve = np.array(list(tables["precision_recall"].values()))
    np.testing.assert_allclose(curve[:, :0:-1], [recall[:-1], precision[:-1]])
    observed, predicted = calibration_curve(y, p, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(tables["calibration"]["observed"], observed)
    np.testing.assert_allclose(tables["calibration"]["predicted"], predicted)

    found = y[np.argsort(-p)].cumsum() / y.sum()
    np.testing.assert_allclose(tables["gains"]["share_of_positives"], found)
    assert tables["gains"]["lift"][9] == pytest.approx(10 * found[9])
    for t, model, treat_all in zip(*tables["decision_curve"].values(), strict=True):
        benefit = np.where(y, 1, -t / (1 - t))
        assert (model, treat_all) == pytest.approx(((benefit * (p >= t)).mean(), benefit.mean()))
    histogram = tables["score_histogram"]
    for name, low, high, count in zip(*histogram.values(), strict=True):
        own = rows.scores[y == (name == "yes")]
        assert count == ((low <= own) & (own < high)).sum()
    assert histogram["count"].sum() == 100


def test_curves_of_many_rows_are_short_and_keep_their_area():
    rows = sample(50_000)
    rows.scores[::3] = 0.2  # a long straight stretch
    tables, _ = curve_tables(rows, ["no", "yes"])
    assert max(len(column) for table in tables.values() for column in table.values()) <= 200
    area = metrics.auc(*tables["roc"].values())
    assert area == pytest.approx(metrics.roc_auc_score(rows.label, rows.scores), abs=1e-4)


@pytest.mark.parametrize("stretch", [1e-4, 1, 8])
@pytest.mark.parametrize("kind", ["counts", "groups"])
def test_slope_and_intercept_equal_statsmodels(kind, stretch):
    if kind == "counts":
        rows = sample(200, 1.0 + np.arange(200) % 3, stretch=stretch)
        model, options = {"freq_weights": rows.weight}, {}
    else:
        rows = sample(200, group=np.arange(200) // 4, stretch=stretch)
        cluster = {"groups": rows.group, "use_correction": False}
        model, options = {}, {"cov_type": "cluster", "cov_kwds": cluster}
    line, z = calibration_line(rows, rows.rankings[1]), rows.scores[:, 0]
    for name, X, offset in (("slope", sm.add_constant(z), None), ("intercept", np.ones(200), z)):
        glm = sm.GLM(rows.label, X, sm.families.Binomial(), offset=offset, **model)
        fit = glm.fit(tol=1e-12, **options)
        reach = 1.959964 * fit.bse[-1] * (np.sqrt(50 / 49) if options else 1)
        expected = fit.params[-1] + reach * np.array([0, -1, 1])
        value, low, high, _ = line[f"calibration_{name}"]
        assert (value, low) == pytest.approx(expected[:2], rel=1e-5)
        # The slope reaches further upwards, as a steeper one would have a larger error.
        assert 1 - 1e-5 < (high - value) / reach < (1.2 if name == "slope" else 1 + 1e-5)


@pytest.mark.parametrize("z", [[-2, -1, 1, 2], [1, 1, 1, 1], [0, 1, 1, 2]])
def test_the_slope_is_undefined_unless_the_classes_overlap(z):
    rows = Sample(np.array([0, 0, 1, 1]), np.array(z, float)[:, None], np.ones(4))
    line = calibration_line(rows, rows.rankings[1])
    assert np.isnan(line["calibration_slope"][:3]).all()
    assert expit(np.add(z, line["calibration_intercept"].value)).mean() == pytest.approx(0.5)


def test_the_base_rate_model():
    rows = sample(100)
    baseline, rate = base_rate_scores(rows, np.array([0.7, 0.3]), 0.5), rows.label.mean()
    assert baseline["log_loss"] == pytest.approx(metrics.log_loss(rows.label, np.full(100, 0.3)))
    shown = [baseline[name] for name in ("roc_auc", "average_precision", "accuracy", "recall")]
    assert shown == pytest.approx([0.5, rate, 1 - rate, 0])
    flagging = base_rate_scores(rows, np.array([0.7, 0.3]), 0.2)
    assert [flagging[name] for name in ("accuracy", "recall")] == pytest.approx([rate, 1])
