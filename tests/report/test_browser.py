import re
import subprocess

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
@pytest.mark.parametrize("name", ["example", "awkward", "empty_model", "chinese"])
def test_a_report_fits_the_screen_and_asks_for_nothing(browser, name, width, request):
    check(browser, request.getfixturevalue(name) / "reports/report.html", width)


@pytest.mark.parametrize("width", [360, 1200])
def test_so_does_a_comparison(browser, group_of_runs, width, tmp_path):
    failed = {"name": ["none"], "message": ["a" * 300]}
    content = comparison_page([group_of_runs(20, name="弹性网络, " * 12)], failed)
    (tmp_path / "compare.html").write_text(content, encoding="utf-8")
    check(browser, tmp_path / "compare.html", width)


SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("svg text")].map(label =>
    parseFloat(getComputedStyle(label).fontSize) * label.ownerSVGElement.getScreenCTM().a))"""


@pytest.mark.parametrize("name", ["example", "awkward"])
def test_a_phone_opens_on_what_drives_the_outcome_and_can_read_the_figures(browser, name, request):
    page = browser.new_page(viewport={"width": 390, "height": 660})
    page.goto((request.getfixturevalue(name) / "reports/report.html").as_uri())
    first = page.locator("#drivers li").first.bounding_box()
    assert first["y"] + first["height"] < 660
    assert page.evaluate(SMALLEST_TEXT) >= 11.5
    page.close()


# Marks that survive printing: where each paragraph starts and ends, and each row of coefficients.
MARK = """() => {
    const mark = text => Object.assign(document.createElement("span"),
        {textContent: text, style: "position: absolute; font-size: 2px; white-space: pre"});
    for (const p of document.querySelectorAll("p, li, figcaption")) {
        p.prepend(mark("QSTART")); p.append(mark("QEND"));
    }
    for (const cell of document.querySelectorAll("#terms-table .name")) cell.append(mark("QROW"));
}"""


@pytest.mark.parametrize("name", ["example", "awkward", "chinese", "rare"])
def test_on_a4_no_sentence_is_cut_no_row_is_stranded_and_pages_are_filled(
    browser, name, request, tmp_path
):
    page = browser.new_page()
    page.goto((request.getfixturevalue(name) / "reports/report.html").as_uri())
    page.evaluate(MARK)
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    page.close()
    command = ["pdftotext", "-bbox", tmp_path / "report.pdf", "-"]
    sheets = subprocess.check_output(command, encoding="utf-8").split("<page ")[1:]
    assert len(sheets) >= 3 and any("QROW" in sheet for sheet in sheets)
    for sheet in sheets:
        assert sheet.count("QSTART") == sheet.count("QEND")
        rows = sheet.count("QROW")
        assert rows >= 4 or rows in (0, "".join(sheets).count("QROW"))
    lowest = [max(map(float, re.findall(r'yMax="([\d.]+)"', sheet))) for sheet in sheets[:-1]]
    # Ten long names in every key make figures that are over a third of a page tall.
    assert min(lowest) / 842 > (0.6 if name == "awkward" else 0.67)
