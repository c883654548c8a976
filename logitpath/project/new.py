"""Make a git and DVC project round a user's table."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from logitpath.errors import UserError
from logitpath.files import remove, write_text
from logitpath.layout import PARAMS, PRIVATE, RAW, UNFINISHED
from logitpath.params.load import load_params
from logitpath.project import overrides, tables, warm
from logitpath.project.ascii_cache import ensure_ascii_cache
from logitpath.project.first_choices import prepare_and_choose
from logitpath.project.git import git, identity
from logitpath.project.template import template

# What a first run adds to the template's files.
MADE = ".git .dvc .logitpath .*.partial dvc.lock data reports mlflow.db* mlruns"


def create(project: Path, data: Path, target: str, settings: Sequence[str]) -> None:
    """Make the project, run it and commit it. If the table cannot be used, nothing is left."""
    if not data.exists():
        raise UserError(f"There is no {data}. Check the path after --data.")
    project, data = project.resolve(), data.absolute()
    if data.resolve() in (project, *project.parents):
        raise UserError(f"{project} would lie inside the data's folder. Choose another place.")
    point, *others = overrides.grid(settings)
    if others:
        raise UserError("-S takes one value for each key here; write a list as [a,b].")

    environment = {"DVC_ROOT": str(project)}
    with _alone(project):
        with _claimed(project, data) as on_failure:
            with chdir(project):
                _lay_out(project, data, target, point, on_failure)
            try:
                with warm.opened(project) as repo:
                    choose = partial(prepare_and_choose, point=point)
                    warm.reproduce(repo, environment, {"prepare": choose})
                failure = None
            except warm.StageFailed as error:
                if error.stage in ("check", "prepare"):
                    raise
                failure = error
        _commit(project)
        if failure:
            raise UserError(
                f"{failure}\nThe project is in {project}; run `dvc repro` there to go on."
            )
        with redirect_stdout(None):  # Tags the run with that commit too.
            warm.run_module("stages.track", project, environment)
        (project / UNFINISHED).unlink()


def _lay_out(project: Path, data: Path, target: str, point: list[str], undo: ExitStack) -> None:
    if _inside_repository(project):
        undo.callback(_unstage, project)
    else:
        git(project, "init", "--quiet")
    for name, text in template().items():
        write_text(Path(name), text)
    values = {"prepare.target": target, "prepare.positive": None, "track.experiment": project.name}
    overrides.set_values(PARAMS, values)
    if cache := ensure_ascii_cache(project):
        undo.callback(remove, cache)
    overrides.set_values(PARAMS, {"prepare.data": tables.bring(data).as_posix()})
    overrides.apply(PARAMS, point)
    load_params()


def _inside_repository(project: Path) -> bool:
    """A repository that ignores the folder, as one of a home folder may, does not count."""
    try:
        others = git(project, "ls-files", "--others", "--exclude-standard", "--", PRIVATE)
    except UserError:
        return False
    return bool(others)


def _unstage(project: Path) -> None:
    with suppress(UserError):
        git(project, "rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch", ".")


def _commit(project: Path) -> None:
    """Only this folder: a repository round it keeps whatever else is staged."""
    git(project, "add", "--all", ".")
    options = ("--quiet", "--no-verify", "--no-gpg-sign", "--allow-empty")
    git(project, "commit", *options, "-m", f"Start {project.name}", ".", **identity(project))


@contextmanager
def _alone(project: Path) -> Iterator[None]:
    """The lock lies outside the folder, which may have to be removed while it is held."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(project))).hexdigest()[:16]
    path = Path(tempfile.gettempdir(), f"logitpath-new-{name}.lock")
    try:
        held = FileLock(path).acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another `logitpath new` is making {project}.") from None
    with held:
        try:
            yield
        finally:
            # Safe while it is held: filelock takes no lock on a deleted file. On Windows this
            # fails, and filelock deletes it on release.
            remove(path)


@contextmanager
def _claimed(project: Path, data: Path) -> Iterator[ExitStack]:
    """The folder, empty, and what to undo if the block fails."""
    existed = project.exists()
    if existed and (data.resolve().is_relative_to(project) or not _is_free(project, data)):
        raise UserError(f"{project} is not an empty folder. Choose another name.")
    write_text(project / UNFINISHED, str(os.getpid()))
    _empty(project)
    with ExitStack() as undo:
        undo.callback(_abandon, project, existed)
        yield undo
        undo.pop_all()


def _is_free(project: Path, data: Path) -> bool:
    """Empty, or holding only what a `logitpath new` that was killed or failed has left."""
    if not project.is_dir():
        return False
    if not (project / UNFINISHED).exists():
        return all(path.name == PRIVATE.name for path in project.iterdir())
    files = {project / name: text for name, text in template().items()}
    ours = {project / "stages", *files, *(p for name in MADE.split() for p in project.glob(name))}
    stages, raw = project.glob("stages/*.py"), (project / RAW).glob("[!.]*")
    return (
        ours.issuperset(project.iterdir())
        and all(path.read_text("utf-8", "replace") == files.get(path) for path in stages)
        and all(path.name.removesuffix(".dvc") == data.name for path in raw)
    )


def _empty(project: Path) -> bool:
    """Remove all but the mark of an unfinished project. Returns whether all of that went."""
    kept = (project / PRIVATE, project / UNFINISHED)
    return all([remove(p) for p in (*project.iterdir(), *kept[0].iterdir()) if p not in kept])  # noqa: C419


def _abandon(project: Path, existed: bool) -> None:
    """Windows cannot delete an open file. The mark then stays, and the next try deletes it."""
    if _empty(project):
        remove(project / PRIVATE if existed else project)
