"""How well the whole model fits: deviances, R², and the test that every slope is zero."""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np

from logitpath.blocks import joined
from logitpath.files import Table
from logitpath.inference.evidence import Evidence, deviance
from logitpath.inference.hosmer_lemeshow import hosmer_lemeshow
from logitpath.inference.wald import chi2_tail
from logitpath.model.model import Model
from logitpath.rows.block import Rows
from logitpath.solver.aliasing import without_columns
from logitpath.solver.proportional import proportional_odds_test
from logitpath.training.problem import design_of


def fit_statistics(evidence: Evidence, model: Model) -> Table:
    wald, rows = evidence.wald, evidence.versions[0]
    totals = rows.sum(Rows.class_totals, len(model.classes))
    n, totals, fits = totals.sum(), totals[totals > 0], evidence.fits
    if evidence.posed[0].class_weights is not None:  # The model has undone them.
        shipped = replace(fits[0][1], coef=model.coef, intercept=model.intercept)
        designs = (each.map(design_of, model.basis) for each in evidence.versions)
        fits = [(replace(evidence.posed[0].problem, rows=each), shipped) for each in designs]
    null, residual = -2 * totals @ np.log(totals / n), fmean(deviance(*each) for each in fits)
    if evidence.schema.offset:
        bare = replace(without_columns(fits[0][0], range(len(fits[0][0].scale))), bounds=None)
        null = deviance(bare, evidence.refit(bare))
    cox_snell = -math.expm1((residual - null) / n)
    df = len(wald.beta) * len(evidence.kept)
    statistics = {
        "observations": evidence.cases,
        "log_likelihood": -residual / 2,
        "null_deviance": null,
        "deviance": residual,
        "mcfadden_r2": 1 - residual / null,
        "cox_snell_r2": cox_snell,
        "nagelkerke_r2": cox_snell / -math.expm1(-null / n),
        "df": df,
    }
    if not evidence.has_likelihood:
        chi2, p_value = wald.joint_test(np.arange(len(evidence.kept)))
        statistics |= {"wald_chi2": chi2, "wald_p_value": p_value}
    else:
        chi2 = null - residual
        if evidence.by_firth:
            chi2 = evidence.likelihood_ratio(np.ones(len(evidence.kept), bool))
        else:
            statistics["aic"] = residual + 2 * wald.beta.size
            statistics["bic"] = residual + math.log(n) * wald.beta.size
        statistics["likelihood_ratio_chi2"] = chi2
        statistics["likelihood_ratio_p_value"] = chi2_tail(chi2, df)
    if evidence.kind == "classical" and model.family.n_intercepts > 1:
        test = proportional_odds_test(*evidence.fits[0])
        statistics |= {f"proportional_odds_{k}": v for k, v in (vars(test) if test else {}).items()}
    if model.binary and evidence.has_likelihood:
        risks = joined(rows.collect(_risks, model))
        if (by_tenths := hosmer_lemeshow(*risks, fitted=True)).df:
            statistics |= {f"hosmer_lemeshow_{k}": v for k, v in by_tenths._asdict().items()}
    return {"statistic": list(statistics), "value": list(statistics.values())}


def _risks(rows: Rows, model: Model) -> tuple[np.ndarray, ...]:
    return model.family.probabilities(model.scores(rows))[:, 1], rows.label, rows.weight
