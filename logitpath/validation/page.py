"""The validation page. Its curves are the report's own figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from logitpath import __version__
from logitpath.evaluation.intervals.bootstrap import DRAWS
from logitpath.model.model import Model
from logitpath.record import Record
from logitpath.report.drawing.chart import Picture
from logitpath.report.drawing.svg import house_style
from logitpath.report.figures import curves
from logitpath.report.figures.curves import Curves
from logitpath.report.html import render
from logitpath.report.methods import intervals_used
from logitpath.report.tables import Row, grouped, rows_of
from logitpath.report.text import label_of, named, say, sentences
from logitpath.validation.figures import auc_by_period, index_by_period, risk_by_period, score_bins
from logitpath.wording import in_words, speaking

MOST_COLUMNS, MOST_COLUMNS_BY_PERIOD = 30, 6
IDEALS = {"roc_auc_difference": 0, "observed_to_expected": 1, "calibration_slope": 1}


@dataclass
class Validation:
    model: Model  # the first
    records: list[Record]
    file: str
    language: str

    @property
    def names(self) -> list[str]:
        return [record.facts["name"] for record in self.records]

    @property
    def several(self) -> bool:
        return len(self.records) > 1

    @property
    def labelled(self) -> bool:
        return "scores" in self.records[0].tables

    @property
    def outcome(self) -> str:
        target = label_of(self.model.target)
        return f"{target} = {self.model.classes[1]}" if self.model.binary else target

    def label(self, name: str) -> str:
        own = (label_of(column) for column in self.model.basis.columns if column.name == name)
        return next(own, named(name))

    def rows(self, table: str) -> list[Row]:
        """Of all the models. The decision curve has a column "model" of its own."""
        return [
            {"model": name} | {"net_benefit" if k == "model" else k: v for k, v in row.items()}
            for name, record in zip(self.names, self.records, strict=True)
            for row in rows_of(record.table(table))
        ]

    def interleaved(self, table: str) -> list[Row]:
        """Of a table that has the same rows for every model: the models' in turn."""
        rows = self.rows(table)
        size = len(rows) // len(self.records)
        return [row for at in range(size) for row in rows[at::size]]

    def findings(self, level: str) -> list[str]:
        """One that is not of every model is led by the names of those that it is of."""
        owners: dict[str, list[str]] = {}
        for record in self.records:
            said = (in_words(each) for each in record.findings if each["level"] == level)
            for text in dict.fromkeys(said):
                owners.setdefault(text, []).append(record.facts["name"])
        return [
            text if names == self.names else say("validation.of", models=names, text=text)
            for text, names in owners.items()
        ]

    @property
    def curves(self) -> Curves:
        """With more than two classes, only the first model's."""
        if self.model.binary and self.several:
            return Curves(self.records, self.names)
        return Curves.of(self.records[0], self.records[0].facts["class_counts"])

    @cached_property
    def drift(self) -> list[Row]:
        """Each column once, as the first model that has it sees it; the most moved first."""
        by_column = {row["column"]: row for row in reversed(self.rows("drift"))}
        return sorted(by_column.values(), key=lambda row: -row["psi"])

    @cached_property
    def period_drift(self) -> dict[str, list[Row]]:
        """By period, for the columns that moved most in any."""
        rows = self.rows("period_drift")
        cells = {(row["period"], row["column"]): row for row in reversed(rows)}
        moved = grouped(sorted(cells.values(), key=lambda row: -row["psi"]), "column")
        shown = [*moved][:MOST_COLUMNS_BY_PERIOD]
        return {
            period: [cells[period, name] for name in shown] for period in grouped(rows, "period")
        }


def draw_figures(validation: Validation) -> dict[str, list[Picture]]:
    periods, scores = validation.rows("periods"), validation.rows("score_drift")
    with house_style(), speaking(validation.language):
        pictures = {
            "periods": [auc_by_period(periods), risk_by_period(periods)],
            "drift": [score_bins(scores), index_by_period(periods)],
        }
        if validation.labelled:
            lines = validation.curves
            pictures["ranking"] = [curves.roc(lines), curves.precision_recall(lines)]
            pictures["probabilities"] = [curves.calibration(lines), curves.decision_curve(lines)]
    return {section: [*filter(None, found)] for section, found in pictures.items()}


def validation_page(validation: Validation, figures: dict[str, list[Picture]]) -> str:
    with speaking(validation.language):
        return render(
            "validation.html",
            run=validation,
            records=validation.records,
            first=validation.records[0],
            several=validation.several,
            binary=validation.model.binary,
            figures=figures,
            methods=sentences(*_methods(validation), say("methods.software", version=__version__)),
            verdicts=[*_verdicts(validation)],
            nan=float("nan"),
            most_columns=MOST_COLUMNS,
        )


def _verdicts(validation: Validation) -> Iterator[str]:
    """What the intervals allow to be said, in words."""
    for name, record in zip(validation.names, validation.records, strict=True):
        found, said = record.metrics, []
        for score, ideal in IDEALS.items():
            if f"{score}_low" in found:
                low, high = found[f"{score}_low"], found[f"{score}_high"]
                side = "above" if low > ideal else "below" if high < ideal else "near"
                values = {"value": abs(found[score]), "first": validation.names[0]}
                said.append(say(f"validation.verdict.{score}.{side}", **values))
        if text := sentences(*said):
            yield say("validation.of", models=[name], text=text) if validation.several else text
    shifted = (row for row in validation.drift if row["shift"] in ("moderate", "large"))
    moved = [validation.label(row["column"]) for row in shifted]
    yield say("validation.verdict.moved" if moved else "validation.verdict.steady", columns=moved)


def _methods(validation: Validation) -> Iterator[str]:
    first = validation.records[0]
    facts, rows = first.facts, first.metrics.get("labelled_rows", first.metrics["rows"])
    yield say("validation.methods.applied", models=validation.names, rows=rows)
    if facts["weight"]:
        yield say(
            "methods.counts" if facts["counts"] else "methods.sampling", weight=facts["weight"]
        )
    yield intervals_used(validation.rows("scores"), DRAWS, bool(facts["group"]))
    if "hosmer_lemeshow_chi2" in first.metrics:
        yield say("validation.methods.hosmer_lemeshow")
    if validation.rows("comparison"):
        is_delong = facts["plain"] and validation.model.binary
        yield say("validation.methods.delong" if is_delong else "validation.methods.paired")
        yield say("validation.methods.reclassified") * validation.model.binary
    yield say("validation.methods.drift")
