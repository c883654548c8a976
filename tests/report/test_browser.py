import pytest

from logitpath.report.comparison import comparison_page

pytestmark = pytest.mark.services

# The labels that leave their figure or run into one another.
CRAMPED = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")];
    const boxes = labels.map(label => label.getBoundingClientRect());
    const meet = (a, b) => Math.min(a.right, b.right) > Math.max(a.left, b.left) + 1
        && Math.min(a.bottom, b.bottom) > Math.max(a.top, b.top) + 4;
    return labels.filter((_, i) => boxes[i].left < frame.left - 1
        || boxes[i].right > frame.right + 1
        || boxes.some((other, j) => i != j && meet(boxes[i], other))).map(l => l.textContent);
})"""


def check(browser, path, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()] and complaints == []
    assert page.evaluate("document.scripts.length") == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("figure svg").count() >= 5
    assert page.evaluate(CRAMPED) == []
    page.close()


@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.parametrize("name", ["example", "awkward", "empty_model"])
def test_a_report_fits_the_screen_and_asks_for_nothing(browser, name, width, request):
    check(browser, request.getfixturevalue(name) / "reports/report.html", width)


@pytest.mark.parametrize("width", [360, 1200])
def test_so_does_a_comparison(browser, group_of_runs, width, tmp_path):
    failed = {"name": ["none"], "message": ["a" * 300]}
    content = comparison_page([group_of_runs(20, name="弹性网络, " * 12)], failed)
    (tmp_path / "compare.html").write_text(content, encoding="utf-8")
    check(browser, tmp_path / "compare.html", width)
