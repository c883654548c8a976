"""Where a run came from: the user's own settings, the code, the commit and the DVC experiment."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from logitpath.layout import CODE, LOCK, METRICS, PARAMS, REPORT
from logitpath.params.load import read_typed
from logitpath.params.settings import SECTIONS

# Each experiment and commit has a tag of its own, so two writers never undo each other.
EXPERIMENT_TAG = "dvc_experiment."
COMMIT_TAG = "git_commit."  # a commit that gives this run
BASELINE_TAG = "git_baseline"  # the commit that the workspace was on, changed or not


def own_settings() -> dict[str, Any]:
    """The sections of params.yaml that are for the user's own stages, as DVC reads them."""
    if read_typed(PARAMS).keys() <= SECTIONS.keys():  # The stage has parsed it already.
        return {}
    settings: dict[str, Any] = {}
    for name, section in YAML(typ="safe").load(PARAMS.read_bytes()).items():
        if name not in SECTIONS and isinstance(section, dict):
            settings |= {f"{name}.{key}": value for key, value in section.items()}
        elif name not in SECTIONS:
            settings[str(name)] = section
    return json.loads(json.dumps(settings, default=str))


def code_hashes() -> dict[str, str]:
    """By stage, of those that can change a result."""
    files = sorted(CODE.glob("*"))
    stages = (path for path in files if path.name.isidentifier())
    return {p.name: p.read_text().strip() for p in stages if p.name not in ("check", "track")}


def origin_tags(data: str | None = None) -> dict[str, str]:
    """`data` is the table of a finished run."""
    baseline = os.environ.get("DVC_EXP_BASELINE_REV")
    head = baseline or (_git("rev-parse", "--quiet", "--verify", "HEAD") or "").strip()
    tags = {BASELINE_TAG: head} if head else {}
    if head and data and not baseline and _is_committed(data):
        tags[COMMIT_TAG + head[:10]] = head
    if name := os.environ.get("DVC_EXP_NAME"):
        tags[EXPERIMENT_TAG + name] = name
    return tags


def md5(path: Path) -> str:
    """What DVC calls a file, in dvc.lock and in its cache."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _is_committed(data: str) -> bool:
    """Whether the last commit holds all that went into the workspace's run."""
    # Until DVC has written down this run, git cannot see a change to the table.
    if not LOCK.exists() or md5(REPORT).encode() not in LOCK.read_bytes():
        return False
    # Where neither git nor a .dvc file pins the table, only dvc.lock does.
    pinned = _git("ls-files", "--", f":(literal){data}", f":(literal){data}.dvc")
    results = [
        f":(exclude){path.as_posix()}" for path in ([METRICS, LOCK] if pinned else [METRICS])
    ]
    changed = _git("diff", "--name-only", "HEAD", "--", ".", *results)
    inputs = ("*.py", "*.dvc", "dvc.yaml", PARAMS.name, *([] if pinned else [LOCK.name]))
    return changed == "" and _git("ls-files", "--others", "--exclude-standard", *inputs) == ""


def _git(*arguments: str) -> str | None:
    if not shutil.which("git"):
        return None
    done = subprocess.run(["git", "--no-optional-locks", *arguments], capture_output=True)
    return None if done.returncode else os.fsdecode(done.stdout)
