"""The `--language` option of the commands that write a page or a workbook for a model."""

import argparse
from contextlib import suppress
from typing import TYPE_CHECKING

from logitpath.errors import UserError
from logitpath.params.load import load_params
from logitpath.wording import LANGUAGES, language_of

if TYPE_CHECKING:
    from logitpath.model.model import Model


def add_language_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", choices=LANGUAGES, help="default: plot.language, or that of the columns"
    )


def language_for(model: "Model", given: str | None) -> str:
    with suppress(UserError):  # A model's file needs no project.
        given = given or load_params().plot.language
    names = (column.label or column.name for column in (*model.basis.columns, model.target))
    return given if given and given != "auto" else language_of(names)
