"""Make a git and DVC project round a user's table."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path

from dvc.repo import Repo

from logitpath.errors import UserError
from logitpath.layout import PARAMS
from logitpath.params.load import load_params
from logitpath.project import overrides, warm
from logitpath.project.ascii_cache import ensure_ascii_cache
from logitpath.project.git import git, identity
from logitpath.project.inputs import files_of

# The wheel carries these under logitpath/template; in a checkout they are the checkout's own.
PACKAGE = Path(__file__).resolve().parents[1]
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
FILES = ("dvc.yaml", "params.yaml", ".gitignore", ".dvcignore", ".dvc/config")

# Larger data are read where they are, not copied into the project and again into DVC's cache.
LARGEST_COPIED = 10**9


def create(project: Path, data: Path, target: str, settings: Sequence[str]) -> None:
    """Make the project, run it and commit it. If the table cannot be used, nothing is left."""
    if project.exists() and (not project.is_dir() or any(project.iterdir())):
        raise UserError(f"{project} is not an empty folder. Choose another name.")
    if not data.exists():
        raise UserError(f"There is no {data}. Check the path after --data.")
    project, data = project.resolve(), data.absolute()
    if data.resolve() in (project, *project.parents):
        raise UserError(f"{project} would lie inside the data's folder. Choose another place.")
    point, *others = overrides.grid(settings)
    if others:
        raise UserError("-S takes one value for each key here; write a list as [a,b].")

    logging.getLogger("dvc").setLevel(logging.ERROR)  # The stages say what they do.
    environment = {"DVC_ROOT": str(project)}
    with _removed_on_failure(project):
        _lay_out(project, data, target, point)
        _commit(project, "Start the project")
        try:
            with warm.opened(project) as repo:
                warm.reproduce(repo, environment)
            failure = None
        except warm.StageFailed as error:
            if error.stage in ("check", "prepare"):
                raise
            failure = error
    if failure:
        raise UserError(f"{failure}\nThe project is in {project}; run `dvc repro` there to go on.")
    _commit(project, "Record the first run")
    with redirect_stdout(None):  # Tags the run with that commit too.
        warm.run_module("stages.track", project, environment)


def _lay_out(project: Path, data: Path, target: str, point: list[str]) -> None:
    git(project, "init", "--quiet")
    with chdir(project):
        with redirect_stdout(None):
            Repo.init().close()
        for name in (*FILES, *(f"stages/{path.name}" for path in TEMPLATE.glob("stages/*.py"))):
            Path(name).parent.mkdir(exist_ok=True)
            shutil.copyfile(TEMPLATE / name, name)

        files = files_of(data)
        copied = sum(path.stat().st_size for path in files) <= LARGEST_COPIED
        # In a folder of its own, the table's name cannot clash with a stage's output.
        place = Path("data", "raw", data.name) if copied else data
        values = {"prepare.data": place.as_posix(), "prepare.target": target}
        overrides.set_values(
            PARAMS, values | {"prepare.positive": None, "track.experiment": project.name}
        )
        overrides.apply(PARAMS, point)
        load_params()

        ensure_ascii_cache(project)
        if copied:
            for file in files:
                copy = place / file.relative_to(data)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
            with warm.opened(project) as repo:
                repo.add(str(place))


def _commit(project: Path, message: str) -> None:
    git(project, "add", "--all")
    git(
        project,
        "commit",
        "--quiet",
        "--no-verify",
        "--no-gpg-sign",
        "-m",
        message,
        **identity(project),
    )


@contextmanager
def _removed_on_failure(project: Path) -> Iterator[None]:
    existed = project.exists()
    project.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        cache = (project / ".dvc" / "cache").resolve()  # It may have moved out of the project.
        shutil.rmtree(cache, ignore_errors=True)
        for path in project.iterdir():
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
        if not existed:
            project.rmdir()
        raise
