"""How well the whole model fits: deviances, R², and the test that every slope is zero."""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np

from logitpath.blocks import joined
from logitpath.files import Table
from logitpath.inference.estimate import chi2_tail
from logitpath.inference.evidence import Evidence
from logitpath.inference.hosmer_lemeshow import hosmer_lemeshow
from logitpath.model.model import Model
from logitpath.rows.block import Rows
from logitpath.solver import loss
from logitpath.solver.proportional import proportional_odds_test
from logitpath.training.problem import design_of


def fit_statistics(evidence: Evidence) -> Table:
    trained, whole, rows = evidence.trained, evidence.whole, evidence.versions[0]
    totals = rows.sum(Rows.class_totals, len(trained.model.classes))
    n, total_loss, totals = totals.sum(), whole.loss, totals[totals > 0]
    if trained.class_weights is not None:
        total_loss = fmean(each.sum(_loss, trained.model) for each in evidence.versions)
    null, deviance = -2 * totals @ np.log(totals / n), 2 * total_loss
    if evidence.schema.offset:
        plain = replace(evidence.params.train, class_weight=None)
        unweighted = replace(evidence, params=replace(evidence.params, train=plain))
        null = 2 * unweighted.part(evidence.kept[:0]).loss
    cox_snell = -math.expm1((deviance - null) / n)
    df = len(whole.beta) * len(evidence.kept)
    statistics = {
        "observations": evidence.cases,
        "log_likelihood": -total_loss,
        "null_deviance": null,
        "deviance": deviance,
        "mcfadden_r2": 1 - deviance / null,
        "cox_snell_r2": cox_snell,
        "nagelkerke_r2": cox_snell / -math.expm1(-null / n),
        "df": df,
    }
    if not evidence.has_likelihood:
        chi2, p_value = whole.wald(np.arange(len(evidence.kept)))
        statistics |= {"wald_chi2": chi2, "wald_p_value": p_value}
    else:
        chi2 = null - deviance
        if trained.penalty == "firth":
            chi2 = evidence.likelihood_ratio(np.ones(len(evidence.kept), bool))
        else:
            statistics["aic"] = deviance + 2 * whole.beta.size
            statistics["bic"] = deviance + math.log(n) * whole.beta.size
        statistics["likelihood_ratio_chi2"] = chi2
        statistics["likelihood_ratio_p_value"] = chi2_tail(chi2, df)
    if evidence.kind == "classical" and trained.model.family.n_intercepts > 1:
        test = proportional_odds_test(*evidence.as_fitted())
        statistics |= {f"proportional_odds_{k}": v for k, v in (vars(test) if test else {}).items()}
    if trained.model.binary and evidence.has_likelihood:
        risks = joined(rows.collect(_risks, trained.model))
        if (by_tenths := hosmer_lemeshow(*risks, fitted=True)).df:
            statistics |= {f"hosmer_lemeshow_{k}": v for k, v in by_tenths._asdict().items()}
    return {"statistic": list(statistics), "value": list(statistics.values())}


def _risks(rows: Rows, model: Model) -> tuple[np.ndarray, ...]:
    return model.family.probabilities(model.scores(rows))[:, 1], rows.label, rows.weight


def _loss(rows: Rows, model: Model) -> float:
    scores = loss.scores(design_of(rows, model.basis), model.coef, model.intercept)
    return float(model.family.cross_entropy(scores.T, rows.label)[0] @ rows.weight)
