"""logitpath add FILE"""

import argparse
from pathlib import Path

from logitpath.errors import UserError
from logitpath.layout import PARAMS
from logitpath.params.load import load_params
from logitpath.pipeline.steps import maker_of, steps


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="FILE", help="a table, or a folder of them")


def run(arguments: argparse.Namespace) -> None:
    from logitpath.project import overrides, tables
    from logitpath.project.template import require_current

    require_current(Path())
    before, pipeline = Path(load_params().prepare.data), steps()
    if not arguments.table.exists():
        raise UserError(f"There is no {arguments.table}. Check the path.")
    if maker := maker_of(arguments.table, pipeline):
        raise UserError(f"The stage {maker} writes {arguments.table}, so DVC has it already.")
    place = tables.bring(arguments.table)
    if place.is_absolute():
        print(f"{place} is too large to copy, so it is read where it is and DVC does not keep it.")
    else:
        print(f"DVC tracks {place}; git holds only {place}.dvc.")
    maker = maker_of(before, pipeline)
    if maker is None:
        overrides.set_values(PARAMS, {"prepare.data": place.as_posix()})
    if maker and not any(place in step.reads for step in pipeline.values()):
        print(f"Your stage {maker} makes the table: have it read this file, then run `dvc repro`.")
    else:
        print("It is now the project's table. Run `dvc repro`.")
