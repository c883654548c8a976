"""The report of one run: its figures, and the page that holds them."""

import platform
from collections.abc import Callable
from functools import cache
from importlib.metadata import version

from logitpath import __version__
from logitpath.files import write_text
from logitpath.layout import REPORT
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.report.chart import Picture
from logitpath.report.figures import boundary, classes, curves, effects, tuning
from logitpath.report.html import render
from logitpath.report.results import Results
from logitpath.report.svg import house_style
from logitpath.report.tables import rows_of

# The figures under each section of templates/report.html. One that does not apply returns None.
FIGURES: dict[str, list[Callable[[Results], Picture | None]]] = {
    "ranking": [curves.roc, curves.precision_recall],
    "probabilities": [curves.calibration, classes.sigmoid],
    "decisions": [classes.confusion, boundary.boundary, curves.decision_curve, curves.gains],
    "effects": [effects.coefficients, effects.odds_ratios],
    "tuning": [tuning.cv_curve, tuning.path],
}

# The name and meaning of each score. One that is not listed is shown under its own name.
SCORES = {
    "roc_auc": ("ROC AUC", "how often a case outranks a non-case; 1 is best"),
    "average_precision": ("Average precision", "precision over all thresholds; 1 is best"),
    "log_loss": ("Log loss", "surprise at what happened; lower is better"),
    "brier": ("Brier score", "squared error of the probabilities; lower is better"),
    "accuracy": ("Accuracy", "rows given the right class"),
    "precision": ("Precision", "flagged rows that are cases"),
    "recall": ("Recall", "cases that are flagged (sensitivity)"),
    "specificity": ("Specificity", "non-cases that are left alone"),
    "f1": ("F1", "harmonic mean of precision and recall"),
    "ks": ("KS statistic", "widest gap between the classes' scores; 1 is best"),
    "calibration_slope": ("Calibration slope", "1 is ideal; below 1 is overconfident"),
    "calibration_intercept": ("Calibration intercept", "0 is ideal; below 0 predicts too high"),
}

STATISTICS = {
    "observations": "Observations",
    "log_likelihood": "Log-likelihood",
    "null_deviance": "Null deviance",
    "deviance": "Residual deviance",
    "aic": "AIC",
    "bic": "BIC",
    "mcfadden_r2": "McFadden’s R²",
    "cox_snell_r2": "Cox and Snell’s R²",
    "nagelkerke_r2": "Nagelkerke’s R²",
    "df": "Model degrees of freedom",
    "likelihood_ratio_chi2": "Likelihood-ratio χ²",
    "likelihood_ratio_p_value": "Likelihood-ratio p",
    "wald_chi2": "Wald χ²",
    "wald_p_value": "Wald p",
}


def plot(params: Params, record: Record) -> None:
    """The plot stage's work."""
    results = Results.load()
    figures = draw_figures(results)
    for picture in (picture for section in figures.values() for picture in section):
        write_text(record.folder / f"{picture.name}.svg", picture.svg)
    write_text(REPORT, report_page(results, figures))


def draw_figures(results: Results) -> dict[str, list[Picture]]:
    with house_style():
        return {
            section: [picture for draw in figures if (picture := draw(results))]
            for section, figures in FIGURES.items()
        }


def report_page(results: Results, figures: dict[str, list[Picture]]) -> str:
    return render(
        "report.html",
        run=results,
        params=results.params,
        scores=results.scores,
        terms=results.terms,
        data=results.prepare.facts | results.prepare.metrics,
        fit=results.train.facts | results.train.metrics,
        evaluation=results.evaluate.facts,
        figures=figures,
        score_names=SCORES,
        statistic_names=STATISTICS,
        class_scores=results.class_scores,
        subgroups=rows_of(results.table("subgroups")),
        fit_statistics=rows_of(results.table("fit_statistics")),
        versions=_versions(results.params.get("train.solver") in ("lbfgs", "saga")),
    )


@cache
def _versions(scikit_learn: bool) -> dict[str, str]:
    libraries = ["NumPy", "SciPy", "Polars", "Matplotlib"] + ["scikit-learn"] * scikit_learn
    own = {"logitpath": __version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in libraries}
