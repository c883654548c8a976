"""logitpath use RUN [--with-table]"""

import argparse

from logitpath.terminal import quick_imports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("wanted", metavar="RUN", help="a run's name, short key or MLflow id")
    parser.add_argument(
        "--with-table",
        action="store_true",
        help="also take the run's table out of DVC's cache, as a file beside the present one",
    )


def run(arguments: argparse.Namespace) -> None:
    with quick_imports():
        from logitpath.project.use import use

    use(arguments.wanted, arguments.with_table)
