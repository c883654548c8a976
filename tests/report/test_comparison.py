import re
from html import escape

from logitpath.report.comparison import comparison_page

NO_FAILURES = {"name": [], "message": []}


def figures(page):
    return re.findall(r'<figure id="([^"]+)"', page)


def test_runs_of_different_shapes_have_their_curves_laid_over_each_other(group_of_runs):
    x = [0.0, 1.0, 2.0, 3.0]
    same = {"term": ["dose"] * 4, "column": ["dose"] * 4, "x": x, "share": [0.25] * 4}
    heights = {"straight": x, "bent": [10.0, 13.0, 13.0, 10.0]}
    group = group_of_runs(3)
    group["effects"] = {k: same | {"is_date": [0] * 4, "log_odds": v} for k, v in heights.items()}
    page = comparison_page([group], {"name": [], "message": []})
    figure = page.partition('id="group-0-effect-0"')[2].partition("</figure>")[0]
    # Both are centred, so the axis spans odds ratios from e^-1.5 to e^1.5.
    assert all(f">{text}</text>" in figure for text in ("dose", "straight", "bent", "0.2", "2"))


def test_the_page_has_its_figures_commands_and_failures(group_of_runs):
    page = comparison_page([group_of_runs(6)], {"name": ["none"], "message": ["x separates."]})
    kinds = ["scores", "differences", "roc", "path-0", "path-1"]
    assert figures(page) == [f"group-0-{kind}" for kind in kinds]
    for words in ("use 4f9a1c", "use 0b77e2", "x separates.", "flatters"):
        assert words in page
    assert "larger is a weaker penalty" in page


def test_a_thousand_runs_are_all_listed_and_the_marked_ones_are_not_folded_away(group_of_runs):
    group = group_of_runs(500)
    page = comparison_page([group], NO_FAILURES)
    ranks = re.findall(r"<tr[^>]*><td>([\d,]+)</td>", page)
    assert sorted(int(rank.replace(",", "")) for rank in ranks) == list(range(1, 1002))
    assert '<span class="tag">simplest' in page.partition("<details>")[0]
    assert len(page.encode()) < 1_000_000


def test_groups_are_drawn_apart_and_share_no_id(group_of_runs):
    page = comparison_page([group_of_runs(3), group_of_runs(3)], NO_FAILURES)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(figures(page)) == 10 and len(set(ids)) == len(ids)
    assert "ranked apart" in page


def test_one_run_without_curves_still_makes_a_page(group_of_runs):
    group = group_of_runs(2)
    group["runs"] = {name: cells[:1] for name, cells in group["runs"].items()}
    group["runs"]["mark"] = ["best, simplest"]
    group["roc"], group["paths"] = ({name: [] for name in group[k]} for k in ("roc", "paths"))
    page = comparison_page([group], NO_FAILURES)
    assert figures(page) == [] and "Best, and simplest" in page


def test_only_failures_are_listed_as_text():
    page = comparison_page([], {"name": ["<b>run"], "message": ["<script>x</script>"]})
    assert escape("<script>x</script>") in page and "<b>run" not in page


def test_a_series_name_stays_text(group_of_runs):
    page = comparison_page([group_of_runs(3, name="<script>$a$")], NO_FAILURES)
    assert "<script" not in page and "Coefficients: &lt;script&gt;$a$" in page
