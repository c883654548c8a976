"""Every table of a run, in the order of a paper."""

from logitpath.report.paper import baseline, fit, odds
from logitpath.report.paper.sheet import Sheet
from logitpath.report.results import Results

# One that does not apply returns None.
SHEETS = (
    *(baseline.baseline, odds.odds_ratios, fit.coefficients, fit.term_tests),
    *(fit.fit_statistics, fit.bands, fit.scores),
)


def sheets_of(results: Results) -> dict[str, Sheet]:
    return {sheet.name: sheet for make in SHEETS if (sheet := make(results))}
