"""The validation page. Its curves are the report's own figures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from logitpath import __version__
from logitpath.batch.drift import shift_of
from logitpath.evaluation.intervals.bootstrap import DRAWS
from logitpath.files import table_of, table_to_csv
from logitpath.model.model import Model
from logitpath.record import Record
from logitpath.report.chart import Picture
from logitpath.report.figures import curves, drift
from logitpath.report.html import render
from logitpath.report.results import Results
from logitpath.report.svg import house_style
from logitpath.report.tables import Row, rows_of
from logitpath.report.text import listing, named, say, say_or, sentences
from logitpath.wording import in_words, speaking

CURVES = {
    "ranking": [curves.roc, curves.precision_recall],
    "probabilities": [curves.calibration, curves.decision_curve],
}
MOST_COLUMNS, MOST_COLUMNS_BY_PERIOD = 30, 6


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
    def labelled(self) -> bool:
        return "scores" in self.records[0].tables

    @property
    def outcome(self) -> str:
        target = named(self.model.target.name)
        return f"{target} = {self.model.classes[1]}" if self.model.binary else target

    def rows(self, table: str) -> list[Row]:
        """Of all the models."""
        return [
            {"model": record.facts["name"]} | row
            for record in self.records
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

    @cached_property
    def drift(self) -> list[Row]:
        """Each column once, as the first model that has it sees it; the most moved first."""
        by_column = {row["column"]: row for row in reversed(self.rows("drift"))}
        return sorted(by_column.values(), key=lambda row: -row["psi"])

    @cached_property
    def period_drift(self) -> dict[str, dict[str, float]]:
        """By period, for the columns that moved most in any."""
        index = {(r["period"], r["column"]): r["psi"] for r in reversed(self.rows("period_drift"))}
        moved = dict.fromkeys(column for _, column in sorted(index, key=lambda key: -index[key]))
        shown = list(moved)[:MOST_COLUMNS_BY_PERIOD]
        periods = dict.fromkeys(row["period"] for row in self.rows("period_drift"))
        return {period: {column: index[period, column] for column in shown} for period in periods}


class _SideBySide(Results):
    """Models of two classes, drawn as the report draws the classes of one."""

    binary = False


def draw_figures(validation: Validation) -> dict[str, list[Picture]]:
    with house_style(), speaking(validation.language):
        pictures = _curves(validation) if validation.labelled else {}
        periods, scores = validation.rows("periods"), validation.rows("score_drift")
        pictures["periods"] = [drift.auc_by_period(periods), drift.risk_by_period(periods)]
        pictures["drift"] = [drift.score_bins(scores), drift.index_by_period(periods)]
    return {section: [*filter(None, found)] for section, found in pictures.items()}


def _curves(validation: Validation) -> dict[str, list[Picture | None]]:
    """With more than two classes, only the first model's."""
    model, evaluate, kind = validation.model, validation.records[0], Results
    facts = {"classes": model.classes, "class_counts": evaluate.facts["class_counts"]}
    if model.binary and len(validation.records) > 1:
        facts = {"classes": validation.names, "class_counts": dict.fromkeys(validation.names, 1)}
        tables = {
            name: table_to_csv(table_of(row | {"class": row["model"]} for row in rows))
            for name in ("roc", "precision_recall", "calibration", "decision_curve")
            if (rows := validation.rows(name))
        }
        evaluate, kind = replace(evaluate, tables=evaluate.tables | tables), _SideBySide
    prepare, empty = Record(Path(), facts=facts | {"positive": model.classes[-1]}), Record(Path())
    results = kind(prepare, empty, empty, evaluate, validation.language)

    def captioned(picture: Picture | None) -> Picture | None:
        if picture and kind is _SideBySide:
            return replace(picture, caption=picture.caption.removesuffix(say("figure.each_class")))
        return picture

    return {name: [captioned(draw(results)) for draw in own] for name, own in CURVES.items()}


def validation_page(validation: Validation, figures: dict[str, list[Picture]]) -> str:
    with speaking(validation.language):
        return render(
            "validation.html",
            run=validation,
            records=validation.records,
            first=validation.records[0],
            several=len(validation.records) > 1,
            binary=validation.model.binary,
            figures=figures,
            methods=sentences(*_methods(validation), say("methods.software", version=__version__)),
            verdicts=[*_verdicts(validation)],
            nan=float("nan"),
            shift_of=shift_of,
            most_columns=MOST_COLUMNS,
        )


def _verdicts(validation: Validation) -> Iterator[str]:
    """What the intervals allow to be said, in words."""
    for record in validation.records:
        found = record.metrics
        said = [
            say(
                f"validation.verdict.{name}.{_side(found, name, ideal)}",
                value=abs(found[name]),
                **values,
            )
            for name, ideal, values in (
                ("roc_auc_difference", 0, {"first": validation.names[0]}),
                ("observed_to_expected", 1, {}),
                ("calibration_slope", 1, {}),
            )
            if f"{name}_low" in found
        ]
        if text := sentences(*said):
            several = len(validation.records) > 1
            yield (
                say("validation.of", models=[record.facts["name"]], text=text) if several else text
            )
    moved = [named(row["column"]) for row in validation.drift if row["shift"] != "small"]
    yield say("validation.verdict.moved" if moved else "validation.verdict.steady", columns=moved)


def _side(found: dict[str, float], name: str, ideal: float) -> str:
    return (
        "above"
        if found[f"{name}_low"] > ideal
        else "below"
        if found[f"{name}_high"] < ideal
        else "near"
    )


def _methods(validation: Validation) -> Iterator[str]:
    first = validation.records[0]
    facts, rows = first.facts, first.metrics.get("labelled_rows", first.metrics["rows"])
    yield say("validation.methods.applied", models=validation.names, rows=rows)
    if facts["weight"]:
        yield say(
            "methods.counts" if facts["counts"] else "methods.sampling", weight=facts["weight"]
        )
    by_method: dict[str, dict[str, None]] = {}
    for row in (row for row in validation.rows("scores") if isinstance(row["method"], str)):
        by_method.setdefault(row["method"], {})[say_or(f"in_prose.{row['score']}", "")] = None
    if used := [
        say("methods.interval", method=say(f"interval.{way}", draws=DRAWS), scores=listing(of, 20))
        for way, of in by_method.items()
        if way
    ]:
        yield say("methods.intervals", methods=say("list.semicolon").join(used))
        yield say("methods.groups") * bool(facts["group"])
    if "hosmer_lemeshow_chi2" in first.metrics:
        yield say("validation.methods.hosmer_lemeshow")
    if validation.rows("comparison"):
        is_delong = facts["plain"] and validation.model.binary
        yield say("validation.methods.delong" if is_delong else "validation.methods.paired")
        yield say("validation.methods.reclassified") * validation.model.binary
    yield say("validation.methods.drift")
