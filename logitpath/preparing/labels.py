"""From the target's words to the classes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logitpath.columns.column import MISSING, Column
from logitpath.columns.values import parse_number
from logitpath.errors import UserError, listed
from logitpath.limits import MAX_CLASSES, MIN_ROWS
from logitpath.params.settings import Prepare
from logitpath.preparing.events import choose_baseline, choose_event
from logitpath.preparing.guessing.levels import named_level
from logitpath.preparing.roles import categorical_columns
from logitpath.preparing.usable import RARE_ROWS
from logitpath.record import Record

MOST_GRADES = 20  # a target of more different numbers is a measurement, unless said to be codes
MOST_WORDS = 50 * MAX_CLASSES  # a class may be spelt in several ways


def check_countable(settings: Prepare, words: int) -> None:
    """Before the target's words are sorted into levels, which is slow for very many."""
    if words > MOST_WORDS and not settings.trials:
        raise UserError(
            f'The target "{settings.target}" has over {MOST_WORDS:,} different values, so it is '
            "continuous or an identifier. Cut it into classes first, or set prepare.target to the "
            "column of classes. If it counts successes, name the trials in prepare.trials."
        )


def check_target(settings: Prepare, column: Column, rows: int) -> None:
    """Refuse a target whose levels cannot be classes."""
    name = settings.target
    if settings.trials:
        return
    labels = [level for level in column.levels if level != MISSING]
    numbers = [n for label in labels if (n := parse_number(label, ".")) is not None]
    if name not in categorical_columns(settings):
        grades = 5 if any(number % 1 for number in numbers) else MOST_GRADES
        if len(numbers) > min(grades, max(5, rows / 3)):
            raise UserError(
                f'The target "{name}" is continuous, with {len(labels):,} different values, and a '
                "logistic regression predicts classes. Cut it into classes first or, if these "
                "numbers are classes, list it in prepare.categorical. If they count successes, "
                "name the column of trials in prepare.trials."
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


class Classes(NamedTuple):
    names: list[str]  # the baseline first
    of_level: np.ndarray  # the class of each of the target's levels
    why: str  # the rule that chose the event or, of more than two, the baseline


def choose_classes(
    settings: Prepare, column: Column, cases: np.ndarray, totals: np.ndarray, record: Record
) -> Classes:
    """`cases` and `totals` are the number and the weight of those with each label."""
    labels = [level for level, count in zip(column.levels, cases, strict=False) if count]
    if cases.sum() < MIN_ROWS:
        raise UserError(
            f'Too few rows: {cases.sum():.0f} have a label in "{column.name}", and at least '
            f"{MIN_ROWS} are needed."
        )
    if len(labels) == 1:
        raise UserError(
            f'The target "{column.name}" has only one class, {listed(labels)}. The table needs '
            "rows of at least two classes, each with its label written out."
        )
    present = replace(column, levels=labels)
    if len(labels) == 2:
        event, why = choose_event(present, totals[cases > 0])
        usual = labels[1 - event]
    else:
        baseline, why = choose_baseline(present)
        usual = labels[baseline]
    reference = settings.reference.get(column.name, column.reference)
    first = usual if reference is None else named_level(present, reference, "reference")
    names = [first, *(label for label in labels if label != first)]

    no_label = {"none"}.difference(label.casefold() for label in labels)
    if settings.positive is not None and settings.positive.casefold() not in no_label:
        positive = named_level(present, settings.positive, "positive")
        others = [label for label in labels if label != positive]
        names = [others[0] if len(others) == 1 else f"not {positive}", positive]
        if len(others) > 1:
            common = [label for label in others if cases[column.levels.index(label)] >= RARE_ROWS]
            if common:
                record.warn("classes_merged", labels=common, into=names[0])
            if rare := len(others) - len(common):
                record.warn("rare_labels_merged", count=rare, fewest=RARE_ROWS, into=names[0])
    index = {name: position for position, name in enumerate(names)}
    of_level = np.array([index.get(level, 0) for level in column.levels], np.int32)
    as_usual = names[0] == usual and len(names) == len(labels)
    return Classes(names, of_level, why if as_usual else "set")
