"""The `logitpath` command. Each subcommand is a module with `add_arguments` and `run`.

DVC and MLflow take seconds to import, so `run` does that: help and mistakes do not wait for them.
"""

import argparse
import os
import sys
from importlib import import_module

from logitpath import __version__
from logitpath.terminal import quick_imports, short_errors

PIPE_CLOSED = 141
COMMANDS = {
    "new": "make a project round a table, and run it",
    "add": "make a file the project's table, tracked by DVC",
    "sweep": "run a grid of settings as DVC experiments, and compare them",
    "compare": "rank the project's runs, and write a page to choose from",
    "use": "take a run's settings, and run them",
    "ui": "start the MLflow UI on this machine",
    "restore": "bring back a run that was deleted in MLflow, or that it refused",
    "predict": "score the rows of a file",
    "validate": "judge a model on rows that it never saw, or compare several",
    "export": "write the model as SQL, PMML, a scorecard or a calculator",
    "upgrade": "bring a project made by an older release up to date",
}


def main(argv: list[str] | None = None) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As in stages/, which may run in here.
    with short_errors():
        arguments = _parsed(sys.argv[1:] if argv is None else argv)
        try:
            arguments.run(arguments)
            sys.stdout.flush()
        except BrokenPipeError:  # As under `| head`. Python would try the pipe again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(PIPE_CLOSED) from None


def _parsed(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="logitpath", description="Fit, compare and ship a logistic regression."
    )
    parser.add_argument("--version", action="version", version=f"logitpath {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # Only the chosen command pays for its imports.
            with quick_imports():
                module = import_module(f"logitpath.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words or ["--help"])
