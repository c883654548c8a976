"""One run as the report sees it: the records of the four stages before `plot`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from logitpath.errors import UserError
from logitpath.evaluation.threshold import is_rare
from logitpath.files import Table
from logitpath.layout import STAGES
from logitpath.record import Record
from logitpath.report.tables import Row, outwards, rows_of
from logitpath.report.terms import Terms
from logitpath.report.text import level_name, named
from logitpath.wording import in_words, language_of

# More lines or cells than this cannot be told apart; the tables under reports/ have them all.
MOST_CLASSES = 10
TEXTS = {"level", "reference", "given", "with", "by", "by_level", "test", "method"}


@dataclass
class Results:
    prepare: Record
    scale: Record
    train: Record
    evaluate: Record
    language: str = "auto"

    def __post_init__(self) -> None:
        if self.language == "auto":
            self.language = language_of((self.prepare.table("columns") or {})["column"])

    @classmethod
    def load(cls, project: Path = Path(), language: str = "auto") -> "Results":
        prepare, scale, train, evaluate = (Record.load(stage, project) for stage in STAGES[:-1])
        if "shapes" not in evaluate.facts:
            raise UserError(
                "An earlier release made this run. Run `logitpath upgrade` and `dvc repro`."
            )
        return cls(prepare, scale, train, evaluate, language)

    @property
    def records(self) -> tuple[Record, ...]:
        return self.prepare, self.scale, self.train, self.evaluate

    @cached_property
    def params(self) -> dict[str, Any]:
        """The page travels, so it names the data's file and not the folders above it."""
        params = {name: value for record in self.records for name, value in record.params.items()}
        # A Windows path splits at either kind of slash.
        return params | {"prepare.data": PureWindowsPath(params["prepare.data"]).name}

    @cached_property
    def data(self) -> dict[str, Any]:
        return self.prepare.facts | self.prepare.metrics

    @cached_property
    def fit(self) -> dict[str, Any]:
        return self.train.facts | self.train.metrics

    @property
    def classes(self) -> list[str]:
        return self.prepare.facts["classes"]

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def ordered(self) -> bool:
        return self.evaluate.facts["family"] == "ordinal"

    @property
    def one_equation(self) -> bool:
        """Whether a term has one effect, rather than one for each class."""
        return self.binary or self.ordered

    @property
    def positive(self) -> str:
        return self.prepare.facts["positive"]

    @property
    def rare(self) -> bool:
        return self.binary and is_rare(self.data["positive_share"])

    @property
    def outcome(self) -> str:
        """What a probability is of. A label such as "1" or "yes" means nothing by itself."""
        target = self.label(self.prepare.facts["target"])
        return f"{target} = {self.positive}" if self.binary else target

    @property
    def class_counts(self) -> dict[str, float]:
        return self.prepare.facts["class_counts"]

    @cached_property
    def drawn_classes(self) -> list[str]:
        return commonest(self.class_counts)

    @property
    def penalized(self) -> bool:
        return self.params["train.penalty"] not in ("none", "firth")

    @property
    def has_tests(self) -> bool:
        """A penalty rules them out, and so does a learnt shape."""
        return self.evaluate.facts["standard_errors"] is not None

    def label(self, term: str) -> str:
        """What to call a column or a pair."""
        if term in self._pairs:
            return " × ".join(map(self.label, self._pairs[term]))
        return self.evaluate.facts["labels"].get(term) or named(term)

    def term_name(self, row: Row) -> str:
        """Of a row of the coefficients."""
        if (level := self.terms.level(row)) is not None:
            return f"{self.label(row['column'])} = {level_name(level)}"
        if row["step"] == 1 and row["term"] in self.yes_no:
            return f"{self.label(row['term'])} = {self.yes_no[row['term']]}"
        return self.label(row["term"])

    @cached_property
    def yes_no(self) -> dict[str, str]:
        """The numbers that are only ever 0 or 1, or 1 or 2, each with its higher value."""
        rows = (row for row in self.rows("odds_ratios") if row["shape"] == "levels")
        steps = {("0", "1"), ("1", "2")}
        return {
            row["term"]: row["level"] for row in rows if (row["reference"], row["level"]) in steps
        }

    @cached_property
    def _pairs(self) -> dict[str, list[str]]:
        columns = (shape["columns"] for shape in self.evaluate.facts["shapes"])
        return {":".join(both): both for both in columns if len(both) > 1}

    @property
    def threshold(self) -> float:
        return self.evaluate.facts["threshold"]

    @property
    def threshold_score(self) -> float:
        """The threshold as log-odds."""
        probability = min(max(self.threshold, 1e-15), 1 - 1e-15)
        return math.log(probability / (1 - probability))

    @property
    def tested(self) -> bool:
        """Whether the scores are of test rows, rather than out of fold."""
        return self.evaluate.facts["evaluated_on"] == "test"

    @cached_property
    def scores(self) -> dict[str, Row]:
        return {row["score"]: outwards(row) for row in self.rows("scores")}

    @cached_property
    def class_scores(self) -> dict[str, dict[str, Row]]:
        """As `scores`, for each of more than two classes."""
        by_class: dict[str, dict[str, Row]] = {}
        for row in self.rows("class_scores"):
            by_class.setdefault(row["class"], {})[row["score"]] = outwards(row)
        return by_class

    @cached_property
    def confusion(self) -> dict[tuple[str, str], float]:
        """The evaluated rows, by actual and predicted class."""
        return {(c["actual"], c["predicted"]): c["count"] for c in self.rows("confusion")}

    def rows_scored(self, actual: str) -> float:
        return sum(self.confusion[actual, predicted] for predicted in self.classes)

    @cached_property
    def never_predicted(self) -> list[str]:
        return [c for c in self.classes if not any(self.confusion[a, c] for a in self.classes)]

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.table("coefficients"), self.prepare, self.train, {*self._pairs})

    def table(self, name: str) -> Table:
        """One of evaluate's tables; empty if it logged none of that name."""
        return self.evaluate.table(name) or {}

    def rows(self, name: str) -> list[Row]:
        """A column of text that is all blank comes back from its file as NaN."""
        rows = rows_of(self.table(name))
        return [r | {k: "" for k in TEXTS & r.keys() if not isinstance(r[k], str)} for r in rows]

    def findings(self, level: str) -> list[str]:
        found = (finding for record in self.records for finding in record.findings)
        return list(dict.fromkeys(in_words(f) for f in found if f["level"] == level))


def commonest(class_counts: Mapping[str, float]) -> list[str]:
    """The classes that figures show, in their own order."""
    shown = sorted(class_counts, key=lambda name: -class_counts[name])[:MOST_CLASSES]
    return [name for name in class_counts if name in shown]
