"""Let DVC reproduce a pipeline while its `python -m stages.NAME` commands run in this process.

DVC still decides the order, what is skipped and what is restored; only start-up is saved.
"""

import logging
import os
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager
from functools import partial
from operator import call
from pathlib import Path
from typing import Any
from unittest.mock import patch

import dvc.stage.run
from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo

# Now, or the variables that it sets would be undone with those of the first stage to import it.
import logitpath.tracking  # noqa: F401
from logitpath.errors import UserError
from logitpath.terminal import INTERRUPTED

STAGE_COMMAND = re.compile(r"python3? -m (stages\.\w+)")


class StageFailed(UserError):
    def __init__(self, stage: str, message: str) -> None:
        self.stage = stage
        super().__init__(message)


@contextmanager
def opened(project: Path, config: dict[str, Any] | None = None) -> Iterator[Repo]:
    """The DVC project, with its folder as the working one and DVC's errors as short ones."""
    logging.getLogger("dvc").setLevel(logging.ERROR)  # The stages say what they do.
    try:
        with chdir(project), Repo(str(project), config=config) as repo, lock_repo(repo):
            repo.scm_context.quiet = True
            yield repo
    except DvcException as error:
        # DVC wraps the error that says most in ones that say less.
        cause: BaseException = error
        while isinstance(cause, DvcException) and cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, UserError | OSError):
            raise cause from None
        raise UserError(f"DVC: {' '.join(str(cause).split())}") from None


def reproduce(
    repo: Repo,
    environment: Mapping[str, str],
    wrappers: Mapping[str, Callable[[Callable[[], None]], None]] = {},
) -> None:
    """As `dvc repro`, with these variables set. A stage's wrapper is handed what runs it."""
    as_subprocess, project = dvc.stage.run.cmd_run, Path(repo.root_dir)

    def run_command(stage: Any, dry: bool = False, run_env: Any = None) -> None:
        module = STAGE_COMMAND.fullmatch(str(stage.cmd))
        if module and project.samefile(stage.wdir):
            variables = {**environment, "DVC_STAGE": stage.addressing}
            wrappers.get(stage.name, call)(partial(run_module, module[1], project, variables))
        else:
            as_subprocess(stage, dry, dict(environment))

    # Stages that do get a process of their own must find this Python.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    with patch.dict(os.environ, PATH=path), patch.object(dvc.stage.run, "cmd_run", run_command):
        # DVC's own way rewrites dvc.lock after each stage, which takes longer than the stages.
        ran = repo.reproduce(repro_fn=lambda stage, **options: stage.reproduce(**options))
    for path in {stage.path for stage in ran}:
        stages = [stage for stage in ran if stage.path == path]
        stages[0].dvcfile.dump_stages(stages, update_pipeline=False)


def run_module(module: str, project: Path, environment: Mapping[str, str]) -> None:
    """As `python -m module` in the project's folder."""
    stage = module.rpartition(".")[2]
    with (
        chdir(project),
        patch.dict(os.environ, environment),
        patch.object(sys, "path", [str(project), *sys.path]),
        patch.object(sys, "argv", [module]),
    ):
        try:
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        except SystemExit as ending:
            if ending.code == INTERRUPTED:
                raise KeyboardInterrupt from None
            if ending.code:
                raise StageFailed(stage, str(ending.code).removeprefix("Error: ")) from None
        except Exception as error:
            traceback.print_exc()
            raise StageFailed(stage, f"{type(error).__name__}: {error}") from None
