"""A test of each whole term, and how much the other terms inflate its variance."""

from collections.abc import Callable, Sequence

import numpy as np

from logitpath.files import Table, table_of
from logitpath.inference.evidence import Evidence
from logitpath.inference.wald import chi2_tail
from logitpath.terms.kinds.pair import Pair
from logitpath.terms.term import Term

# Rows × coefficients² × terms, beyond which refitting without each term would take many seconds.
MOST_WORK = 2e10


def term_tests(evidence: Evidence) -> Table:
    """A column is tested together with its pairs, as by rms's `anova`."""
    basis, wald = evidence.basis, evidence.wald
    term_of = basis.term_of[evidence.kept]
    work = evidence.cases * wald.beta.size**2 * len(basis.terms)
    refits = evidence.has_likelihood and work <= MOST_WORK
    inflation = _inflation(wald.covariances[0, : len(term_of), : len(term_of)])
    rows = []
    for at in dict.fromkeys(basis.term_of[basis.order].tolist()):
        term = basis.terms[at]
        holding = [j for j, other in enumerate(basis.terms) if {*term.columns} <= {*other.columns}]
        tested = np.isin(term_of, holding)
        df = int(tested.sum()) * len(wald.beta)
        row = {"term": term.label, "df": df, "likelihood_ratio_chi2": np.nan}
        if refits and df:
            row["likelihood_ratio_chi2"] = evidence.likelihood_ratio(tested)
        row["likelihood_ratio_p_value"] = chi2_tail(row["likelihood_ratio_chi2"], df)
        row["wald_chi2"], row["wald_p_value"] = wald.joint_test(np.flatnonzero(tested))
        curved = [basis.starts[j] + k for j in holding for k in _bending(basis.terms[j], term)]
        bending = np.flatnonzero(np.isin(evidence.kept, curved))
        row["nonlinear_df"] = len(bending) * len(wald.beta)
        row["nonlinear_chi2"], row["nonlinear_p_value"] = wald.joint_test(bending)
        # Apart from its pairs and their other columns, a column's VIF would depend on where 0 is.
        linked = {name for j in holding for name in basis.terms[j].columns}
        own = np.isin(term_of, [j for j, t in enumerate(basis.terms) if {*t.columns} <= linked])
        vif = inflation(own) if df else np.nan
        rows.append(row | {"vif": vif, "scaled_vif": abs(vif) ** (0.5 / max(own.sum(), 1))})
    return table_of(rows) or {"term": []}


def _bending(holder: Term, term: Term) -> Sequence[int]:
    """The coefficients of a term, or of a pair that holds it, in which it is not straight."""
    if holder is term or not isinstance(holder, Pair):
        return holder.bending
    side = holder.columns.index(term.label)
    places = np.ndindex(*(len(factor.names()) for factor in holder.factors))
    return [at for at, both in enumerate(places) if both[side] in holder.factors[side].bending]


def _inflation(covariance: np.ndarray) -> Callable[[np.ndarray], float]:
    """Fox and Monette's generalised VIF of some coefficients; of the first of several equations."""
    error = np.sqrt(np.maximum(covariance.diagonal(), 0))
    if not error.all():
        return lambda own: np.nan
    correlation = covariance / np.outer(error, error)
    inverse = np.linalg.pinv(correlation, hermitian=True)
    return lambda own: np.linalg.det(correlation[np.ix_(own, own)] @ inverse[np.ix_(own, own)])
