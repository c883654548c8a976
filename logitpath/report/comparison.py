"""The page of `logitpath compare`."""

from logitpath.files import Table
from logitpath.report.chart import Picture
from logitpath.report.figures import runs
from logitpath.report.html import render
from logitpath.report.svg import house_style
from logitpath.report.tables import rows_of


def comparison_page(groups: list[dict], failed: Table) -> str:
    """Each group is a set of runs on the same data and split, and has these keys.

    title
    runs      best first: rank, name, experiment, series, C, cv_log_loss, cv_log_loss_se,
              cv_roc_auc, nonzero, difference, difference_low, difference_high, tuned, mark
    roc       name, fpr, tpr
    paths     series, C, term, standardized
    best, simplest   each {"name", "command"}

    `failed` has the columns name and message.
    """
    with house_style():
        shown = [
            group | {"runs": rows_of(group["runs"]), "figures": _figures(f"group-{place}", group)}
            for place, group in enumerate(groups)
        ]
    return render("comparison.html", groups=shown, failed=rows_of(failed))


def _figures(name: str, group: dict) -> list[Picture]:
    pictures = [
        runs.scores(f"{name}-scores", group["runs"]),
        runs.differences(f"{name}-differences", group["runs"]),
        runs.roc(f"{name}-roc", group["roc"]),
        *runs.paths(f"{name}-path", group["paths"], group["runs"]),
    ]
    return [picture for picture in pictures if picture]
