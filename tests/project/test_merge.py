import tomllib
from pathlib import Path

import pytest
import yaml

from logitpath.project import upgrade
from logitpath.project.template import CONFLICT, template
from logitpath.project.upgrade.merge import merged

OLD = tomllib.loads(Path(upgrade.__file__).with_name("template_1.toml").read_text("utf-8"))
NEW = template()
SAVE = "        outcome.trained.save()\n"


def upgraded(name, old, new):
    assert old in OLD[name]
    return merged(name, OLD[name].replace(old, new, 1), OLD[name], NEW[name])


def test_an_unedited_file_becomes_the_new_one():
    for name in OLD:
        assert merged(name, OLD[name], OLD[name], NEW[name]) == NEW[name]


@pytest.mark.parametrize("stage", ["prepare", "scale", "train", "evaluate", "plot"])
def test_a_line_that_logs_something_is_kept_in_the_stages_block(stage):
    name, mine = f"stages/{stage}.py", '        record.log_metrics({"mine": 7})\n'
    text = upgraded(name, "\n\nif __name__", f"{mine}\n\nif __name__")
    assert text.replace(mine, "") == NEW[name]
    assert text.index("with stage(") < text.index(mine) < text.index("if __name__")


@pytest.mark.parametrize(
    "mine",
    [
        "        outcome.trained.save(somewhere)\n",
        SAVE + "        print(outcome.trained.coef)\n",
        SAVE + "        params = None\n",
    ],
)
def test_an_edit_that_would_be_lost_or_broken_is_a_conflict_that_shows_both(mine):
    text = upgraded("stages/train.py", SAVE, mine)
    assert CONFLICT.search(text) and mine in text
    assert all(line in text for line in NEW["stages/train.py"].splitlines())


def test_an_added_stage_and_ignore_rule_are_kept():
    mine = "  clean:\n    cmd: python clean.py\n"
    for before in ("  check:\n", "  prepare:\n", "\nplots:"):
        stages = yaml.safe_load(upgraded("dvc.yaml", before, mine + before))["stages"]
        assert stages.pop("clean") == {"cmd": "python clean.py"}
        assert stages == yaml.safe_load(NEW["dvc.yaml"])["stages"]
    for place in ("/.venv/\n", "!/reports/metrics.json\n"):
        rules = upgraded(".gitignore", place, f"/drafts\n{place}")
        assert rules.replace("/drafts\n", "") == NEW[".gitignore"] and "/drafts" in rules


def test_a_pipeline_that_a_tool_has_rewritten_merges_by_its_keys():
    def edited(text):
        content = yaml.safe_load(text)
        content["stages"]["clean"] = {"cmd": "python clean.py"}
        content["stages"]["train"]["params"].insert(0, "clean")
        return content

    text = merged("dvc.yaml", yaml.dump(edited(OLD["dvc.yaml"])), OLD["dvc.yaml"], NEW["dvc.yaml"])
    ours, wanted = yaml.safe_load(text), edited(NEW["dvc.yaml"])
    for content in (ours, wanted):
        content["stages"]["train"]["params"].sort()
    assert ours == wanted and "template: 2" in text
