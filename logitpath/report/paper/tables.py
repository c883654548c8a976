"""Every table of a run, in the order of a paper."""

from logitpath.report.paper import baseline, fit, odds
from logitpath.report.paper.printed import Printed
from logitpath.report.results import Results

# One that does not apply returns None.
TABLES = (
    *(baseline.baseline, odds.odds_ratios, fit.coefficients, fit.term_tests),
    *(fit.fit_statistics, fit.bands, fit.scores, fit.optimism),
)


def printed_tables(results: Results) -> dict[str, Printed]:
    return {printed.name: printed for make in TABLES if (printed := make(results))}
