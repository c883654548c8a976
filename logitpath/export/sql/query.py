"""One SELECT: the scores, and from them the probabilities and a prediction."""

import csv
from collections.abc import Sequence
from itertools import pairwise

from logitpath.errors import UserError
from logitpath.export.sql.cells import ROW, Cell
from logitpath.export.sql.dialect import Dialect, case, number
from logitpath.export.sql.engines import DIALECTS
from logitpath.export.sql.terms import PLUS, total
from logitpath.model.model import Model
from logitpath.model.points import PointScale
from logitpath.terms.expression import own_codes

# exp() of this, summed over every class, neither overflows nor underflows.
FAR = 600
# PostgreSQL's tables hold 1,600 columns and SQLite's results 2,000; past this, `*` would not fit.
MOST_COLUMNS_KEPT = 1_500


def to_sql(
    model: Model,
    table: str = "data",
    dialect: str = "sqlite",
    keep: Sequence[str] | None = None,
    typed: bool = False,
    points: PointScale | None = None,
) -> str:
    """The probabilities, prediction and scores, then the table's columns in `keep` (None: all)."""
    engine = DIALECTS[dialect]
    _check_names(model, engine)
    typed, codes = typed or engine.only_typed, own_codes(model.effects(0))
    cells = {c.name: Cell(c, engine, typed, codes.get(c.name, ())) for c in model.basis.columns}
    ordinal = model.family.name == "ordinal"
    names = [f"score_{label}" for label in model.classes]
    names = ["log_odds"] if model.binary else ["score"] if ordinal else names
    sums = {}
    for k, name in enumerate(names):
        start = engine.to_double(number(0 if ordinal else model.intercept[k]))
        sums[name] = PLUS.join([start, *total(model.effects(k), cells, engine)])
    if points:
        rounded = f"floor({number(points.factor(model))} * ({{}}) + {number(0.5)})".format
        for k, (name, base) in enumerate(zip(points.names(model), points.base(model), strict=True)):
            steps = PLUS.join([number(base), *total(model.effects(k), cells, engine, rounded)])
            sums[name] = engine.to_double(steps) + f" / {points.unit}" * (points.unit > 1)
    z = [f"scored.{engine.name(name)}" for name in names]
    shares = _probabilities(model, z)
    results = dict(zip(model.probability_names, shares, strict=True))
    results["prediction"] = _prediction(model, shares if ordinal else z, engine)
    if keep is None:
        kept = [f"{ROW}.*"] if len(model.columns) <= MOST_COLUMNS_KEPT else []
    else:
        clashing = {name: f"{name}_input" for name in keep if name in results or name in sums}
        kept = [f"{ROW}.{engine.name(c)} AS {engine.name(clashing.get(c, c))}" for c in keep]
    outer, inner = ([f"{v} AS {engine.name(n)}" for n, v in d.items()] for d in (results, sums))
    source = f"{_table_name(table, engine)} AS {ROW}"
    if engine.lateral:  # Then a column of the table cannot be taken for a score of its name.
        outer, before, after = [*outer, "scored.*", *kept], f"{source}, LATERAL ", ""
    else:
        outer, inner, before, after = [*outer, "scored.*"], inner + kept, "", f"FROM {source} "
    return (
        (model.inputs_note and f"-- {model.inputs_note}\n")
        + "SELECT\n  "
        + ",\n  ".join(outer)
        + f"\nFROM {before}(\n  SELECT\n    "
        + ",\n    ".join(inner)
        + f"\n  {after}{engine.fence}".rstrip()
        + "\n) AS scored\n"
    )


def _probabilities(model: Model, z: list[str]) -> list[str]:
    if model.binary:
        return [_share([f"-{z[0]}"])]
    if model.family.name == "ordinal":
        above = [_share([f"-({z[0]} + {number(each)})"]) for each in model.intercept]
        return [f"({more} - {fewer})" for more, fewer in pairwise(["1", *above, "0"])]
    return [_share([f"{other} - {own}" for other in z if other != own]) for own in z]


def _share(leads: list[str]) -> str:
    """1 / Σⱼ exp(zⱼ − zₖ), from each other class's lead over this one."""
    # By CASE, since greatest() and least() would make a number of NULL.
    bounded = (case([(f"abs({x}) > {FAR}", f"{FAR} * sign({x})")], x) for x in leads)
    return f"1 / (1 + {' + '.join(f'exp({lead})' for lead in bounded)})"


def _prediction(model: Model, z: list[str], engine: Dialect) -> str:
    labels = [engine.literal(label) for label in model.classes]
    if not model.binary:
        return case(zip(z, labels, strict=True), of=f"{engine.greatest}({', '.join(z)})")
    share = _share([f"-{z[0]}"])
    positive = f"{z[0]} > 0" if model.threshold is None else f"{share} >= {number(model.threshold)}"
    return case([(positive, labels[1]), (f"{z[0]} IS NOT NULL", labels[0])])


def _table_name(table: str, engine: Dialect) -> str:
    """`schema.table`, where a part that holds a dot is given in double quotes."""
    parts = next(csv.reader([table.replace("\n", " ")], delimiter="."))
    if not parts or not all(parts):
        raise UserError(f'"{table}" is not the name of a table. Give "name" or "schema.name".')
    return ".".join(map(engine.name, parts))


def _check_names(model: Model, engine: Dialect) -> None:
    seen: dict[bytes, str] = {}
    for column in model.columns if engine.folds_names else ():
        twin = seen.setdefault(column.encode().lower(), column)
        if twin != column:
            raise UserError(
                f'This engine takes the columns "{twin}" and "{column}" for one. '
                "Rename one of them and fit again."
            )
