"""Keep a project's tables in DVC's cache, and so out of git."""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from logitpath.errors import UserError
from logitpath.files import replacing
from logitpath.layout import RAW
from logitpath.project.git import git
from logitpath.project.pipeline import Step, files_of, maker_of

# Larger data are read where they are, not copied into the project and again into DVC's cache.
LARGEST_COPIED = 10**9


def bring(table: Path) -> Path:
    """Copy a table into the project here, and track it. Returns the path to read it by."""
    table, project = table.absolute(), Path.cwd().resolve()
    if project.is_relative_to(table.resolve()):
        raise UserError(f"The project lies inside {table}. Give the table a folder of its own.")
    if table.resolve().is_relative_to(project):
        place = table.resolve().relative_to(project)
        if _in_git(place):
            git(project, "rm", "-r", "--cached", "--quiet", "--", place)
    elif sum(path.stat().st_size for path in files_of(table)) > LARGEST_COPIED:
        return table
    else:
        # In a folder of its own, the table's name cannot clash with a stage's output.
        place = RAW / table.name
        if place.exists():
            _track(place)  # So that what is replaced can be had back.
        if place.is_dir():
            shutil.rmtree(place)
        for file in files_of(table):
            with replacing(place / file.relative_to(table)) as scratch:
                shutil.copyfile(file, scratch)
    _track(place)
    return place


def keep(tables: Iterable[str], pipeline: dict[str, Step]) -> None:
    """Track these, and any other table that a stage reads, if they lie untracked in the project."""
    project = Path.cwd().resolve()
    named = [Path(table) for table in tables]
    for path in dict.fromkeys([*named, *(p for step in pipeline.values() for p in step.reads)]):
        if path.suffix == ".py" or not path.exists() or not path.resolve().is_relative_to(project):
            continue
        place = path.resolve().relative_to(project)
        if _has_pointer(place) or maker_of(place, pipeline) or _in_git(place):
            continue
        if path in named or place.is_relative_to(RAW) or _ignored(place):
            _track(place)
            print(f"Note: DVC now tracks {place}; commit {place}.dvc.", file=sys.stderr)


def _has_pointer(place: Path) -> bool:
    holders = (Path(f"{path}.dvc") for path in (place, *place.parents))
    return any(path.is_file() for path in holders) or any(place.rglob("*.dvc"))


def _in_git(place: Path) -> bool:
    return bool(git(Path(), "--literal-pathspecs", "ls-files", "--", place))


def _ignored(place: Path) -> bool:
    with suppress(UserError):  # git's way of saying no
        return bool(git(Path(), "check-ignore", "--", place))
    return False


def _track(place: Path) -> None:
    from logitpath.project import warm

    # Experiments see only the pointers that git knows of.
    with warm.opened(Path.cwd()) as repo, repo.scm_context(autostage=True):
        repo.add(str(place))
