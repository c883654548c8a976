"""What the settings ask for each column, and whether that can be done."""

from collections import defaultdict
from collections.abc import Collection

from logitpath.columns.column import Column, spelt_as_in
from logitpath.errors import UserError, nearest
from logitpath.params.settings import Scale
from logitpath.rows.schema import Schema

CURVED, BANDED = "learnt curve", "learnt bands"
MOST_CLASSES = 20  # for learnt shapes, whose cost grows as the cube of this


def kind_of(column: Column, settings: Scale) -> str:
    """A key of `KINDS`, or else CURVED or BANDED."""
    own = settings.of(column.name)
    usual = "spline" if "knots" in own else "bins" if "cuts" in own else settings.shape
    shape = own.get("shape", usual)
    if shape == "bins" and "cuts" not in own:
        return BANDED
    return "levels" if column.kind == "category" else CURVED if shape == "smooth" else shape


def columns_by_kind(schema: Schema, settings: Scale) -> defaultdict[str, list[Column]]:
    """The offset is of no kind."""
    by_kind = defaultdict(list)
    for column in schema.columns:
        if column.name != schema.offset:
            by_kind[kind_of(column, settings)].append(column)
    return by_kind


def is_learning(kinds: Collection[str], settings: Scale) -> bool:
    """Whether any shape is learnt from the target."""
    return settings.pairs == "auto" or CURVED in kinds or BANDED in kinds


def stated_pairs(settings: Scale, schema: Schema) -> list[list[str]]:
    names = [column.name for column in schema.columns]
    spelt = (spelt_as_in(names, pair) for pair in settings.pairs if isinstance(pair, list))
    return list({frozenset(pair): pair for pair in spelt}.values())


def check_shapes(settings: Scale, schema: Schema) -> None:
    columns = {column.name: column for column in schema.columns if column.name != schema.offset}
    paired = [name for pair in stated_pairs(settings, schema) for name in pair]
    named = spelt_as_in(columns, list(settings.terms))
    for key, names in {"terms": named, "pairs": paired}.items():
        for name in (name for name in names if name not in columns):
            raise UserError(
                f'scale.{key} names "{name}", which is not among the features.'
                + nearest(name, columns)
            )
    for name in (":".join(pair) for pair in stated_pairs(settings, schema)):
        if name in columns:
            raise UserError(f"In scale.pairs, {name} is also a column's name. Swap the two.")
    for name in named:
        _check_column(columns[name], settings, name in paired)
    kinds = columns_by_kind(schema, settings)
    if schema.sparse and (settings.pairs or kinds.keys() - {"linear"}):
        raise UserError("A LIBSVM file's columns can only be linear. Save it as CSV or Parquet.")
    if len(schema.classes) > MOST_CLASSES and is_learning(kinds, settings):
        raise UserError(
            f"Shapes and pairs are learnt for up to {MOST_CLASSES} classes, not "
            f"{len(schema.classes)}. Use splines, or bins at given cuts."
        )


def _check_column(column: Column, settings: Scale, is_paired: bool) -> None:
    name, own, kind = column.name, settings.of(column.name), kind_of(column, settings)
    if column.kind == "category" and own not in ({}, {"shape": "bins"}, {"shape": "linear"}):
        raise UserError(
            f'scale.terms shapes numbers, but "{name}" is a category, which takes only shape: '
            "bins. Take it out, or give it the type number in prepare.columns."
        )
    for key, shape in (("knots", "spline"), ("cuts", "bins")):
        if key in own and kind != shape:
            raise UserError(f"scale.terms.{name} has {key}, so its shape can only be {shape}.")
    if "trend" in own and kind == "spline":
        raise UserError(f'A spline cannot keep to a trend. Give "{name}" the shape smooth.')
    if "trend" in own and is_paired:
        raise UserError(
            f'A pair could undo the trend of "{name}". Take out its trend, or its pair in '
            "scale.pairs."
        )
