"""A test of each whole term, and how much the other terms inflate its variance."""

import numpy as np

from logitpath.files import Table
from logitpath.inference.estimate import chi2_tail
from logitpath.inference.evidence import Evidence

# Rows × coefficients² × terms, beyond which refitting without each term would take many seconds.
MOST_WORK = 2e10


def term_tests(evidence: Evidence) -> Table:
    """A column is tested together with its pairs, as by rms's `anova`."""
    basis, whole = evidence.trained.model.basis, evidence.whole
    term_of = basis.term_of[evidence.kept]
    work = evidence.cases * whole.beta.size**2 * len(basis.terms)
    refits = evidence.has_likelihood and work <= MOST_WORK
    inflations = _inflations(whole.covariance[: len(term_of), : len(term_of)], term_of)
    rows = []
    for at in dict.fromkeys(basis.term_of[basis.order].tolist()):
        term = basis.terms[at]
        holding = [j for j, other in enumerate(basis.terms) if {*term.columns} <= {*other.columns}]
        tested = np.isin(term_of, holding)
        df = int(tested.sum()) * len(whole.beta)
        row = {"term": term.label, "df": df, "likelihood_ratio_chi2": np.nan}
        if refits and df:
            row["likelihood_ratio_chi2"] = evidence.likelihood_ratio(tested)
        row["likelihood_ratio_p_value"] = chi2_tail(row["likelihood_ratio_chi2"], df)
        row["wald_chi2"], row["wald_p_value"] = whole.wald(np.flatnonzero(tested))
        bending = np.flatnonzero(np.isin(evidence.kept - basis.starts[at], term.bending))
        row["nonlinear_df"] = len(bending) * len(whole.beta)
        row["nonlinear_chi2"], row["nonlinear_p_value"] = whole.wald(bending)
        vif, width = inflations.get(at, np.nan), int((term_of == at).sum()) or 1
        rows.append(row | {"vif": vif, "scaled_vif": abs(vif) ** (0.5 / width)})
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ["term"])}


def _inflations(covariance: np.ndarray, term_of: np.ndarray) -> dict[int, float]:
    """Fox and Monette's generalised VIF; with several equations, of the first."""
    error = np.sqrt(np.maximum(covariance.diagonal(), 0))
    if not error.all():
        return {}
    correlation = covariance / np.outer(error, error)
    inverse = np.linalg.pinv(correlation, hermitian=True)
    blocks = {at: np.ix_(term_of == at, term_of == at) for at in np.unique(term_of).tolist()}
    return {at: np.linalg.det(correlation[own] @ inverse[own]) for at, own in blocks.items()}
