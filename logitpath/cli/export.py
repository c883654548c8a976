"""`logitpath export`: the model as SQL, as PMML, as a scorecard or as a calculator."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from logitpath.cli import options
from logitpath.errors import UserError
from logitpath.export.sql.engines import DIALECTS
from logitpath.files import check_ending, table_to_csv, write_csv, write_text
from logitpath.layout import MODEL
from logitpath.params.load import load_params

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

    card = forms.add_parser(
        "scorecard", help="points that add up to the odds; as .xlsx, a validation pack"
    )
    card.set_defaults(export=_scorecard)
    options.add_points(card, optional=False)
    options.add_language(card)
    options.add_points(sql)

    pmml = forms.add_parser("pmml", help="a PMML 4.4 model over typed fields")
    pmml.set_defaults(export=_pmml)

    calculator = forms.add_parser("calculator", help="one offline page that scores what is entered")
    calculator.set_defaults(export=_calculator)
    options.add_language(calculator)

    tables = forms.add_parser(
        "tables", help="the last run's tables, figures and methods, for a paper"
    )
    tables.set_defaults(export=_tables, model=str(MODEL))
    tables.add_argument("--out", type=Path, required=True, metavar="FILE", help=".docx or .xlsx")

    for form in (sql, card, pmml, calculator):
        options.add_model(form)
        form.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def run(arguments: argparse.Namespace) -> None:
    inputs = {options.model_path(arguments.model): "model"}
    with suppress(UserError):  # Outside a project there is no table.
        inputs[Path(load_params().prepare.data).expanduser()] = "data"
    if arguments.out:
        options.refuse_overwriting(arguments.out, inputs)
    arguments.export(arguments)


def _sql(arguments: argparse.Namespace) -> None:
    from logitpath.export.sql.query import to_sql

    check_ending(arguments.out, "SQL", [".sql"])
    model = options.open_model(arguments.model)
    form = arguments.table, arguments.dialect, arguments.keep, arguments.typed
    _write(arguments.out, to_sql(model, *form, options.scale_of(arguments)))


def _pmml(arguments: argparse.Namespace) -> None:
    from logitpath.export.pmml import to_pmml

    check_ending(arguments.out, "PMML", [".pmml", ".xml"])
    _write(arguments.out, to_pmml(options.open_model(arguments.model)))


def _calculator(arguments: argparse.Namespace) -> None:
    from logitpath.export.calculator import calculator_page

    check_ending(arguments.out, "a web page", [".html", ".htm"])
    model = options.open_model(arguments.model)
    _write(arguments.out, calculator_page(model, options.language_for(model, arguments.language)))


def _tables(arguments: argparse.Namespace) -> None:
    from logitpath.export.paper.contents import NO_FONT, Paper, last_run
    from logitpath.export.paper.excel import write_excel
    from logitpath.export.paper.word import write_word
    from logitpath.wording import speaking

    write = {".docx": write_word, ".xlsx": write_excel}.get(arguments.out.suffix.lower())
    if not write:
        raise UserError("Give --out a name that ends in .docx, for Word, or .xlsx, for Excel.")
    results = last_run()
    with speaking(results.language):
        write(arguments.out, paper := Paper.of(results))
    print(f"Wrote {len(paper.tables)} tables and {len(paper.plates)} figures to {arguments.out}.")
    if results.penalized:
        print(
            "Note: For a baseline table and p-values, set train.penalty to none.", file=sys.stderr
        )
    if paper.lacks_font:
        print(NO_FONT, file=sys.stderr)


def _scorecard(arguments: argparse.Namespace) -> None:
    from logitpath.export.scorecard import how_to_read, scorecard

    check_ending(arguments.out, "CSV or Excel", [".csv", ".xlsx"])
    scale = options.scale_of(arguments)
    assert scale
    model = options.open_model(arguments.model)
    table = scorecard(model, scale)
    if arguments.out and arguments.out.suffix.lower() == ".xlsx":
        from logitpath.export.pack.sheets import pack_sheets
        from logitpath.export.workbook import write_workbook

        sheets = pack_sheets(model, scale, options.language_for(model, arguments.language))
        write_workbook(arguments.out, sheets)
    elif arguments.out:
        write_csv(arguments.out, table_to_csv(table))
    else:
        _write(None, table_to_csv(table))
    print(how_to_read(model, scale), file=sys.stderr)


def _write(out: Path | None, text: str) -> None:
    if out:
        write_text(out, text)
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
