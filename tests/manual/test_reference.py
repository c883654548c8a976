"""The reference pages keep up with the code."""

import argparse
import re
from importlib import import_module

import numpy as np
import pytest

import logitpath
from logitpath import stage
from logitpath.cli import COMMANDS
from logitpath.columns.column import Column
from logitpath.terms.kinds.table import KINDS
from tests.pipeline.driver import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("data/*.md"), *ROOT.glob("docs/**/*.md")]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def options_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        for form in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from options_of(form)


def test_every_link_leads_somewhere():
    broken = []
    for source in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", source.read_text("utf-8")):
            target = source.parent / path if path else source
            text = target.read_text("utf-8") if anchor and target.is_file() else ""
            titles = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}
            if not target.exists() or anchor not in {"", *anchors}:
                broken.append(f"{source.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    names = (path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))
    assert [name for name in names if f"({name})" not in readme] == []


def test_the_files_that_pages_and_messages_name_exist():
    named = set()
    for source in PAGES:
        named |= {*re.findall(r"`((?:[\w-]+/)+\w+\.py)`", source.read_text("utf-8"))}
    for source in ROOT.glob("logitpath/**/*.py"):
        named |= {*re.findall(r"docs/[\w/-]+\.md", source.read_text("utf-8"))}
    files = [*PAGES, *ROOT.glob("[!.]*/**/*.py")]
    assert {name for name in named if not any(file.match(name) for file in files)} == set()


def test_the_commands_page_has_every_command_and_option_and_no_other():
    text, options = page("commands.md"), {"--version"}
    for name in COMMANDS:
        assert f"\n## {name}\n" in text
        parser = argparse.ArgumentParser()
        import_module(f"logitpath.cli.{name}").add_arguments(parser)
        options |= {option for option in options_of(parser) if option.startswith("--")}
    ours = re.sub(r"^dvc .*", "", text, flags=re.MULTILINE)
    assert set(re.findall(r"--[a-z][a-z-]+", ours)) == options


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("stages.md", stage.HOMES),
        ("python.md", logitpath.HOMES),
        ("model-format.md", [*KINDS, *vars(Column("", "number"))]),
    ],
)
def test_a_page_has_every_public_name(name, words):
    text = page(name)
    assert [word for word in words if not re.search(rf"`(logitpath\.)?{word}\b", text)] == []


def test_the_example_of_a_model_file_scores_by_its_formula(tmp_path):
    example = re.search(r"```json\n(.*?)```", page("model-format.md"), re.DOTALL)[1]
    (tmp_path / "model.json").write_text(example)
    model = logitpath.load(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="unseen"):
        score = model.decision_function({"income": [1000, None], "home": ["rent", "boat"]})
    np.testing.assert_allclose(score, [-2 - 1 + 1, -2 - 2 + 0.4])
