"""The guides' commands run as printed, on made-up tables with the names that they use."""

import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.pipeline.driver import EXAMPLE, ROOT, Project

INSTALLING = "pip install"
AUTHOR = {
    f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "clone"
    (folder / "data").mkdir(parents=True)
    shutil.copy(EXAMPLE, folder / "data")
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"age": random.integers(18, 70, 1500), "job": random.choice([*"abc"], 1500)}
    )
    event = 1 * (random.logistic(size=1500) < (rows.age - 55) / 10 + (rows.job == "b"))
    for name, target in (("birthwt.csv", "low"), ("hmeq.csv", "BAD")):
        rows.assign(**{target: event}).to_csv(folder / name, index=False)
    return folder


@pytest.mark.services
@pytest.mark.parametrize(
    "page", ["README.md", "docs/tutorial.md", "docs/paper.md", "docs/scorecard.md"]
)
def test_a_guides_commands_write_what_they_name(clone, page):
    script = "".join(block for block in blocks(page, "sh") if INSTALLING not in block)
    Project(clone, **AUTHOR).run(shlex.join(["bash", "-ec", script]))
    project = clone / re.search(r"^cd (\S+)", script, re.MULTILINE)[1]
    for name in ["reports/report.html", *re.findall(r"--out (\S+)", script)]:
        assert (project / name).stat().st_size


def test_the_notebooks_guide_runs(clone, monkeypatch):
    monkeypatch.chdir(clone)
    exec("".join(blocks("docs/notebook.md", "python")), {})
    assert (clone / "report.html").exists() and (clone / "model.json").exists()


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            text = target.read_text("utf-8") if anchor and target.is_file() else ""
            titles = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}
            if not target.exists() or anchor not in {"", *anchors}:
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
