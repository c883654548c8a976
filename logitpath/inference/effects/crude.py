"""Each column fitted alone, on the same rows and with the same kind of errors as the model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logitpath.inference.effects.changes import Fitted
from logitpath.inference.evidence import Evidence
from logitpath.inference.significance import Tested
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
