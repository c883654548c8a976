"""`logitpath export`: the model as SQL or as a scorecard."""

import argparse
import sys
from pathlib import Path

from logitpath.cli.model_option import add_model_option, model_path, open_model
from logitpath.errors import UserError
from logitpath.export.sql.engines import DIALECTS
from logitpath.files import table_to_csv, write_csv, write_text

ALIASES = {"postgres": "postgresql"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    forms = parser.add_subparsers(required=True, metavar="FORM")
    sql = forms.add_parser("sql", help="one SELECT that scores the raw table")
    sql.set_defaults(export=_sql)
    sql.add_argument("--table", default="data", help="name or schema.name (default: data)")
    sql.add_argument(
        "--dialect",
        type=lambda text: ALIASES.get(text.lower(), text.lower()),
        choices=list(DIALECTS),
        default="sqlite",
        help="default: sqlite",
    )
    sql.add_argument(
        "--keep", nargs="*", metavar="COLUMN", help="the table's columns to return (default: all)"
    )
    sql.add_argument(
        "--typed",
        action="store_true",
        help="a shorter, faster query for a table whose numbers and dates are not stored as text",
    )

    card = forms.add_parser("scorecard", help="a table of points that add up to the odds")
    card.set_defaults(export=_scorecard)
    card.add_argument("--base-score", type=float, default=600, help="default: 600")
    card.add_argument(
        "--base-odds", type=float, default=50, help="the odds at the base score (default: 50, to 1)"
    )
    card.add_argument(
        "--pdo", type=float, default=20, help="points to double the odds (default: 20)"
    )
    card.add_argument(
        "--odds-of",
        metavar="CLASS",
        help="the class that points favour (default: the positive one)",
    )
    card.add_argument("--decimals", type=int, default=2, help="0 for whole points (default: 2)")

    for form in (sql, card):
        add_model_option(form)
        form.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def run(arguments: argparse.Namespace) -> None:
    if arguments.out and arguments.out.resolve() == model_path(arguments.model).resolve():
        raise UserError(f"--out would overwrite the model, {arguments.model}. Name another file.")
    arguments.export(arguments)


def _sql(arguments: argparse.Namespace) -> None:
    from logitpath.export.sql.query import to_sql

    model = open_model(arguments.model)
    query = to_sql(model, arguments.table, arguments.dialect, arguments.keep, arguments.typed)
    if arguments.out:
        write_text(arguments.out, query)
    else:
        sys.stdout.buffer.write(query.encode())


def _scorecard(arguments: argparse.Namespace) -> None:
    from logitpath.export.scorecard import Scale, how_to_read, scorecard

    scale = Scale(**{field: getattr(arguments, field) for field in Scale.__dataclass_fields__})
    model = open_model(arguments.model)
    table = scorecard(model, scale)
    if arguments.out:
        write_csv(arguments.out, table_to_csv(table))
    else:
        sys.stdout.buffer.write(table_to_csv(table).encode())
        sys.stdout.flush()
    print(how_to_read(model, scale), file=sys.stderr)
