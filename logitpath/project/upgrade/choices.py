"""The settings that make this release fit the model that 0.1.0's defaults gave."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from logitpath.columns.column import MISSING, Column
from logitpath.errors import UserError, listed
from logitpath.files import read_json
from logitpath.layout import PREPARED, PRIVATE, REPORTS
from logitpath.params.settings import Params, Prepare
from logitpath.params.syntax import spelt
from logitpath.params.values import Bare
from logitpath.preparing.preparation import prepare_files
from logitpath.record import RECORD, Record
from logitpath.rows.block import Rows
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema
from logitpath.terms.kinds.levels import FEW_LEVELS

# 0.1.0 took none of these for a reference level while there was another.
VAGUE = ("na", "n/a", "nan", "null", "#n/a", "<na>", "\\n", "nat", "n.a.", ".", "--", "–", "—")


@dataclass
class Choices:
    values: dict[str, Any] = field(default_factory=dict)  # named as after -S
    reasons: dict[str, str] = field(default_factory=dict)  # what the default now is
    differences: list[str] = field(default_factory=list)  # what no setting brings back

    def keep(self, setting: str, value: Any, reason: str) -> None:
        self.values[setting], self.reasons[setting] = value, reason


@dataclass(frozen=True)
class Stored:
    """What 0.1.0 decided, from a project's outputs."""

    columns: dict[str, dict[str, Any]]
    classes: list[str]
    references: dict[str, str]
    split: str

    @classmethod
    def find(cls, params: Params) -> "Stored | None":
        """None if they are absent, or come from other settings."""
        try:
            prepare, scale = (read_json(REPORTS / s / RECORD) for s in ("prepare", "scale"))
            schema = read_json(PREPARED / "table.json")["schema"]
        except FileNotFoundError:
            return None
        now = json.loads(json.dumps(params.effective("prepare")))
        if prepare["params"] != {name: now.get(name) for name in prepare["params"]}:
            return None
        if "prepare.columns" in prepare["params"]:  # This release wrote them.
            return None
        columns = {column["name"]: column for column in schema["columns"]}
        references = scale["facts"].get("references", {})
        return cls(columns, schema["classes"], references, prepare["facts"]["split_hash"])


def old_choices(params: Params, stored: Stored | None) -> Choices:
    """Prepares the table by today's rules, and answers each difference with a setting."""
    choices = Choices()
    PRIVATE.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=PRIVATE) as scratch:
        folder = Path(scratch)
        settings = _weights(params, folder, choices)
        record = Record(folder)
        schema = prepare_files(settings, record, folder)
        wanted = _classes(settings, schema, stored, choices)
        wanted = _columns(wanted, schema, record, stored, choices)
        if wanted != settings:
            schema = prepare_files(wanted, record, folder)
    if stored.split != record.facts["split_hash"] if stored else settings.weight_kind == "counts":
        choices.differences.append("Other rows will be held out, and the folds will differ.")
    for column in schema.columns:
        _cells(settings, column, stored, choices)
    if not params.train.penalized:
        choices.keep(
            "train.gaps", "indicator", "rows with gaps are left out when there is no penalty"
        )
    return choices


def _weights(params: Params, folder: Path, choices: Choices) -> Prepare:
    settings = params.prepare
    if not settings.weight or settings.weight_kind:
        return settings
    alone = replace(settings, weight=None, features=(settings.weight,), drop=(), reference={})
    try:
        prepare_files(alone, Record(folder), folder)
        total, count, fractions = Prepared.load(folder).rows.sum(_weight_sums)
    except UserError:  # The real settings get the same error, with its cure.
        return settings
    kind = "sampling" if fractions else "counts"
    choices.keep("prepare.weight_kind", kind, "whole weights must be called counts or sampling")
    if fractions and params.train.penalized and isinstance(params.train.C, float):
        reason = "sampling weights are scaled to a mean of 1, which changes what C means"
        choices.keep("train.C", float(f"{params.train.C * total / count:.12g}"), reason)
    return replace(settings, weight_kind=kind)


