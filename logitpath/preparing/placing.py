"""Decide each row's class, side and fold, from a label and a key or two for each row."""

import hashlib
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from logitpath.blocks import Blocks, joined
from logitpath.columns.column import Column
from logitpath.columns.values import parse_date, parse_number
from logitpath.errors import UserError
from logitpath.params.settings import Prepare
from logitpath.preparing import split
from logitpath.preparing.guessing.cells import Cells
from logitpath.preparing.guessing.columns import Table
from logitpath.preparing.keys import Keys, Placement, keys_of
from logitpath.preparing.labels import Classes, choose_classes
from logitpath.preparing.weights import COUNTS, SAMPLING, counted_again, in_pieces, kind_of_weights
from logitpath.record import Record
from logitpath.rows.block import TEST


@dataclass(frozen=True)
class Placed:
    labels: Column
    classes: Classes
    weight_kind: str | None
    folds: int
    table_rows: int  # as they stand in the file
    # A row of counts is that many cases, and any other row is one.
    test_cases: int
    class_cases: np.ndarray
    class_weights: np.ndarray
    split_hash: str


def place_rows(
    settings: Prepare, table: Table, cells: Blocks[Cells], record: Record
) -> tuple[Placed, list[Placement]]:
    pieces = cells.collect(keys_of, table)
    keys = Keys(*joined(pieces))
    row, level, weight = _rows_in_use(settings, keys, int(table.rows_by_piece.sum()), record)
    kind = kind_of_weights(settings, weight)
    if kind == SAMPLING:
        weight = weight / weight.mean()
    labels = Column(settings.target, "category", ["no", "yes"]) if settings.trials else table.labels
    cases = np.bincount(level, weight if kind == COUNTS else None)
    classes = choose_classes(settings, labels, cases, np.bincount(level, weight), record)
    label = classes.of_level[level]

    if kind == COUNTS:
        whole, weight = in_pieces(weight)
        fold = _split(settings, table, keys, row[whole], label[whole], record)
        whole, weight, fold = counted_again(whole, weight, fold)
        row, label = row[whole], label[whole]
    else:
        fold = _split(settings, table, keys, row, label, record)
    if (returning := fold == split.LEFT_OUT).any():
        record.warn("groups_return", rows=len(np.unique(row[returning])), group=settings.group)
        row, label, weight, fold = (array[~returning] for array in (row, label, weight, fold))

    group = None if keys.group is None else split.by_first_appearance(keys.group)[row]
    firsts = np.cumsum([0, *(len(piece.level) for piece in pieces)])
    starts = np.cumsum(table.rows_by_piece) - table.rows_by_piece
    placements = []
    for number, (low, high) in enumerate(pairwise(np.searchsorted(row, firsts))):
        own = low + np.argsort(fold[low:high], kind="stable")
        placed = label[own], weight[own], fold[own], None if group is None else group[own]
        placements.append(Placement(starts[number], row[own] - firsts[number], *placed))

    each = weight if kind == COUNTS else np.ones(len(row))
    tested = np.bincount(label, each * (fold == TEST))
    if tested.any() and not tested.all():
        absent = [name for name, count in zip(classes.names, tested, strict=True) if not count]
        record.warn("class_not_tested", classes=absent)
    return Placed(
        labels,
        classes,
        kind,
        split.count_folds(fold),
        int(np.count_nonzero(np.diff(row))) + 1,
        int(tested.sum()),
        np.bincount(label, each).astype(int),
        np.bincount(label, weight),
        _split_hash(classes.names, label, fold, weight),
    ), placements


def _rows_in_use(
    settings: Prepare, keys: Keys, rows: int, record: Record
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their places among the keys, their labels and weights. A row of trials is a no and a yes."""
    weight = np.ones(len(keys.level)) if keys.weight is None else keys.weight
    labelled = keys.level >= 0
    if unlabelled := rows - int(labelled.sum()):
        record.note("unlabelled_rows", rows=unlabelled, target=settings.target)
    record.log_metrics({"unlabelled_rows": unlabelled})
    if weightless := int((labelled & (weight == 0)).sum()):
        record.note("weightless_rows", rows=weightless, column=settings.weight or settings.trials)
    if keys.successes is None:
        row = np.flatnonzero(labelled & (weight > 0))
        return row, keys.level[row], weight[row]
    outcomes = np.stack([weight - keys.successes, keys.successes], axis=1)
    row, level = np.nonzero(labelled[:, None] & (outcomes > 0))
    return row, level, outcomes[row, level]


def _split(
    settings: Prepare, table: Table, keys: Keys, row: np.ndarray, label: np.ndarray, record: Record
) -> np.ndarray:
    size, folds = settings.test_size, settings.folds
    group = None if keys.group is None else split.by_first_appearance(keys.group[row])
    cause = "Too few rows to split. Lower prepare.test_size, or set it to 0."
    if keys.time is not None and table.roles.time is not None:
        first = _first_test_time(settings, table.numbers[table.roles.time], keys.time[row])
        fold = split.timed(keys.time[row], label, size, folds, first)
        cure = "Set a later prepare.test_from" if settings.test_from else "Lower prepare.test_size"
        cause = (
            f'"{settings.time}" gives no split by time: every class must occur early enough to '
            f"leave later times for validation and for the test. {cure}, or set prepare.time to "
            "null."
        )
        if group is not None and split.count_folds(fold):
            fold = split.without_returning_groups(fold, group)
            cause = (
                f'The groups of "{settings.group}" run through all of "{settings.time}", so no '
                "split keeps to both. Set prepare.group or prepare.time to null."
            )
    elif group is not None:
        fold = split.grouped(label, group, size, folds, settings.seed)
        cause = (
            f'"{settings.group}" has too few groups ({group.max() + 1}) to train on every class '
            "and still hold some out. Use a finer prepare.group, or set prepare.test_size to 0."
        )
    else:
        fold = split.stratified(label, size, folds, settings.seed)

    made = split.count_folds(fold)
    if not made or ((size or settings.test_from) and not (fold == TEST).any()):
        raise UserError(cause)
    if made < folds:
        record.note("fewer_folds", made=made, asked=folds)
    return fold


def _first_test_time(settings: Prepare, column: Column, time: np.ndarray) -> float | None:
    text = settings.test_from
    if text is None:
        return None
    first = parse_date(text, column.date_format) if column.date_format else parse_number(text, ".")
    if first is None:
        kind = 'a date such as "2024-07-01"' if column.date_format else "a number"
        raise UserError(f'prepare.test_from must be {kind}, as "{column.name}" holds, not {text}.')
    if not time.min() < first <= time.max():
        side = "before" if first <= time.min() else "on or after"
        raise UserError(f'No row of "{column.name}" is {side} {text}. Change prepare.test_from.')
    return first


def _split_hash(classes: list[str], label: np.ndarray, fold: np.ndarray, weight: np.ndarray) -> str:
    """The same whichever class is the positive one."""
    # Scaling sampling weights changes their last digits. Stored runs hashed them as doubles.
    rounded = weight.astype(np.float32).astype(float)
    digest = hashlib.sha256("\n".join(sorted(classes)).encode())
    for array in (np.argsort(np.argsort(classes)).astype(np.int8)[label], fold, rounded):
        digest.update(array.tobytes())
    return digest.hexdigest()
