"""Decide each row's class, side and fold, from a label and a key or two for each row."""

import hashlib
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from logitpath.blocks import joined
from logitpath.errors import UserError, listed
from logitpath.params.settings import Prepare
from logitpath.preparing import split
from logitpath.preparing.frequencies import in_pieces, is_frequency_table
from logitpath.preparing.guessing.columns import Table
from logitpath.preparing.keys import Keys, Placement, keys_of
from logitpath.preparing.labels import choose_classes
from logitpath.record import Record
from logitpath.rows.block import TEST


@dataclass(frozen=True)
class Placed:
    classes: list[str]
    folds: int
    table_rows: int  # as they stand in the file
    test_rows: int
    class_counts: np.ndarray
    class_weights: np.ndarray
    training_weights: np.ndarray  # of each class
    split_hash: str


def place_rows(settings: Prepare, table: Table, record: Record) -> tuple[Placed, list[Placement]]:
    pieces = table.cells.collect(keys_of, table.types, table.roles, table.names, table.labels)
    keys = Keys(*joined(pieces))
    weight = np.ones(len(keys.level)) if keys.weight is None else keys.weight
    labelled = keys.level >= 0
    used = labelled & (weight > 0)
    if unlabelled := table.rows_by_piece.sum() - labelled.sum():
        record.note(f'Left out {unlabelled:,} row(s) without a label in "{settings.target}".')
    record.log_metrics({"unlabelled_rows": int(unlabelled)})
    if weightless := (labelled & ~used).sum():
        record.note(f"Left out {weightless:,} row(s) of weight 0.")

    level, row = keys.level, np.arange(len(used))
    if keys.pattern is not None and is_frequency_table(
        keys.pattern[used], level[used], weight[used]
    ):
        record.note(
            f'The table counts {weight[used].sum():,.0f} cases in "{settings.weight}", so the '
            "cases are split, and not its rows."
        )
        row, weight = in_pieces(np.where(used, weight, 0))
        level, used = level[row], used[row]

    counts = np.bincount(level[used], minlength=len(table.labels.levels))
    classes, class_of_level = choose_classes(settings, table.labels, counts)
    if np.count_nonzero(counts) > len(classes):
        rest = [table.labels.levels[i] for i in np.flatnonzero(counts * (class_of_level == 0))]
        record.warn(
            f'Since prepare.positive is set, {listed(rest)} are all one class, "{classes[0]}". If '
            "one of them is mistyped or means not known, correct it or add it to prepare.missing."
        )
    label = class_of_level[level]
    group = None if keys.group is None else split.by_first_appearance(keys.group)
    fold = np.full(len(label), split.LEFT_OUT, np.int8)
    fold[used] = _split(
        settings,
        label[used],
        None if group is None else split.by_first_appearance(group[used]),
        None if keys.time is None else keys.time[used],
        record,
    )

    firsts = np.cumsum([0, *(len(piece.level) for piece in pieces)])
    starts = np.cumsum(table.rows_by_piece) - table.rows_by_piece
    placements = []
    for number, (low, high) in enumerate(pairwise(np.searchsorted(row, firsts))):
        own = low + np.argsort(fold[low:high], kind="stable")
        own = own[fold[own] != split.LEFT_OUT]
        placed = label[own], weight[own], fold[own], None if group is None else group[own]
        placements.append(Placement(starts[number], row[own] - firsts[number], *placed))

    kept = fold != split.LEFT_OUT
    label, fold, weight = label[kept], fold[kept], weight[kept]
    tested = np.bincount(label[fold == TEST], minlength=len(classes))
    if settings.test_size and not tested.all():
        absent = [name for name, count in zip(classes, tested, strict=True) if not count]
        record.warn(f"No test row is {listed(absent)}, so some test scores are undefined.")
    return Placed(
        classes,
        split.count_folds(fold),
        int(np.count_nonzero(np.diff(row[kept]))) + 1,
        int(tested.sum()),
        np.bincount(label),
        np.bincount(label, weight),
        np.bincount(label, weight * (fold != TEST)),
        _split_hash(classes, label, fold, weight),
    ), placements


def _split(
    settings: Prepare,
    label: np.ndarray,
    group: np.ndarray | None,
    time: np.ndarray | None,
    record: Record,
) -> np.ndarray:
    size, folds = settings.test_size, settings.folds
    cause = "Too few rows to split. Lower prepare.test_size, or set it to 0."
    if time is not None:
        fold = split.timed(time, label, size, folds)
        cause = (
            f'"{settings.time}" gives no split by time: every class must occur early enough to '
            "leave later times for validation and for the test. Lower prepare.test_size, or set "
            "prepare.time to null."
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
    if not made or (size and not (fold == TEST).any()):
        raise UserError(cause)
    if made < folds:
        record.note(f"The rows allow {made} fold(s), not {folds}.")
    if returning := (fold == split.LEFT_OUT).sum():
        record.warn(
            f'Left out {returning:,} row(s) whose "{settings.group}" was already seen on an '
            "earlier side of the split by time."
        )
    return fold


def _split_hash(classes: list[str], label: np.ndarray, fold: np.ndarray, weight: np.ndarray) -> str:
    """The same whichever class is the positive one."""
    digest = hashlib.sha256("\n".join(sorted(classes)).encode())
    for array in (np.argsort(np.argsort(classes)).astype(np.int8)[label], fold, weight):
        digest.update(array.tobytes())
    return digest.hexdigest()
