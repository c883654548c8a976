"""Keep scored files out of git, whatever their names. `.gitignore` knows only the usual ones."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from logitpath.errors import UserError
from logitpath.layout import PIPELINE
from logitpath.project.git import git


def hide_from_git(*paths: Path | None) -> None:
    """These files or folders, and those behind `<` and `>`, where they lie untracked in a project.

    They exist on this machine alone, so the rule goes in git's local list, and no commit is needed.
    """
    here = Path.cwd()
    places = [place for path in paths if path for place in path.resolve().parents]
    statuses = [path.stat() for path in paths if path and path.exists()]
    for stream in (sys.stdin, sys.stdout):
        with suppress(OSError, AttributeError):  # It may be closed, or no file at all.
            statuses.append(os.fstat(stream.fileno()))
    for project in {p for p in (here, *here.parents, *places) if (p / PIPELINE).exists()}:
        with suppress(UserError, OSError):  # Scoring needs no git, nor leave to write here.
            _exclude(project, statuses)


def _exclude(project: Path, statuses: list[os.stat_result]) -> None:
    files = git(project, "ls-files", "--others", "--exclude-standard", "-z").split("\0")
    untracked = {p for file in map(Path, files) for p in (file, *file.parents) if p.name}
    found = [
        place.as_posix()
        for place in untracked
        if any(os.path.samestat((project / place).lstat(), status) for status in statuses)
        and not any((project / place).rglob("*.dvc"))  # DVC refuses pointers that git ignores.
    ]
    if not found:
        return
    prefix = git(project, "rev-parse", "--show-prefix")
    rules = project / git(project, "rev-parse", "--git-path", "info/exclude")
    rules.parent.mkdir(exist_ok=True)
    with rules.open("ab") as file:
        for name in found:
            file.write(os.fsencode("\n/" + re.sub(r"([\\*?\[ ])", r"\\\1", prefix + name) + "\n"))