def _weight_sums(rows: Rows) -> np.ndarray:
    weights = rows.numbers[rows.numbers > 0]
    return np.array([weights.sum(), len(weights), np.count_nonzero(weights % 1)])


def _columns(
    settings: Prepare, schema: Schema, record: Record, stored: Stored | None, choices: Choices
) -> Prepare:
    """The settings that give the old features, each of its old kind."""
    now = {column.name: column.kind for column in schema.columns}
    found = (finding for finding in record.findings if finding["code"] == "left_out_date")
    dates = [name for finding in found for name in finding["values"]["columns"]]
    before = list(stored.columns) if stored else [*now, *dates]
    if lost := [name for name in before if name not in now and name not in dates]:
        choices.differences.append(
            f"{listed(lost)} may identify people or rows, and will be left out; only "
            "prepare.features brings such a column back."
        )
    # Not by prepare.features, which would shut out every column that the table gains later.
    for name in (name for name in dates if name in before):
        choices.keep(f"prepare.columns.{spelt(name)}.type", "date", "a date is left out")
        settings = replace(settings, columns=settings.columns | {name: {"type": "date"}})
    if added := [name for name in now if name not in before]:
        choices.keep("prepare.drop", (*settings.drop, *added), f"{listed(added)} would be used")
        settings = replace(settings, drop=(*settings.drop, *added))
    for name, old in stored.columns.items() if stored else ():
        if now.get(name, old["kind"]) != old["kind"]:
            kind = "date" if "date_format" in old else old["kind"]
            choices.keep(f"prepare.columns.{spelt(name)}.type", kind, f"it is a {now[name]}")
            settings = replace(settings, columns=settings.columns | {name: {"type": kind}})
    return settings


def _classes(settings: Prepare, schema: Schema, stored: Stored | None, choices: Choices) -> Prepare:
    if not Bare(settings.positive or "").is_null or schema.labels is None:
        return settings
    before = stored.classes if stored else _in_old_order(schema.labels, schema.classes)
    if len(before) == 2:
        reason = f'the event is chosen by meaning or rarity, and is "{schema.classes[1]}"'
        choices.keep("prepare.positive", before[1], reason)
        return replace(settings, positive=before[1])
    if before == schema.classes or schema.target in settings.reference:
        return settings
    setting = f"prepare.columns.{spelt(schema.target)}.levels"
    choices.keep(setting, before, "the classes are in their natural order")
    return replace(settings, columns=settings.columns | {schema.target: {"levels": tuple(before)}})


def _cells(settings: Prepare, column: Column, stored: Stored | None, choices: Choices) -> None:
    name = spelt(column.name)
    told = {text.lower() for text in settings.missing}
    runs = [text for text in column.missing if text.lstrip("-").isdigit() and text not in told]
    if column.usual and runs:
        choices.keep(f"prepare.columns.{name}.missing", [], f"{listed(runs)} is read as a gap")
    if column.kind == "category" and column.reference is None:
        by_rule = min(
            _in_old_order(column, column.levels), key=lambda v: v.lower() in VAGUE, default=MISSING
        )
        before = stored.references.get(column.name, by_rule) if stored else by_rule
        # Levels that were passed over as too rare are passed over still.
        old_order = _in_old_order(column, column.levels)
        rare = old_order[: old_order.index(before)] if before in old_order else []
        rare = [v for v in rare if len(column.levels) > FEW_LEVELS and v.lower() not in VAGUE]
        if before in column.levels and before != next(v for v in column.levels if v not in rare):
            reason = f'the reference is the lowest level, "{column.levels[0]}"'
            choices.keep(f"prepare.reference.{name}", before, reason)


def _in_old_order(column: Column, levels: list[str]) -> list[str]:
    known = [level for level in levels if level != MISSING]
    return sorted(known, key=float if column.spelling == "number" else lambda v: (v.casefold(), v))
