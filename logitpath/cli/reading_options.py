"""The options that say how to read a file of new rows."""

import argparse
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from logitpath.errors import UserError

if TYPE_CHECKING:
    from logitpath.model.model import Model
    from logitpath.reading.options import Reading

READING_KEYS = ("encoding", "separator", "header", "sheet", "skip_rows")
READING_KEY = rf"prepare\.({'|'.join(READING_KEYS)})"


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    reading = parser.add_argument_group("how to read the file (worked out from it by default)")
    reading.add_argument("--encoding", help="utf-8, gbk, cp1252, ...")
    reading.add_argument("--separator", help='",", ";", tab, space, ...')
    reading.add_argument("--header", type=int, metavar="ROW", help="the row of names; 0 for none")
    reading.add_argument(
        "--skip-rows", type=int, default=0, metavar="N", help="rows between the header and the data"
    )
    reading.add_argument("--decimal", choices=(".", ","), help="default: as in training")
    reading.add_argument("--sheet", help="a workbook's sheet, by name or number")


@contextmanager
def named_as_options() -> Iterator[None]:
    """The reader's messages name its settings as params.yaml does."""
    try:
        yield
    except UserError as error:
        message = re.sub(READING_KEY, lambda key: "--" + key[1].replace("_", "-"), str(error))
        raise UserError(message) from None


def with_decimal(model: "Model", arguments: argparse.Namespace) -> "Model":
    if not arguments.decimal:
        return model
    columns = [replace(column, decimal=arguments.decimal) for column in model.basis.columns]
    return model.with_parts(columns, list(model.parts()))


def reading_for(models: Sequence["Model"], arguments: argparse.Namespace) -> "Reading":
    from logitpath.reading.options import Reading

    if arguments.skip_rows < 0:
        raise UserError("--skip-rows must be 0 or more.")
    columns = [column for model in models for column in (model.target, *model.basis.columns)]
    words = [word for column in columns for word in (column.name, *column.levels)]
    marks = {c.decimal for c in columns if c.kind == "number" and not c.date_format}
    return Reading(
        **{key: getattr(arguments, key) for key in READING_KEYS},
        trained_encoding=models[0].encoding,
        known=frozenset([*words, *models[0].classes]),
        decimal="," if marks == {","} else ".",
    )
