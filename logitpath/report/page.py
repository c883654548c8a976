"""The report of one run: its figures and tables, and the page that holds them."""

import platform
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version

from logitpath import __version__
from logitpath.files import write_text
from logitpath.layout import REPORT
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.report.drawing.chart import Picture
from logitpath.report.drawing.svg import house_style
from logitpath.report.drivers import drivers
from logitpath.report.figures import (
    boundary,
    classes,
    curves,
    effects,
    nomogram,
    optimism,
    shapes,
    tuning,
)
from logitpath.report.html import render
from logitpath.report.methods import methods_paragraph
from logitpath.report.paper import baseline, fit, odds
from logitpath.report.paper.printed import Printed
from logitpath.report.results import Results
from logitpath.wording import speaking

Figure = Callable[[Results], Picture | list[Picture] | None]


def _of_curves(draw: Callable[[curves.Curves], Picture | None]) -> Figure:
    return lambda results: draw(curves.Curves.of(results.evaluate, results.class_counts))


# The figures under each section of templates/report.html. One that does not apply returns None.
FIGURES: dict[str, list[Figure]] = {
    "ranking": [_of_curves(curves.roc), _of_curves(curves.precision_recall)],
    "probabilities": [_of_curves(curves.calibration), classes.sigmoid],
    "optimism": [optimism.corrected_calibration, optimism.chosen],
    "decisions": [
        classes.confusion,
        boundary.boundary,
        _of_curves(curves.decision_curve),
        _of_curves(curves.gains),
    ],
    "effects": [effects.coefficients, effects.odds_ratios, shapes.shapes],
    "nomogram": [nomogram.nomogram],
    "tuning": [tuning.cv_curve, tuning.path],
}
# In the order of a paper. Here too, one that does not apply returns None.
TABLES = (
    *(baseline.baseline, odds.odds_ratios, fit.coefficients, fit.term_tests),
    *(fit.fit_statistics, fit.bands, fit.scores, fit.optimism),
)


def plot(params: Params, record: Record) -> None:
    """The plot stage's work."""
    results = Results.load(language=params.plot.language)
    figures = draw_figures(results)
    for picture in (picture for section in figures.values() for picture in section):
        write_text(record.folder / f"{picture.name}.svg", picture.svg)
    write_text(REPORT, report_page(results, figures))


def draw_figures(results: Results, fonts: Sequence[str] = ()) -> dict[str, list[Picture]]:
    with house_style(fonts), speaking(results.language):
        return {
            section: [picture for draw in figures for picture in _listed(draw(results))]
            for section, figures in FIGURES.items()
        }


def _listed(drawn: Picture | list[Picture] | None) -> list[Picture]:
    return [drawn] if isinstance(drawn, Picture) else drawn or []


def printed_tables(results: Results) -> dict[str, Printed]:
    return {printed.name: printed for make in TABLES if (printed := make(results))}


def report_page(results: Results, figures: dict[str, list[Picture]]) -> str:
    with speaking(results.language):
        return render(
            "report.html",
            run=results,
            params=results.params,
            scores=results.scores,
            terms=results.terms,
            data=results.data,
            fit=results.fit,
            evaluation=results.evaluate.facts,
            figures=figures,
            methods=methods_paragraph(results),
            tables=printed_tables(results),
            drivers=drivers(results),
            against=odds.against(results),
            versions=_versions(results.params.get("train.solver") in ("lbfgs", "saga")),
        )


@cache
def _versions(scikit_learn: bool) -> dict[str, str]:
    libraries = ["NumPy", "SciPy", "Polars", "Matplotlib"] + ["scikit-learn"] * scikit_learn
    own = {"logitpath": __version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in libraries}
