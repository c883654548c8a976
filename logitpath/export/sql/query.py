"""Add up the cells' effects, and turn the scores into probabilities and a prediction."""

import csv
import math
from collections.abc import Sequence

from logitpath.errors import UserError
from logitpath.export.sql.cells import ROW, Cell
from logitpath.export.sql.dialects import DIALECTS, Dialect, case, name, number
from logitpath.export.sql.printing import printed
from logitpath.model.model import Model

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
) -> str:
    """The probabilities, prediction and scores, then the table's columns in `keep` (None: all)."""
    engine = DIALECTS[dialect]
    _check_names(model, engine)
    scores = ["log_odds"] if model.binary else [f"score_{label}" for label in model.classes]
    sums = [f"{_score(model, k, engine, typed)} AS {name(s)}" for k, s in enumerate(scores)]
    if keep is None:
        kept = [f"{ROW}.*"] if len(model.columns) <= MOST_COLUMNS_KEPT else []
    else:
        kept = [f"{ROW}.{name(column)}" for column in keep]
    z = [f"scored.{name(score)}" for score in scores]
    results = [*_probabilities(model, z), f"{_prediction(model, z, engine)} AS prediction"]
    return (
        "SELECT\n  "
        + ",\n  ".join([*results, "scored.*"])
        + "\nFROM (\n  SELECT\n    "
        + ",\n    ".join([*sums, *kept])
        + f"\n  FROM {_table_name(table)} AS {ROW} {engine.fence}".rstrip()
        + "\n) AS scored\n"
    )


def _score(model: Model, k: int, engine: Dialect, typed: bool) -> str:
    terms = [f"CAST({number(model.intercept[k])} AS DOUBLE PRECISION)"]
    cells = {column.name: Cell(column, engine, typed) for column in model.basis.columns}
    terms += [printed(t.effect(coef[k], average[k]), cells) for t, coef, average in model.parts()]
    # A plain sum is as deep as it is long, and engines refuse a depth of 1,000.
    plus, size = "\n    + ", max(100, math.isqrt(len(terms)))
    groups = [plus.join(terms[first : first + size]) for first in range(0, len(terms), size)]
    return groups[0] if len(groups) == 1 else plus.join(f"({group})" for group in groups)


def _probabilities(model: Model, z: list[str]) -> list[str]:
    """pₖ = 1 / Σⱼ exp(zⱼ − zₖ). With two classes the other's score is 0."""
    if model.binary:
        return [f"{_share([f'-{z[0]}'])} AS probability"]
    return [
        f"{_share([f'{other} - {own}' for other in z if other != own])} AS {name(label)}"
        for own, label in zip(z, model.probability_names, strict=True)
    ]


def _share(leads: list[str]) -> str:
    # By CASE, since greatest() and least() would make a number of NULL.
    bounded = (case([(f"abs({x}) > {FAR}", f"{FAR} * sign({x})")], x) for x in leads)
    return f"1 / (1 + {' + '.join(f'exp({lead})' for lead in bounded)})"


def _prediction(model: Model, z: list[str], engine: Dialect) -> str:
    labels = [engine.text(label) for label in model.classes]
    if not model.binary:
        return case(zip(z, labels, strict=True), of=f"{engine.greatest}({', '.join(z)})")
    share = _share([f"-{z[0]}"])
    positive = f"{z[0]} > 0" if model.threshold is None else f"{share} >= {number(model.threshold)}"
    return case([(positive, labels[1]), (f"{z[0]} IS NOT NULL", labels[0])])


def _table_name(table: str) -> str:
    """`schema.table`, where a part that holds a dot is given in double quotes."""
    parts = next(csv.reader([table.replace("\n", " ")], delimiter="."))
    if not parts or not all(parts):
        raise UserError(f'"{table}" is not the name of a table. Give "name" or "schema.name".')
    return ".".join(map(name, parts))


def _check_names(model: Model, engine: Dialect) -> None:
    seen: dict[bytes, str] = {}
    for column in model.columns if engine.folds_names else ():
        twin = seen.setdefault(column.encode().lower(), column)
        if twin != column:
            raise UserError(
                f'This engine takes the columns "{twin}" and "{column}" for one. '
                "Rename one of them and fit again."
            )
