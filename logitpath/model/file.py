"""model.json: write it, and read it back with every field checked. See docs/model-format.md."""

import json
import math
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from logitpath.columns.column import Column, is_date_format
from logitpath.errors import UserError
from logitpath.files import write_text
from logitpath.layout import MODEL
from logitpath.model.format_1 import converted
from logitpath.model.model import Model, Part, Spread
from logitpath.solver.families import family_of
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.table import from_json, to_json
from logitpath.terms.term import Term

FORMAT = "logitpath-model"
FORMAT_VERSION = 2
_OPTIONAL = ("made_by", "encoding", "weight_kind", "trials", "group", "time")

_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist()
).encode
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """One line for each column and term, so that two models can be compared by eye or `diff`."""
    head = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "target": model.target.to_json(),
        "family": model.family.name,
    } | {key: getattr(model, key) for key in ("classes", "weight", "threshold", "intercept")}
    head |= {key: value for key in _OPTIONAL if (value := getattr(model, key))}
    lists = {
        "columns": [column.to_json() for column in model.basis.columns],
        "terms": [{"term": to_json(t), "coef": c, "average": a} for t, c, a in model.parts()],
        "spreads": [{"column": name, **each._asdict()} for name, each in model.spreads.items()],
    }
    lines = [f" {_encode(key)}: {_encode(value)}" for key, value in head.items()]
    for key, entries in lists.items():
        lines.append(f' "{key}": [\n' + ",\n".join(f"  {_encode(e)}" for e in entries) + "\n ]")
    write_text(Path(path), "{\n" + ",\n".join(lines) + "\n}\n")


def load(path: str | os.PathLike[str] = MODEL) -> Model:
    """Open a model.json."""
    cure = "Copy it again, or rebuild it with `dvc repro`."
    try:
        content = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        raise UserError(f"There is no model at {path}. `dvc repro` writes {MODEL}.") from None
    except (ValueError, RecursionError):
        raise UserError(
            f"{path} is damaged or is not a logitpath model: it is not complete JSON. {cure}"
        ) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise UserError(f"{path} is not a logitpath model. A project keeps its own in {MODEL}.")
    version = content.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, from a newer logitpath; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade logitpath."
        )
    try:
        _require(type(version) is int and version > 0, "format_version")
        return _model(converted(content) if version == 1 else content)
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(f"{path} is damaged: {fault}. {cure}") from None


def _model(content: dict[str, Any]) -> Model:
    classes = _checked(content, "classes", list[str])
    _require(len(set(classes)) == len(classes) > 1, "classes")
    family = family_of(len(classes), content["family"] == "ordinal")
    _require(family.name == content["family"], "family")
    k = family.k
    threshold = _checked(content, "threshold", float | None)
    _require(threshold is None or (len(classes) == 2 and 0 <= threshold <= 1), "threshold")
    columns = [_column(entry) for entry in content["columns"]]
    _require(len({column.name for column in columns}) == len(columns), "name")
    model = Model(
        _column(content["target"]),
        classes,
        family,
        Basis([], []),
        np.empty((k, 0)),
        _array(content, "intercept", family.n_scores),
        np.empty((0, k)),
        threshold,
        _checked(content, "weight", str | None),
        {entry["column"]: _spread(entry) for entry in content["spreads"]},
        *(_checked(content, key, str) if key in content else None for key in _OPTIONAL),
    ).with_parts(columns, [_part(entry, k) for entry in content["terms"]])
    model.predict_proba([])  # Fails if the terms do not fit the columns.
    return model


def _column(entry: dict[str, Any]) -> Column:
    for key in entry:
        _require(key in _hints(Column) and _conforms(entry[key], _hints(Column)[key]), key)
    column = Column(**entry)
    _require(len(set(column.levels)) == len(column.levels), "levels")
    _require(column.decimal in (".", ","), "decimal")
    _require(column.date_format is None or is_date_format(column.date_format), "date_format")
    _require(len(column.usual) in (0, 2), "usual")
    _require(column.step is None or column.step > 0, "step")
    return column


def _part(entry: dict[str, Any], k: int) -> Part:
    term = from_json(entry["term"])
    for key, hint in _hints(type(term)).items():
        _checked(vars(term), key, hint)
    size = len(term.names())
    _require(len(term.mean) == len(term.std) == size, "mean")
    return Part(term, _array(entry, "coef", k, size), _array(entry, "average", k))


def _spread(entry: dict[str, Any]) -> Spread:
    spread = Spread(*(_checked(entry, key, list[float]) for key in Spread._fields))
    _require(spread.edges == sorted(spread.edges), "edges")
    _require(len(spread.range) in (0, 2), "range")
    return spread


def _array(entry: dict[str, Any], key: str, *shape: int) -> np.ndarray:
    values = np.array(_checked(entry, key, list[list[float]] if shape[1:] else list[float]), float)
    _require(values.shape == shape, key)
    return values


def _checked(entry: dict[str, Any], key: str, hint: Any) -> Any:
    _require(_conforms(entry[key], hint), key)
    return entry[key]


def _conforms(value: Any, hint: Any) -> bool:
    if hint is float:
        return type(value) in (int, float) and math.isfinite(value)
    if hint is Term:
        return all(_conforms(vars(value)[k], own) for k, own in _hints(type(value)).items())
    if type(hint) is type:
        return type(value) is hint
    if get_origin(hint) is UnionType:
        return any(_conforms(value, option) for option in get_args(hint))
    if get_origin(hint) is Literal:
        return value in get_args(hint)
    if get_origin(hint) is dict:
        return type(value) is dict and all(_conforms(v, hint.__args__[1]) for v in value.values())
    return type(value) is list and all(_conforms(item, hint.__args__[0]) for item in value)


def _require(holds: bool, key: str) -> None:
    if not holds:
        raise ValueError(f'"{key}" has a value that no model has')
