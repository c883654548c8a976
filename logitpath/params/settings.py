"""Every key of params.yaml, with its default and what it allows."""

import math
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from logitpath.errors import UserError
from logitpath.params.columns import COLUMN_PAIRS, COLUMNS, LEARNT_SHAPES, TERMS
from logitpath.params.values import (
    COSTS,
    LABEL,
    NAMES,
    PAIRS,
    POSITIVE,
    TRUTH,
    Costs,
    Parser,
    number,
    optional,
    text,
    whole,
    word,
)
from logitpath.wording import LANGUAGES

ENOUGH_TO_TEST = 200  # rows of the rarest class; with fewer, none are held out unless asked for

COLUMN = text("a column's name")
AUTO = word("auto")


def key(default: Any, parser: Parser) -> Any:
    return field(default_factory=lambda: default, metadata={"parser": parser})


class Section:
    def effective(self) -> dict[str, Any]:
        """The keys that change the result: sections equal in these are the same experiment."""
        return dict(vars(self))


@dataclass(frozen=True)
class Prepare(Section):
    data: str = key("", text("the path of a table, or of a folder of tables"))
    target: str = key("", COLUMN)
    positive: str | None = key(None, LABEL)
    features: tuple[str, ...] | None = key(None, optional(NAMES))
    drop: tuple[str, ...] = key((), NAMES)
    categorical: tuple[str, ...] = key((), NAMES)
    reference: dict[str, str] = key({}, PAIRS)
    columns: dict[str, dict[str, Any]] = key({}, COLUMNS)
    weight: str | None = key(None, optional(COLUMN))
    weight_kind: str | None = key(None, optional(word("counts", "sampling")))
    trials: str | None = key(None, optional(COLUMN))
    offset: str | None = key(None, optional(COLUMN))
    group: str | None = key(None, optional(COLUMN))
    time: str | None = key(None, optional(COLUMN))
    test_from: str | None = key(None, optional(text('a date such as "2024-07-01"')))
    test_size: float = key(0.2, number("a share from 0 to below 1", lambda v: 0 <= v < 1))
    folds: int = key(5, whole(2, 100))
    seed: int = key(0, whole(0, 2**32 - 1))
    engine: str = key("auto", word("auto", "memory", "dask"))
    # Each of these overrides a guess about the file.
    encoding: str | None = key(None, optional(text("an encoding such as gbk")))
    separator: str | None = key(None, optional(text('a character such as ";", tab or space')))
    decimal: str | None = key(None, optional(word(".", ",")))
    header: int | None = key(None, optional(whole(0, 1000)))
    skip_rows: int = key(0, whole(0, 1000))
    sheet: str | None = key(None, optional(text("a sheet's name or number")))
    date_format: str | None = key(None, optional(text('a format such as "%d/%m/%Y"')))
    missing: tuple[str, ...] = key((), NAMES)

    def __post_init__(self) -> None:
        for name in ("data", "target"):
            if not getattr(self, name):
                raise UserError(f"prepare.{name} is missing; add it to params.yaml.")
        if self.test_from and not self.time:
            raise UserError("prepare.test_from needs prepare.time, the column of dates.")
        if self.trials and self.weight:
            raise UserError(
                "prepare.trials says how many cases a row holds; set prepare.weight to null."
            )

    def check_data_exists(self) -> None:
        if not Path(self.data).exists():
            raise UserError(
                f"prepare.data is {self.data}, which does not exist. Correct it, or `dvc pull`. "
                "Queued experiments see only absolute paths, and tables after `logitpath add`."
            )


@dataclass(frozen=True)
class Scale(Section):
    method: str = key("standard", word("standard", "none"))
    shape: str = key("linear", word("linear", "spline", "smooth", "bins"))
    terms: dict[str, dict[str, Any]] = key({}, TERMS)
    pairs: list[list[str]] | str = key([], AUTO | COLUMN_PAIRS)

    @property
    def learns_shapes(self) -> bool:
        shapes = (own.get("shape") for own in self.terms.values() if "cuts" not in own)
        return not {self.shape, *shapes}.isdisjoint(LEARNT_SHAPES)

    def of(self, column: str) -> dict[str, Any]:
        """One column's settings, under its name in any letter case."""
        if not self.terms:  # It is asked of every column.
            return {}
        alike = (own for name, own in self.terms.items() if name.casefold() == column.casefold())
        return self.terms.get(column) or next(alike, {})


