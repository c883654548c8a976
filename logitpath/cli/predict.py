"""`logitpath predict`: score the rows of a file, a folder of files or a pipe."""

import argparse
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

from logitpath.batch.added_columns import AddedColumns
from logitpath.batch.job import Job
from logitpath.batch.output import status_of
from logitpath.batch.reasons import class_to_explain
from logitpath.cli import options
from logitpath.errors import UserError
from logitpath.files import check_ending
from logitpath.project.scored import hide_from_git


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_model(parser)
    add("--out", type=Path, metavar="FILE", help="default: standard output")
    add("--reasons", type=int, default=0, metavar="N", help="add each row's N main reasons")
    add("--reasons-for", metavar="CLASS", help="what they speak for (default: the prediction)")
    add("--rejects", type=Path, metavar="FILE", help="write unreadable rows here; score the rest")
    add(
        "--extrapolate",
        action="store_true",
        help="score even where most of a column lies outside all that training saw",
    )
    add(
        "--drift",
        action="store_true",
        help="report how far each column has moved since training and, given labels, the scores",
    )
    add(
        "--engine",
        choices=("stream", "dask"),
        default="stream",
        help="dask: the workers read and score the rows, and write them to the folder --out",
    )
    options.add_points(parser)
    options.add_reading(parser)


def run(arguments: argparse.Namespace) -> None:
    # So that being told to stop removes the half-written output, as an error does.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with options.named_as_options():
            _predict(arguments)
    finally:
        signal.signal(signal.SIGTERM, before)


def _predict(arguments: argparse.Namespace) -> None:

    path = None if arguments.file == "-" else Path(arguments.file)
    out = None if str(arguments.out) == "-" else arguments.out
    if arguments.reasons < 0:
        raise UserError("--reasons must be 0 or more.")
    if arguments.reasons_for is not None and not arguments.reasons:
        raise UserError("--reasons-for needs --reasons N.")
    rejects = arguments.rejects
    for written in (out, rejects) if rejects else (out,):
        _check_output(written, path, options.model_path(arguments.model))
    if out and rejects and out.resolve() == rejects.resolve():
        raise UserError("--out and --rejects must be different files.")
    model = options.open_model(arguments.model, arguments.decimal)
    reading = options.reading_for([model], arguments)._replace(keep_uneven=bool(rejects))
    source, points = str(path or "the input"), options.scale_of(arguments)
    added = AddedColumns(model, source, arguments.reasons, points, arguments.drift, bool(rejects))
    if arguments.reasons_for is not None:
        added = replace(added, reasons_for=class_to_explain(model, arguments.reasons_for))
    job = Job(added, reading, rejects, arguments.extrapolate)
    if arguments.engine == "stream":
        remarks = job.streamed(path, out)
    elif path and out:
        remarks = job.on_dask(path, out)
    else:
        raise UserError("--engine dask needs a file or folder to read, and --out FOLDER.")
    hide_from_git(path, out, rejects)
    for remark in remarks:
        print(remark, file=sys.stderr)


def _check_output(out: Path | None, source: Path | None, model: Path) -> None:

    def status(path: Path) -> os.stat_result | None:
        return path.stat() if path.is_file() else None

    check_ending(out, "CSV", [".csv", ".tsv"])
    if out and source and source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        raise UserError(f"{out} lies in the folder being scored. Write the output elsewhere.")
    written = status(out) if out else status_of(sys.stdout.buffer)
    read = status(source) if source else status_of(sys.stdin.buffer)
    for name, other in (("input", read), ("model", status(model))):
        if written and other and os.path.samestat(written, other):
            raise UserError(f"The output would overwrite the {name}. Write it to another file.")
