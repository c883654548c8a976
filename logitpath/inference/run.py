"""The tables of coefficients and effects: with tests for an unpenalised fit, otherwise without."""

from logitpath.files import Table
from logitpath.inference.coefficients import stability_table
from logitpath.inference.effects.curvature import curvature_table
from logitpath.inference.effects.curves import curve_table
from logitpath.inference.effects.ratios import odds_ratio_table, table_of
from logitpath.inference.effects.study import Study
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.terms.kinds.table import KINDS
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
    if trained.penalty in ("none", "firth"):
        from logitpath.inference.paper import paper_tables  # Only now, since it imports SciPy.

        tables, study = paper_tables(prepared, trained, params, record)
    else:
        tables = {"coefficients": stability_table(trained)}
        study = Study(trained, schema, params, prepared.training(), None)
    tables |= _effect_tables(study, record)
    return {name: table for name, table in tables.items() if table}


def _effect_tables(study: Study, record: Record) -> dict[str, Table]:
    leading, curvature = [term for term, _ in study.sizes], curvature_table(study)
    tested = zip(curvature.get("column", ()), curvature.get("bends", ()), strict=True)
    if bending := [name for name, bends in tested if bends]:
        record.note("columns_bend", columns=bending, first=bending[0])
    kinds = {kind: name for name, kind in KINDS.items()}
    terms = study.trained.model.terms
    shaped = [term for term in terms if kinds[type(term)] not in ("linear", "levels")]
    record.facts["shapes"] = [
        {"columns": term.columns, "kind": kinds[type(term)]}
        | {"knots": getattr(term, "knots", []), "learnt": getattr(term, "learnt", False)}
        for term in shaped
    ]
    # What a table cannot show comes first.
    wanted = [t for t in shaped if not getattr(t, "learnt", False)] + leading
    wanted = [term for term in terms if term.label in bending] + wanted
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
