"""What an unpenalised fit adds for a paper: tests, the baseline table and crude odds ratios."""

from dataclasses import replace

import numpy as np

from logitpath.files import Table
from logitpath.inference.baseline import Test, baseline_table
from logitpath.inference.coefficients import coefficient_table, odds_ratios
from logitpath.inference.distribution import Distribution
from logitpath.inference.effects.changes import Fitted
from logitpath.inference.effects.crude import crude_fit
from logitpath.inference.effects.ratios import odds_ratio_table
from logitpath.inference.effects.study import Study
from logitpath.inference.evidence import Evidence
from logitpath.inference.goodness import fit_statistics
from logitpath.inference.joint import term_tests
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.rows.prepared import Prepared
from logitpath.terms.learning import learn_basis
from logitpath.terms.term import Term
from logitpath.training.folds import Folded
from logitpath.training.gaps import fitted_rows
from logitpath.training.problem import Posed
from logitpath.training.trained import Trained

PLAINLY_NOT_PROPORTIONAL = 0.01  # a p-value
# No paper prints more columns, and sorting and refitting more cells would outlast the fit.
MOST_COLUMNS, MOST_CELLS = 100, 10_000_000


def paper_tables(
    prepared: Prepared, trained: Trained, params: Params, record: Record
) -> tuple[dict[str, Table], Study]:
    schema, rows, model = prepared.schema, prepared.training(), trained.model
    versions = fitted_rows(Folded.of(prepared), params, len(trained.fits))
    posed = [Posed.of(model.basis, schema, each, params) for each in versions]
    by_firth = params.train.penalty == "firth"
    evidence = Evidence(schema, by_firth, versions, posed, trained.fits, trained.aliased)
    fitted = versions[0] if params.train.gap_rule == "complete" else rows
    study = Study(trained, schema, params, fitted, evidence)
    tables = {
        "coefficients": _tested_coefficients(study, evidence),
        "fit_statistics": fit_statistics(evidence, model),
        "term_tests": term_tests(evidence),
    }
    _log_cautions(evidence, params, tables["fit_statistics"], record)
    if len(schema.columns) > MOST_COLUMNS or rows.sum(len) * len(schema.columns) > MOST_CELLS:
        record.note("too_large_for_a_paper", columns=MOST_COLUMNS, cells=MOST_CELLS)
        return tables, study

    study = replace(study, for_paper=_every_term(evidence, params))
    columns = [(c, Distribution.of(rows, c, schema)) for c in schema.columns]
    with_gaps = {column.name for column, found in columns if found.is_gap.any()}
    alone = (term for term in study.for_paper if len(term.columns) == 1 and term.mean)
    fits = {t.label: crude_fit(study, evidence, t, t.label in with_gaps) for t in alone}
    if separated := [name for name, fit in fits.items() if fit is None]:
        record.note("crude_separated", columns=separated)
    crude = {name: fit for name, fit in fits.items() if fit}
    tables["odds_ratios"] = odds_ratio_table(study, study.for_paper, crude)
    is_designed = schema.weight_kind == "sampling" or len(evidence.groups)
    tests = {name: _wald(fit) for name, fit in crude.items()} if is_designed else None
    described = [(column, found) for column, found in columns if column.name != schema.offset]
    tables["baseline"] = baseline_table(described, schema.classes, tests)
    totals = rows.sum(Rows.class_cases, len(schema.classes), schema.weight_kind)
    record.facts["training_counts"] = dict(zip(schema.classes, totals.tolist(), strict=True))
    return tables, study


def _tested_coefficients(study: Study, evidence: Evidence) -> Table:
    model = study.trained.model
    beta = study.equations(np.c_[model.coef, model.intercept.reshape(len(model.coef), -1)])
    estimated = np.r_[evidence.kept, model.coef.shape[1] : beta.shape[1]]
    values = beta[:, estimated]
    found = evidence.wald.intervals(values, lambda own: own.diagonal().reshape(values.shape))
    if profile := evidence.profile:
        found |= {"p_value": profile.p_value, "ci_low": profile.low, "ci_high": profile.high}
        found["z"] = np.sign(values) * np.sqrt(profile.chi2)
    found |= {f"odds_ratio_{end}": odds_ratios(found[f"ci_{end}"]) for end in ("low", "high")}
    more = {name: np.full(beta.shape, np.nan) for name in found}
    for name, numbers in found.items():
        more[name][:, estimated] = numbers
    return coefficient_table(study.trained, False, beta, more)


def _log_cautions(evidence: Evidence, params: Params, statistics: Table, record: Record) -> None:
    record.facts["standard_errors"] = evidence.kind
    record.facts["reference_class"] = evidence.schema.classes[0]
    if evidence.profile:
        record.facts["coefficient_intervals"] = "profile"
    if evidence.kind != "classical":
        record.note(f"{evidence.kind}_errors")
    if evidence.few_groups:
        record.warn("few_groups", groups=len(evidence.groups))
    if evidence.held:
        record.warn("held_by_trend", terms=[evidence.basis.names[at] for at in evidence.held])
    if params.train.choose:
        record.warn("tests_after_choosing")
    p = dict(zip(*statistics.values(), strict=True)).get("proportional_odds_p_value", 1)
    if p < PLAINLY_NOT_PROPORTIONAL:
        record.warn("odds_not_proportional", p=p)


def _every_term(evidence: Evidence, params: Params) -> list[Term]:
    """In the table's order, with the columns that were not chosen, and then the model's pairs."""
    schema, terms = evidence.schema, evidence.basis.terms
    if params.train.choose:
        offered = learn_basis(schema, evidence.versions[0], params.scale).terms
        terms = [term for term in offered if len(term.columns) == 1 and not term.learnt] + terms
    alone = {term.label: term for term in terms if len(term.columns) == 1}
    pairs = [term for term in terms if len(term.columns) > 1]
    return [alone[column.name] for column in schema.columns if column.name in alone] + pairs


def _wald(fit: Fitted) -> Test:
    assert fit.evidence
    return "wald", *fit.evidence.wald.joint_test(np.arange(len(fit.evidence.kept)))
