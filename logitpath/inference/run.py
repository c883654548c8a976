"""The coefficients' tables: with tests for an unpenalised fit, otherwise with their stability."""

from logitpath.files import Table
from logitpath.inference.coefficients import stability_table
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.training.trained import Trained

PLAINLY_NOT_PROPORTIONAL = 0.01  # a p-value


def coefficient_tables(
    prepared: Prepared, trained: Trained, params: Params, record: Record
) -> dict[str, Table]:
    model = trained.model
    aliased = [model.basis.names[at] for at in trained.aliased]
    record.facts |= {"standard_errors": None, "reference_class": None, "aliased": aliased}
    record.facts["family"] = model.family.name
    if trained.penalty not in ("none", "firth"):
        return {"coefficients": stability_table(trained)}

    if learnt := [term.label for term in model.terms if term.learnt]:
        record.warn("tests_after_shaping", terms=learnt)
        return {"coefficients": stability_table(trained)}

    # Only now, since they import SciPy.
    from logitpath.inference.evidence import Evidence
    from logitpath.inference.goodness import fit_statistics
    from logitpath.inference.joint import term_tests
    from logitpath.inference.significance import significance_table

    evidence = Evidence.of(prepared, trained, params)
    record.facts |= {"standard_errors": evidence.kind, "reference_class": model.classes[0]}
    if evidence.kind != "classical":
        record.note(f"{evidence.kind}_errors")
    if evidence.few_groups:
        record.warn("few_groups", groups=len(evidence.groups))
    if evidence.held:
        record.warn("held_by_trend", terms=[model.basis.names[at] for at in evidence.held])
    if params.train.choose:
        record.warn("tests_after_choosing")
    statistics = fit_statistics(evidence)
    p = dict(zip(*statistics.values(), strict=True)).get("proportional_odds_p_value", 1)
    if p < PLAINLY_NOT_PROPORTIONAL:
        record.warn("odds_not_proportional", p=p)
    return {
        "coefficients": significance_table(evidence, record),
        "fit_statistics": statistics,
        "term_tests": term_tests(evidence),
    }
