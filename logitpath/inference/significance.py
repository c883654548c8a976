"""Each unpenalised coefficient's standard error, interval and p-value."""

import numpy as np
from scipy.special import stdtr, stdtrit

from logitpath.files import Table
from logitpath.inference.coefficients import coefficient_table, odds_ratios
from logitpath.inference.estimate import Estimate
from logitpath.inference.evidence import Evidence
from logitpath.record import Record
from logitpath.solver.firth import profile_firth
from logitpath.training.metrics import ratio

# Rows × coefficients³, beyond which profiles would take minutes, and Wald's intervals stand in.
MOST_PROFILE_WORK = 2e10


def significance_table(evidence: Evidence, record: Record) -> Table:
    model = evidence.trained.model
    beta = np.column_stack([model.coef, model.intercept.reshape(len(model.coef), -1)])
    classes = model.classes[1:] if model.family.redundant else model.classes
    beta = beta[1:] - beta[0] if model.family.redundant else beta
    estimated = np.delete(np.arange(beta.shape[1]), [*evidence.trained.aliased, *evidence.held])
    found = wald_columns(evidence.whole, beta[:, estimated])
    is_quick = evidence.cases * len(estimated) ** 3 <= MOST_PROFILE_WORK
    if evidence.trained.penalty == "firth" and evidence.has_likelihood and is_quick:
        profile = profile_firth(*evidence.as_fitted())
        found |= {"p_value": profile.p_value, "ci_low": profile.low, "ci_high": profile.high}
        found["z"] = np.sign(beta[:, estimated]) * np.sqrt(profile.chi2)
        record.facts["coefficient_intervals"] = "profile"
    found |= {f"odds_ratio_{end}": odds_ratios(found[f"ci_{end}"]) for end in ("low", "high")}
    more = {name: np.full(beta.shape, np.nan) for name in found}
    for name, values in found.items():
        more[name][:, estimated] = values
    return coefficient_table(evidence.trained, beta, classes, more)


def wald_columns(estimate: Estimate, beta: np.ndarray) -> dict[str, np.ndarray]:
    error = np.sqrt(estimate.variance)
    z, reach = ratio(beta, error), stdtrit(estimate.freedom, 0.975) * error
    p_value = 2 * stdtr(estimate.freedom, -np.abs(z))
    ends = {"ci_low": beta - reach, "ci_high": beta + reach}
    return {"std_error": error, "z": z, "p_value": p_value} | ends
