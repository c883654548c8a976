"""Each column fitted alone, on the same rows and with the same kind of errors as the model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logitpath.inference.effects.changes import Fitted
from logitpath.inference.evidence import Evidence
from logitpath.inference.significance import Tested
from logitpath.rows.block import Rows
from logitpath.solver.aliasing import aliased_columns
from logitpath.solver.fit import NotConverged
from logitpath.solver.separation import separating_columns
from logitpath.terms.term import Term


def crude_fit(evidence: Evidence, term: Term, base: Callable[[str], float]) -> Fitted | None:
    """None if the column separates the classes, as one that was not chosen or is aliased may."""
    trained, basis = evidence.trained, replace(evidence.trained.model.basis, terms=[term])
    unfitted = np.full((len(trained.model.coef), len(term.mean)), np.nan)  # so no trend holds it
    alone = replace(trained, model=replace(trained.model, basis=basis, coef=unfitted), aliased=[])
    evidence = replace(evidence, trained=alone)
    aliased = aliased_columns(evidence.problem(evidence.versions[0], evidence.kept), basis.order)
    evidence = replace(evidence, trained=replace(alone, aliased=[int(at) for at in aliased]))
    if trained.penalty != "firth" and _is_alike_in_all(evidence):
        evidence = replace(evidence, versions=evidence.versions[:1])
    fits = []
    for rows in evidence.versions:
        problem = evidence.problem(rows, evidence.kept)
        try:
            result = evidence.refit(problem)
        except NotConverged:
            return None
        if trained.penalty != "firth" and separating_columns(problem, result):
            return None
        coef = np.zeros((len(result.coef), len(term.mean)))
        coef[:, evidence.kept] = result.coef
        fits.append(np.column_stack([coef, result.intercept.reshape(len(coef), -1)]))
    evidence = replace(evidence, trained=replace(evidence.trained, fits=np.array(fits)))
    coef = np.zeros((len(evidence.whole.beta), len(term.mean)))
    coef[:, evidence.kept] = evidence.whole.beta[:, : len(evidence.kept)]
    return Fitted(basis, coef, base, Tested(evidence))


def _is_alike_in_all(evidence: Evidence) -> bool:
    """A column that had no gap is the same in every imputation, and needs only one fit."""
    schema, (term,) = evidence.schema, evidence.trained.model.terms
    if len(evidence.versions) == 1:
        return False
    column = next(column for column in schema.columns if column.name == term.label)
    place = "numbers" if column.kind == "number" else "codes", schema.positions([column])
    first, *others = (np.vstack(rows.collect(_cells, *place)) for rows in evidence.versions)
    return all(np.array_equal(first, other) for other in others)


def _cells(rows: Rows, array: str, at: list[int]) -> np.ndarray:
    return getattr(rows, array)[:, at]
