"""The `--model` option: a file, a folder that holds one, or an MLflow URI."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from logitpath.layout import MODEL

if TYPE_CHECKING:
    from logitpath.model.model import Model


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=str(MODEL),
        help="a model.json, runs:/ID/model or models:/NAME/VERSION (default: %(default)s)",
    )


def model_path(source: str) -> Path:
    return Path(source, MODEL.name) if Path(source).is_dir() else Path(source)


def open_model(source: str) -> "Model":
    model = _load(source)
    if model.inputs_note:
        print(f"Note: {model.inputs_note}", file=sys.stderr)
    return model


def _load(source: str) -> "Model":
    from logitpath.model.file import load

    if not source.startswith(("runs:/", "models:/")):
        return load(model_path(source))

    from tempfile import TemporaryDirectory

    from logitpath.tracking.store import download

    if source.startswith("runs:/") and source.rstrip("/").count("/") == 1:
        source = source.rstrip("/") + "/model"
    # Only the model's file is read: the code beside it is never run.
    with TemporaryDirectory() as folder:
        return load(download(source, Path(folder)) / MODEL.name)
