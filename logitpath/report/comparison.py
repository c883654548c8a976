"""The page of `logitpath compare`."""

from collections.abc import Mapping

from logitpath.files import Table
from logitpath.report.drawing.chart import Picture
from logitpath.report.drawing.svg import house_style
from logitpath.report.figures import runs, shapes
from logitpath.report.html import render
from logitpath.report.tables import rows_of
from logitpath.wording import in_words


def comparison_page(groups: list[dict], failed: Table, translated: Mapping[str, str] = {}) -> str:
    """Each group is a set of runs on the same data and split, and has these keys.

    title     a sentence as a code with values, like a note; `standing` is a list of them
    warnings  those that all its runs have
    runs      best first: rank, name, series, C, cv_log_loss, cv_log_loss_se, cv_roc_auc, nonzero,
              difference, difference_low, difference_high, tuned, mark, leak, warnings (one a line)
    paired    {"tests": [{rank, auc, value, low, high, p_value}], "against", "rows", "note"}
    roc       name, fpr, tpr
    effects   for some runs, by name, evaluate's table of effects
    paths     series, C, term, standardized
    best, simplest   each {"name", "command"}; absent if every run has a suspected leak

    `failed` has the columns name and message. `translated` has the warnings, by their English.
    """
    with house_style():
        shown = [
            group | {"runs": rows_of(group["runs"]), "figures": _figures(f"group-{place}", group)}
            for place, group in enumerate(groups)
        ]
    words = {"in_words": in_words, "translated": translated}
    return render("comparison.html", groups=shown, failed=rows_of(failed), **words)


def _figures(name: str, group: dict) -> list[Picture]:
    # Runs with a leak come last, and their scores would dwarf the differences among the others.
    count = list(group["runs"]["leak"]).count(False) or None
    sound = {column: cells[:count] for column, cells in group["runs"].items()}
    pictures = [
        runs.scores(f"{name}-scores", sound),
        runs.differences(f"{name}-differences", sound),
        runs.roc(f"{name}-roc", group["roc"]),
        *shapes.across_runs(f"{name}-effect", group["effects"]),
        *runs.paths(f"{name}-path", group["paths"], group["runs"]),
    ]
    return [picture for picture in pictures if picture]
