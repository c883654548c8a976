"""Keep a project's tables in DVC's cache, and so out of git."""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from logitpath.errors import UserError
from logitpath.files import read_json, replacing
from logitpath.layout import RAW
from logitpath.pipeline.steps import Step, files_of, maker_of
from logitpath.project.git import git
from logitpath.record import RECORD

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


def restore(data_hash: str, folder: Path) -> Path:
    """Put the table that a run used into this folder, out of DVC's cache."""
    from dvc.utils.serialize import dump_yaml, load_yaml

    from logitpath.project import warm

    with warm.opened(Path.cwd()) as repo:

        def cached(md5: str) -> Any:
            return read_json(Path(repo.cache.local.oid_to_path(md5)))

        # The run cache ties each record of prepare to the table that it was made from.
        for entry in Path(repo.stage_cache.cache_dir).glob("*/*/*"):
            if b"stages.prepare" not in entry.read_bytes():
                continue
            stage = load_yaml(entry)
            with suppress(FileNotFoundError, KeyError):  # `dvc gc` has been there
                outs = {out["path"]: out["md5"] for out in stage["outs"]}
                files = {file["relpath"]: file["md5"] for file in cached(outs["reports/prepare"])}
                facts = cached(files[RECORD])["facts"]
                table = {Path(dep["path"]): dep for dep in stage["deps"]}[Path(facts["data"])]
                if facts["data_hash"] == data_hash and repo.cache.local.exists(table["md5"]):
                    place = folder / Path(table["path"]).name
                    folder.mkdir(parents=True, exist_ok=True)
                    dump_yaml(f"{place}.dvc", {"outs": [table | {"path": place.name}]})
                    repo.checkout(f"{place}.dvc")
                    git(Path(), "add", "--", f"{place}.dvc")
                    return place
    raise UserError(
        "That run's table is not in DVC's cache: it lay outside the project, or the run was made "
        "elsewhere (try `dvc pull --run-cache --all-commits`)."
    )


def _has_pointer(place: Path) -> bool:
    holders = (Path(f"{path}.dvc") for path in (place, *place.parents))
    return any(path.is_file() for path in holders) or any(place.rglob("*.dvc"))


def _in_git(place: Path) -> bool:
    return bool(git(Path(), "--literal-pathspecs", "ls-files", "--", place))


def _ignored(place: Path) -> bool:
    return bool(git(Path(), "check-ignore", "--", place, allowed=(0, 1)))


def _track(place: Path) -> None:
    from logitpath.project import warm

    # Experiments see only the pointers that git knows of.
    with warm.opened(Path.cwd(), {"core": {"autostage": True}}) as repo:
        repo.add(str(place))
