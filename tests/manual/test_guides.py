"""Every guide runs as printed, and gives what it shows."""

import shutil

import pytest

from tests.manual.reader import Reader, shows
from tests.pipeline.driver import ROOT

GUIDES = sorted(page.stem for page in ROOT.glob("docs/guides/*.md"))


@pytest.mark.parametrize("warm", [True, pytest.param(False, marks=pytest.mark.services)])
@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_gives_what_it_shows(guide, warm, tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "logitpath", clone / "logitpath")
    (clone / "data").mkdir()
    for name in ("breast_cancer.csv", "invent.py"):
        shutil.copy(ROOT / "data" / name, clone / "data")
    reader = Reader(clone, warm)
    if guide == "experiments":  # It goes on from there.
        reader.follow("README.md")
    reader.follow(f"docs/guides/{guide}.md")


@pytest.mark.parametrize(
    ("line", "is_shown"),
    [
        ("2  0.0909  17  l1 (…)", True),
        ("2 0.0908 … l1", True),
        ("2 0.0907 17", False),
        ("2 0.0909 1", False),
        ("0.0909 17 l2", False),
    ],
)
def test_only_a_last_decimal_may_differ(line, is_shown):
    assert shows(line, "1 0.0901 30 l2 (4f9a1c)\n2   0.0909 17 l1 (0b77e2)") == is_shown
