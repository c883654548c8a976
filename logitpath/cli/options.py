"""The options that `predict`, `validate` and `export` share, each beside what it gives."""

import argparse
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from logitpath.errors import UserError
from logitpath.layout import MODEL
from logitpath.model.file import load
from logitpath.model.model import Model
from logitpath.model.points import PointScale
from logitpath.reading.options import Reading
from logitpath.wording import LANGUAGES, language_of

MODEL_HELP = f"a model.json, runs:/ID/model or models:/NAME/VERSION (default: {MODEL})"
IN_MLFLOW = ("runs:/", "models:/")
READING_KEYS = ("encoding", "separator", "header", "sheet", "skip_rows")
READING_KEY = rf"prepare\.({'|'.join(READING_KEYS)})"


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=str(MODEL), help=MODEL_HELP)


def model_path(source: str) -> Path:
    return Path(source, MODEL.name) if Path(source).is_dir() else Path(source)


def open_model(source: str, decimal: str | None = None) -> Model:
    model = _from_mlflow(source) if source.startswith(IN_MLFLOW) else load(model_path(source))
    if model.inputs_note:
        print(f"Note: {model.inputs_note}", file=sys.stderr)
    if not decimal:
        return model
    columns = [replace(column, decimal=decimal) for column in model.basis.columns]
    return model.with_parts(columns, list(model.parts()))


def _from_mlflow(source: str) -> Model:
    from logitpath.tracking.store import download

    if source.startswith("runs:/") and source.rstrip("/").count("/") == 1:
        source = source.rstrip("/") + "/model"
    # Only the model's file is read: the code beside it is never run.
    with TemporaryDirectory() as folder:
        return load(download(source, Path(folder)) / MODEL.name)


def refuse_overwriting(out: Path, inputs: Mapping[Path, str]) -> None:
    """`inputs` says what each file or folder is."""
    for read, what in inputs.items():
        mine, theirs = out.resolve(), read.resolve()
        if mine.is_relative_to(theirs) or theirs.is_relative_to(mine):
            harm = "overwrite" if theirs.is_relative_to(mine) else "become part of"
            raise UserError(f"{out} would {harm} the {what}, {read}. Name another with --out.")


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", choices=LANGUAGES, help="default: plot.language, or that of the columns"
    )


def language_for(model: Model, given: str | None) -> str:
    from logitpath.params.load import load_params

    with suppress(UserError):  # A model's file needs no project.
        given = given or load_params().plot.language
    names = (column.label or column.name for column in (*model.basis.columns, model.target))
    return given if given and given != "auto" else language_of(names)


def add_points(parser: argparse.ArgumentParser, optional: bool = True) -> None:
    add = parser.add_argument_group("points").add_argument
    if optional:
        add("--points", action="store_true", help="add the scorecard's total")
    add("--base-score", type=float, help="default: 600")
    add("--base-odds", type=float, help="the odds at that score (default: 50, to 1)")
    add("--pdo", type=float, help="points to double the odds (default: 20)")
    add("--odds-of", metavar="CLASS", help="the class that points favour (default: the safe one)")
    add("--decimals", type=int, help="of the points (default: 0)")


def scale_of(arguments: argparse.Namespace) -> PointScale | None:
    """None if no points were asked for."""
    given = {key: getattr(arguments, key) for key in PointScale.__dataclass_fields__}
    given = {key: value for key, value in given.items() if value is not None}
    return PointScale(**given) if given or getattr(arguments, "points", True) else None


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The file of new rows, and how to read it."""
    parser.add_argument("file", metavar="FILE", help="a table, a folder of them, or - for a pipe")
    group = parser.add_argument_group("how to read the file (worked out from it by default)")
    add = group.add_argument
    add("--encoding", help="utf-8, gbk, cp1252, ...")
    add("--separator", help='",", ";", tab, space, ...')
    add("--header", type=int, metavar="ROW", help="the row of names; 0 for none")
    add("--skip-rows", type=int, default=0, metavar="N", help="rows between header and data")
    add("--decimal", choices=(".", ","), help="default: as in training")
    add("--sheet", help="a workbook's sheet, by name or number")


def reading_for(models: Sequence[Model], arguments: argparse.Namespace) -> Reading:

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


@contextmanager
def named_as_options() -> Iterator[None]:
    """The reader's messages name its settings as params.yaml does."""
    try:
        yield
    except UserError as error:
        message = re.sub(READING_KEY, lambda key: "--" + key[1].replace("_", "-"), str(error))
        raise UserError(message) from None
