"""The tables of coefficients and effects: with tests for an unpenalised fit, otherwise without."""

from logitpath.files import Table, table_of
from logitpath.inference.coefficients import stability_table
from logitpath.inference.effects.curvature import curvature_table
from logitpath.inference.effects.curves import curve_table
from logitpath.inference.effects.ratios import odds_ratio_table
from logitpath.inference.effects.study import Study
from logitpath.inference.nomogram import nomogram_table
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.terms.kinds.levels import Levels
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.kinds.table import to_json
from logitpath.terms.term import Term
from logitpath.training.trained import Trained

MOST_CURVES = 12


def coefficient_tables(
    prepared: Prepared, trained: Trained, params: Params, record: Record
) -> dict[str, Table]:
    model, schema = trained.model, prepared.schema
    aliased = [model.basis.names[at] for at in trained.aliased]
    record.facts |= {"standard_errors": None, "reference_class": None, "aliased": aliased}
    record.facts["family"] = model.family.name
    labelled = (column for column in (*schema.columns, model.target) if column.label)
    record.facts["labels"] = {column.name: column.label for column in labelled}
    is_testable = not params.train.penalized
    if is_testable and (learnt := [term.label for term in model.terms if term.learnt]):
        record.warn("tests_after_shaping", terms=learnt)
        is_testable = False
    if is_testable:
        from logitpath.inference.paper import paper_tables  # Only now, since it imports SciPy.

        tables, study = paper_tables(prepared, trained, params, record)
    else:
        tables = {"coefficients": stability_table(trained, params.train.penalized)}
        study = Study(trained, schema, params, prepared.training(), None)
    tables |= _effect_tables(study, record)
    if not params.train.penalized or params.train.choose:
        tables["nomogram"] = nomogram_table(study, record)
    return {name: table for name, table in tables.items() if table}


def _effect_tables(study: Study, record: Record) -> dict[str, Table]:
    leading, curvature = [term for term, _ in study.sizes], curvature_table(study)
    tested = zip(curvature.get("column", ()), curvature.get("bends", ()), strict=True)
    if bending := [name for name, bends in tested if bends]:
        record.note("columns_bend", columns=bending)
    terms = study.trained.model.terms
    shaped = [term for term in terms if not isinstance(term, Linear | Levels)]
    record.facts["shapes"] = list(map(_described, shaped))
    # What a table cannot show comes first.
    wanted = [t for t in shaped if not t.learnt] + leading
    drawn = list({term.label: term for term in wanted}.values())[:MOST_CURVES]
    sizes = [
        {"term": term.label, "column": term.columns[0], "with": "".join(term.columns[1:])}
        | {"size": size}
        for term, size in study.sizes
    ]
    tables = {"effect_sizes": table_of(sizes), "effects": curve_table(study, drawn)}
    if not study.for_paper:
        tables["odds_ratios"] = odds_ratio_table(study, leading, {})
    return tables | {"curvature": curvature}


def _described(term: Term) -> dict:
    """For the methods paragraph, which names the knots and cuts that were not learnt."""
    stored = to_json(term)
    kind = stored.get("of", stored)["kind"]
    places = stored.get("knots") or stored.get("cuts", [])
    return {"columns": term.columns, "kind": kind, "learnt": term.learnt, "at": places}
