"""model.json: write it, and read it back with every field checked. See docs/model-format.md."""

import json
import math
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from logitpath.columns.column import Column
from logitpath.errors import UserError
from logitpath.files import write_text
from logitpath.layout import MODEL
from logitpath.model.features import CategoryFeature, Feature, NumberFeature
from logitpath.model.model import Model

FORMAT = "logitpath-model"
FORMAT_VERSION = 1

_to_json = json.JSONEncoder(
    ensure_ascii=False,
    allow_nan=False,
    default=lambda value: value.to_json() if isinstance(value, Column) else value.tolist(),
).encode


def save(model: Model, path: Path) -> None:
    """One line for each column, so that two models can be compared by eye or by `diff`."""
    head = {"format": FORMAT, "format_version": FORMAT_VERSION}
    head |= {f.name: getattr(model, f.name) for f in fields(model) if f.name != "features"}
    lines = [f" {_to_json(key)}: {_to_json(value)},\n" for key, value in head.items()]
    features = ",\n".join(f"  {_to_json(vars(feature))}" for feature in model.features)
    write_text(Path(path), "{\n" + "".join(lines) + f' "features": [\n{features}\n ]\n}}\n')


def load(path: str | os.PathLike[str] = MODEL) -> Model:
    """Open a model.json."""
    try:
        content = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        raise UserError(f"There is no model at {path}. `dvc repro` writes {MODEL}.") from None
    except (ValueError, RecursionError):
        raise UserError(
            f"{path} is damaged or is not a logitpath model: it is not complete JSON. "
            "Copy it again, or rebuild it with `dvc repro`."
        ) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise UserError(f"{path} is not a logitpath model. A project keeps its own in {MODEL}.")
    version = content.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, from a newer logitpath; this one reads "
            f"version {FORMAT_VERSION}. Upgrade logitpath."
        )
    try:
        _require(version == FORMAT_VERSION, "format_version")
        return _model(content)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(
            f"{path} is damaged: {fault}. Copy it again, or rebuild it with `dvc repro`."
        ) from None


def _model(content: dict[str, Any]) -> Model:
    classes, threshold = content["classes"], content["threshold"]
    _require(_distinct_texts(classes) and len(classes) > 1, "classes")
    _require(isinstance(content["weight"], str | None), "weight")
    k = 1 if len(classes) == 2 else len(classes)
    if threshold is not None:
        _require(k == 1 and 0 <= float(_numbers(content, "threshold")) <= 1, "threshold")
    _require(isinstance(content["features"], list), "features")
    features = [_feature(entry, k) for entry in content["features"]]
    _require(_distinct_texts([feature.column.name for feature in features]), "name")
    target, intercept = Column.from_json(content["target"]), _numbers(content, "intercept", k)
    return Model(target, classes, content["weight"], threshold, intercept, features)


def _feature(entry: dict[str, Any], k: int) -> Feature:
    column = Column.from_json(entry["column"])
    average = _numbers(entry, "average", k)
    if column.kind == "category":
        size = len(column.levels)
        effects = _numbers(entry, "effects", size, k)
        return CategoryFeature(column, effects, average, _numbers(entry, "shares", size))
    edges = _numbers(entry, "edges", len(entry["edges"]))
    _require(entry["edges"] == sorted(entry["edges"]), "edges")
    return NumberFeature(
        column=column,
        coef=_numbers(entry, "coef", k),
        missing=_numbers(entry, "missing", k),
        average=average,
        mean=float(_numbers(entry, "mean")),
        std=float(_numbers(entry, "std")),
        edges=edges,
        shares=_numbers(entry, "shares", len(edges) + 2),
    )


def _numbers(entry: dict[str, Any], key: str, *shape: int) -> np.ndarray:
    values = np.array(entry[key], dtype=object)
    cells = values.ravel().tolist()
    _require(values.shape == shape and set(map(type, cells)) <= {int, float}, key)
    _require(all(map(math.isfinite, cells)), key)
    return values.astype(float)


def _texts(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _distinct_texts(values: Any) -> bool:
    return _texts(values) and len(set(values)) == len(values)


def _require(holds: bool, key: str) -> None:
    if not holds:
        raise ValueError(f'"{key}" has a value that no model has')
