"""The pack's sheets, in words."""

from collections.abc import Iterator, Sequence

from logitpath import __version__
from logitpath.batch.drift import moved
from logitpath.errors import UserError
from logitpath.export.pack import tables
from logitpath.export.pack.counts import Banding, Counts
from logitpath.export.pack.source import ONLY_POINTS, project_of
from logitpath.export.scorecard import PER_UNIT, scorecard
from logitpath.export.workbook import Sheet
from logitpath.files import Table, table_of
from logitpath.model.model import Model
from logitpath.model.points import PointScale
from logitpath.report.results import Results
from logitpath.report.text import say, sentences
from logitpath.wording import speaking

MOST_TERMS, MOST_LINES = 500, 100_000
FORMATS = {
    **dict.fromkeys(("rows", "bad", "approved"), "#,##0"),
    **dict.fromkeys(("share", "approval_rate", "bad_declined"), "0.0%"),
    **dict.fromkeys(("bad_rate", "expected", "approved_bad_rate", "declined_bad_rate"), "0.00%"),
    **dict.fromkeys(("woe", "iv", "psi", "auc", "gini", "ks"), "0.0000"),
    **dict.fromkeys(("vif", "agreement", "mean_score"), "0.00"),
}


def pack_sheets(model: Model, scale: PointScale, language: str) -> list[Sheet]:
    """Of the project in this folder."""
    if not model.binary:
        raise UserError(f"A validation pack needs two classes, good and bad. {ONLY_POINTS}")
    card = scorecard(model, scale)
    if not 0 < len(model.terms) <= MOST_TERMS or len(card["points"]) > MOST_LINES:
        raise UserError(
            f"A validation pack lists 1 to {MOST_TERMS} columns and up to {MOST_LINES:,} bands; "
            f"this model has {len(model.terms):,} and {len(card['points']) - 1:,}. {ONLY_POINTS}"
        )
    prepared, run = project_of(model)
    bandings = Banding.of(model, scale, prepared)
    parts = {"training": prepared.training(), "test": prepared.test()}
    samples = {
        name: Counts.of(rows, prepared.schema, model, scale, bandings)
        for name, rows in parts.items()
        if name == "training" or prepared.schema.has_test
    }
    names, scores = [term.label for term in model.terms], tables.score_table(samples)
    with speaking(language):
        test = say("pack.out_of_time" if prepared.schema.time else "pack.test")
        who = {"training": say("pack.training"), "test": test}
        bands = tables.band_table(names, bandings, samples)
        columns = tables.column_table(names, bandings, samples)
        card = {"column": card["column"], "band": card["level"], "points": card["points"]}
        sloping = [say("pack.points.per_unit")] * any(PER_UNIT in band for band in card["band"])
        stability = [_stability(scores)] if "psi" in scores else []
        about = [*_about(model, scale, run), *stability]
        warnings = [say("pack.warning", words=words) for words in run.findings("warning")]
        return [
            _summary(samples, who, about + warnings),
            _sheet("points", _labelled(card, model), who, [_meaning(model, scale), *sloping]),
            _sheet("bands", _labelled(bands, model), who),
            _sheet("columns", _labelled(columns, model), who),
            _sheet("cutoffs", tables.cutoff_table(samples), who),
            _sheet("scores", scores, who, stability),
        ]


def _sheet(name: str, table: Table, who: dict[str, str], notes: Sequence[str] = ()) -> Sheet:
    keys = [key.rpartition(".")[::2] for key in table]
    return Sheet(
        say(f"pack.{name}.name"),
        say(f"pack.{name}.title"),
        [(f"{who[sample]}\n" if sample else "") + say(f"pack.head.{key}") for sample, key in keys],
        list(zip(*table.values(), strict=True)),
        [FORMATS.get(key, "General") for _, key in keys],
        [say(f"pack.{name}.note"), *notes],
        grouped=name in ("points", "bands"),
    )


def _labelled(table: Table, model: Model) -> Table:
    """The label goes beside the name, which is what a system is built on."""
    labels = {column.name: column.label for column in model.basis.columns if column.label}
    if not labels:
        return table
    return {"column": [], "label": [labels.get(name, "") for name in table["column"]]} | table


def _summary(samples: tables.Samples, who: dict[str, str], notes: list[str]) -> Sheet:
    rows = [{"sample": who[name]} | tables.overall(counts) for name, counts in samples.items()]
    return _sheet("summary", table_of(rows), who, notes)


def _meaning(model: Model, scale: PointScale) -> str:
    return say("pack.meaning", good=scale.favoured(model), **vars(scale))


def _stability(scores: Table) -> str:
    found = moved(scores["training.share"], scores["test.rows"], scores["test.rows"].sum())
    return say("pack.stability", index=found["psi"], shift=say(f"pack.shift.{found['shift']}"))


def _about(model: Model, scale: PointScale, run: Results) -> Iterator[str]:
    params, (bad,) = run.params, set(model.classes) - {scale.favoured(model)}
    yield sentences(say("pack.bad", target=model.target.name, bad=bad), _meaning(model, scale))
    if not run.tested:
        yield say("pack.split.none")
    elif start := params.get("prepare.test_from"):
        yield say("pack.split.from", time=params["prepare.time"], start=start)
    else:
        column = params.get("prepare.time") or params.get("prepare.group")
        yield say(f"pack.split.{run.data['split']}", column=column)
    if model.weight:
        yield say("pack.weighted", weight=model.weight)
    if model.made_by:
        yield say("calculator.made_by", stage=model.made_by)
    hashes = {name: run.data[name][:12] for name in ("data_hash", "split_hash")}
    yield say("pack.origin", data=params["prepare.data"], version=__version__, **hashes)
