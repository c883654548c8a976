"""Each column fitted alone, on the same rows and with the same kind of errors as the model."""

from dataclasses import replace

import numpy as np

from logitpath.inference.effects.changes import Fitted
from logitpath.inference.effects.study import Study
from logitpath.inference.evidence import Evidence
from logitpath.params.settings import Train
from logitpath.solver.fit import NotConverged
from logitpath.terms.term import Term
from logitpath.training.fitting import Separation, fit_posed
from logitpath.training.problem import Posed


def crude_fit(study: Study, evidence: Evidence, term: Term, had_gaps: bool) -> Fitted | None:
    """None if the column separates the classes, as one that was not chosen or is aliased may."""
    basis, settings = replace(evidence.basis, terms=[term]), study.params.train
    # No trend holds it, and the usual solver fits it.
    plain = Train(
        penalty=settings.penalty, class_weight=settings.class_weight, ordered=settings.ordered
    )
    params = replace(study.params, scale=replace(study.params.scale, terms={}), train=plain)
    # A column with no gap is the same in every imputation; but one fit would get Firth's profile.
    versions = evidence.versions if had_gaps or evidence.by_firth else evidence.versions[:1]
    posed = [Posed.of(basis, study.schema, rows, params) for rows in versions]
    kept = (replace(p, problem=replace(p.problem, rows=p.problem.rows.kept())) for p in posed)
    try:
        fits, aliased = zip(*(fit_posed(each, plain) for each in kept), strict=True)
    except (Separation, NotConverged):
        return None
    betas = np.array([np.c_[f.coef, f.intercept.reshape(len(f.coef), -1)] for f in fits])
    alone = replace(evidence, versions=versions, posed=posed, betas=betas, aliased=aliased[0])
    return Fitted(basis, study.equations(betas.mean(axis=0)), study.base, alone)
