"""logitpath sweep -S train.C=0.01,0.1,1 [-S ...]"""

import argparse
from pathlib import Path

from logitpath.errors import UserError
from logitpath.params.load import load_params
from logitpath.sweep.pool import preload
from logitpath.terminal import quick_imports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-S",
        "--set-param",
        action="append",
        required=True,
        metavar="section.key=a,b,c",
        help="values to try, as for `dvc exp run`; or 'train.C=logrange(0.001,100,11)' for 11 "
        "log-spaced ones (a larger C is a weaker penalty)",
    )
    parser.add_argument("-j", "--jobs", type=int, help="workers (default: one for each core)")


def run(arguments: argparse.Namespace) -> None:

    if arguments.jobs is not None and arguments.jobs < 1:
        raise UserError("--jobs must be 1 or more.")
    load_params()
    preload(["logitpath.sweep.preloaded"])
    with quick_imports():
        from logitpath.cli.compare import show
        from logitpath.sweep.run import sweep

    failed = sweep(Path.cwd().resolve(), arguments.set_param, arguments.jobs)
    try:
        show()
    finally:
        if failed:
            lines = "".join(f"\n  {result.point}: {result.error}" for result in failed)
            raise UserError(f"{len(failed)} of the points failed:{lines}")