@dataclass(frozen=True)
class Train(Section):
    # "auto" for C or l1_ratio: chosen by cross-validation.
    C: float | str = key(
        1.0, number("a number above 0 (larger is a weaker penalty)", lambda v: v > 0) | AUTO
    )
    penalty: str = key("l2", word("l2", "l1", "elasticnet", "none", "firth"))
    l1_ratio: float | str | None = key(
        0.5, optional(number("a number from 0 to 1", lambda v: 0 <= v <= 1) | AUTO)
    )
    select: str = key("min", word("min", "1se"))
    class_weight: str | None = key(None, optional(word("balanced")))
    unpenalized: tuple[str, ...] = key((), NAMES)
    ordered: bool = key(False, TRUTH)
    gaps: str = key("auto", word("auto", "indicator", "complete", "impute"))
    imputations: int = key(20, whole(2, 1000))
    choose: str | None = key(None, optional(word("lasso", "backward")))
    max_columns: int | None = key(None, optional(whole(1, 10**6)))
    solver: str = key("auto", word("auto", "lbfgs", "saga", "gd"))
    learning_rate: float | None = key(None, optional(POSITIVE))
    tol: float | None = key(None, optional(POSITIVE))
    max_iter: int | None = key(None, optional(whole(1, 10**9)))

    def __post_init__(self) -> None:
        if math.inf == self.C and self.penalized:
            object.__setattr__(self, "penalty", "none")
        if self.penalty == "elasticnet" and self.l1_ratio is None:
            raise UserError("train.l1_ratio must be a number from 0 to 1, or auto, for elasticnet.")
        if self.ordered and (self.penalty == "firth" or self.class_weight):
            raise UserError("train.ordered takes neither penalty firth nor a class_weight.")
        if self.max_columns and not self.choose:
            raise UserError("train.max_columns needs train.choose: lasso or backward.")

    @property
    def penalized(self) -> bool:
        return self.penalty not in ("none", "firth")

    @property
    def gap_rule(self) -> str:
        """An indicator suits prediction, but it would bias the tests of an unpenalised fit."""
        usual = "indicator" if self.penalized else "complete"
        return usual if self.gaps == "auto" else self.gaps

    @property
    def mixing(self) -> float | str | None:
        """The l1 share of the penalty that is really used."""
        return {"elasticnet": self.l1_ratio, "l1": 1.0}.get(self.penalty, 0.0)

    @property
    def tuned(self) -> bool:
        return self.penalized and "auto" in (self.C, self.mixing)

    @property
    def solving(self) -> dict[str, Any]:
        """The solver and those of its options that are set and apply to it."""
        options = ("solver", "learning_rate", "tol", "max_iter")
        return {k: v for k, v in self.effective().items() if k in options and v is not None}

    def effective(self) -> dict[str, Any]:
        solver = self.solver if self.penalty != "firth" else None
        in_effect = {
            "C": self.penalized,
            "unpenalized": self.penalized or bool(self.choose),
            "imputations": self.gaps == "impute",
            "max_columns": bool(self.choose),
            "l1_ratio": self.penalty == "elasticnet",
            "select": self.tuned or self.choose == "lasso",
            "solver": solver is not None,
            "learning_rate": solver == "gd",
            "tol": solver == "gd",
            "max_iter": solver in ("gd", "lbfgs", "saga"),
        }
        return {name: value for name, value in vars(self).items() if in_effect.get(name, True)}


@dataclass(frozen=True)
class Evaluate(Section):
    threshold: float | str | Costs = key(
        "auto",
        number("a number between 0 and 1", lambda v: 0 < v < 1)
        | word("auto", "youden", "f1")
        | COSTS,
    )
    subgroups: tuple[str, ...] = key((), NAMES)
    bootstrap: int = key(0, whole(0, 100_000))

    def effective(self) -> dict[str, Any]:
        shown = str(self.threshold) if isinstance(self.threshold, Costs) else self.threshold
        drawn = {"bootstrap": self.bootstrap} if self.bootstrap else {}
        return {"threshold": shown, "subgroups": self.subgroups} | drawn


@dataclass(frozen=True)
class Plot(Section):
    language: str = key("auto", word("auto", *LANGUAGES))

    def effective(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Track(Section):
    experiment: str = key("logitpath", text("the name of an MLflow experiment"))

    def effective(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Params:
    prepare: Prepare
    scale: Scale
    train: Train
    evaluate: Evaluate
    plot: Plot
    track: Track

    def __post_init__(self) -> None:
        # Rows with gaps are left out for the sake of tests, which learnt shapes do not get.
        if self.train.gaps == "auto" and not self.train.penalized and self.scale.learns_shapes:
            object.__setattr__(self, "train", replace(self.train, gaps="indicator"))

    def effective(self, stage: str | None = None) -> dict[str, Any]:
        """The settings that take effect, of one stage or of all, named as in `-S`."""
        return {
            f"{name}.{setting}": list(value) if isinstance(value, tuple) else value
            for name, section in vars(self).items()
            if stage in (None, name)
            for setting, value in section.effective().items()
        }


SECTIONS: dict[str, Any] = {section.name: section.type for section in fields(Params)}
KEYS: dict[str, Any] = {
    f"{name}.{key.name}": key for name, section in SECTIONS.items() for key in fields(section)
}
