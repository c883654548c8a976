"""From the target's words to the classes."""

from collections import Counter
from dataclasses import replace

import numpy as np

from logitpath.columns.column import MISSING, Column
from logitpath.columns.values import parse_number
from logitpath.errors import UserError, listed
from logitpath.limits import MAX_CLASSES, MIN_ROWS
from logitpath.params.settings import Prepare
from logitpath.preparing.guessing.levels import category, named_level

MOST_GRADES = 20  # a target of more different numbers is a measurement, unless said to be codes


def label_column(
    settings: Prepare, words: Counter[str], decimal: str, missing: list[str]
) -> tuple[Column, dict[str, int]]:
    """The target as a category, and each word's code."""
    name = settings.target
    column, codes = category(name, words, decimal, missing, exported=True, label=True)
    labels = [level for level in column.levels if level != MISSING]
    rows = words.total()
    numbers = [n for label in labels if (n := parse_number(label, ".")) is not None]
    if name not in settings.categorical:
        grades = 5 if any(number % 1 for number in numbers) else MOST_GRADES
        if len(numbers) > min(grades, max(5, rows / 3)):
            raise UserError(
                f'The target "{name}" is continuous, with {len(labels):,} different values, and a '
                "logistic regression predicts classes. Cut it into classes first or, if these "
                "numbers are classes, list it in prepare.categorical."
            )
        if len(labels) > MIN_ROWS and len(labels) > rows / 2:
            raise UserError(
                f'The target "{name}" has {len(labels):,} different values in {rows:,} rows, like '
                "an identifier. Set prepare.target to the column of classes."
            )
    if len(labels) > MAX_CLASSES:
        raise UserError(
            f'The target "{name}" has {len(labels):,} classes; the limit is {MAX_CLASSES}. '
            "Merge some of them."
        )
    return column, codes


def choose_classes(
    settings: Prepare, column: Column, counts: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The classes, and the class of each of the target's levels, given how many rows have it."""
    labels = [level for level, count in zip(column.levels, counts, strict=True) if count]
    if counts.sum() < MIN_ROWS:
        raise UserError(
            f'Too few rows: {counts.sum()} have a label in "{column.name}", and at least '
            f"{MIN_ROWS} are needed."
        )
    if len(labels) == 1:
        raise UserError(
            f'The target "{column.name}" has only one class, {listed(labels)}. The table needs '
            "rows of at least two classes, each with its label written out."
        )
    present = replace(column, levels=labels)
    reference = settings.reference.get(column.name)
    first = labels[0] if reference is None else named_level(present, reference, "reference")
    classes = [first, *(label for label in labels if label != first)]
    if settings.positive is not None:
        positive = named_level(present, settings.positive, "positive")
        others = [label for label in labels if label != positive]
        classes = [others[0] if len(others) == 1 else f"not {positive}", positive]
    index = {name: position for position, name in enumerate(classes)}
    return classes, np.array([index.get(level, 0) for level in column.levels], np.int32)
