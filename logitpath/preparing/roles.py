"""What the settings ask of each column, checked against the table's names."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from logitpath.columns.column import spelt_as_in
from logitpath.errors import UserError, listed, nearest
from logitpath.params.settings import Prepare

SINGLE = ("weight", "group", "time", "trials", "offset")  # keys that name one column


@dataclass(frozen=True)
class Roles:
    """Columns by their position in the table."""

    target: int
    weight: int | None
    group: int | None
    time: int | None
    trials: int | None
    offset: int | None
    candidates: frozenset[int]  # may become features
    insisted: frozenset[int]  # are features whatever they look like
    categorical: frozenset[int]

    @cached_property
    def measured(self) -> dict[int, str]:
        """The columns that must hold numbers, and the key that names each."""
        named = {getattr(self, key): key for key in SINGLE if key != "group"}
        return {index: key for index, key in named.items() if index is not None}


def named_columns(settings: Prepare) -> dict[str, list[str]]:
    """Each key that names columns, and their names."""
    single = {key: getattr(settings, key) for key in ("target", *SINGLE)}
    lists = ("features", "drop", "categorical", "reference", "columns")
    return {key: [name] if name else [] for key, name in single.items()} | {
        key: list(getattr(settings, key) or ()) for key in lists
    }


def categorical_columns(settings: Prepare) -> set[str]:
    """`prepare.columns` overrules `prepare.categorical`."""
    types = {
        name: own.get("type", "levels" in own and "category")
        for name, own in settings.columns.items()
    }
    named = {*settings.categorical, *(name for name, kind in types.items() if kind)}
    return {name for name in named if types.get(name) not in ("number", "date")}


def respelt(settings: Prepare, names: list[str]) -> Prepare:
    """The settings, with their columns' names in the table's letter case."""
    changes: dict[str, Any] = {}
    for key, named in named_columns(settings).items():
        if named:
            value, spelt = getattr(settings, key), spelt_as_in(names, named)
            if isinstance(value, dict):
                changes[key] = dict(zip(spelt, value.values(), strict=True))
            else:
                changes[key] = spelt[0] if isinstance(value, str) else tuple(spelt)
    return replace(settings, **changes)


def find_roles(settings: Prepare, names: list[str]) -> Roles:
    position = {name: index for index, name in enumerate(names)}
    found = {}
    for key, named in named_columns(settings).items():
        for name in named:
            if name not in position:
                hint = nearest(name, names) or f" Its columns are {listed(names)}."
                raise UserError(f'prepare.{key} names "{name}", which the table lacks.{hint}')
        found[key] = frozenset(position[name] for name in named)
    for key in ("features", "drop", *SINGLE):
        if found["target"] & found[key]:
            raise UserError(f'"{settings.target}" is the target; take it out of prepare.{key}.')

    (target,) = found["target"]
    single = {key: min(found[key], default=None) for key in SINGLE}
    everything = frozenset(range(len(names))) - {target, *single.values()}
    chosen = everything if settings.features is None else found["features"]
    candidates = chosen - found["drop"] | found["offset"]
    categorical = (found["reference"] - {target}) | {
        position[n] for n in categorical_columns(settings)
    }
    typed = {position[name] for name, own in settings.columns.items() if own.get("type")}
    insisted = (found["features"] | found["offset"] | categorical | typed) & candidates
    return Roles(
        target, **single, candidates=candidates, insisted=insisted, categorical=categorical
    )
