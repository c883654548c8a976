"""logitpath new DIR --data FILE --target COLUMN [-S section.key=value]..."""

import argparse
from pathlib import Path

from logitpath.layout import PARAMS, REPORT
from logitpath.params.load import load_params
from logitpath.terminal import command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--data", type=Path, required=True, metavar="FILE", help="the table")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    parser.add_argument(
        "-S",
        "--set-param",
        action="append",
        default=[],
        metavar="section.key=value",
        help="a setting of params.yaml, such as train.C=auto or 'prepare.drop=[id,name]'",
    )


def run(arguments: argparse.Namespace) -> None:
    from logitpath.project.new import create

    create(arguments.folder, arguments.data, arguments.target, arguments.set_param)
    then = "export tables --out tables.docx"
    if load_params(arguments.folder / PARAMS).train.penalized:
        then = "sweep -S train.C=0.01,0.1,1,10 -S train.penalty=l1,l2"
    print(
        f"\nThe report is {arguments.folder / REPORT}. Next:\n"
        f"  {command('cd', arguments.folder)}\n"
        f"  logitpath {then}\n"
        "  logitpath ui"
    )
