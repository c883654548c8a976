"""The table of coefficients, in the user's units and the order of the user's columns."""

import math

import numpy as np

from logitpath.files import Table
from logitpath.terms.basis import Basis
from logitpath.training.metrics import ratio
from logitpath.training.trained import Trained

LARGEST_EXPONENT = 700


def coefficient_table(
    trained: Trained, penalized: bool, beta: np.ndarray, more: dict[str, np.ndarray]
) -> Table:
    """`beta` and each of `more` have a row for each equation, with its intercepts last."""
    basis, names = trained.model.basis, trained.model.intercept_names
    coef, intercepts = np.hsplit(beta, [len(basis.mean)])
    # Per standard deviation of each term; an intercept is then the average row's score.
    standardized = np.hstack([coef * basis.std, intercepts + (coef @ basis.mean)[:, None]])
    numbers = {"coefficient": beta, "standardized": standardized, "odds_ratio": odds_ratios(beta)}
    for values in numbers.values():
        values[:, trained.aliased] = np.nan
    order, blank = np.r_[-len(names) : 0, basis.order], np.full(len(names), np.nan)

    def by_row(of_terms: np.ndarray) -> np.ndarray:
        return np.tile(np.append(of_terms, blank)[order], len(beta))

    columns = [basis.terms[at].label for at in basis.term_of[basis.order]]
    table: Table = {
        "term": [*names, *(basis.names[at] for at in basis.order)] * len(beta),
        **{name: values[:, order].ravel() for name, values in (numbers | more).items()},
        "column": ([""] * len(names) + columns) * len(beta),
        "mean": by_row(basis.mean),
        "std": by_row(basis.std),
        "step": by_row(_steps(basis, penalized)),
    }
    # The pieces of a curve move together, so none has an odds ratio of its own.
    curved = [at for at, term in enumerate(basis.terms) if term.bending or term.learnt]
    is_piece = by_row(np.isin(basis.term_of, curved)) == 1
    for name in table.keys() & {"odds_ratio", "odds_ratio_low", "odds_ratio_high"}:
        table[name][is_piece & np.isnan(table["step"])] = np.nan
    if trained.model.family.redundant:
        return {"class": np.repeat(trained.model.classes[-len(beta) :], len(order))} | table
    return table


def stability_table(trained: Trained, penalized: bool) -> Table:
    """A fold that lacked a term did not keep it, and has no say in its spread."""
    model = trained.model
    by_fold = trained.fold_coef * model.basis.std
    intercepts = model.intercept.reshape(len(model.coef), -1)
    has_term = ~np.isnan(by_fold)
    values, folds = np.where(has_term, by_fold, 0), has_term.sum(axis=0)
    gaps = has_term * (values - values.sum(axis=0) / np.maximum(folds, 1))
    columns = {
        "kept_in_folds": (values != 0).mean(axis=0),
        "fold_std": np.sqrt(ratio((gaps * gaps).sum(axis=0), folds - 1)),
    }
    more = {name: np.hstack([column, intercepts * np.nan]) for name, column in columns.items()}
    return coefficient_table(trained, penalized, np.hstack([model.coef, intercepts]), more)


def usual_step(std: float, penalized: bool) -> float:
    """A round number near the spread. Papers expect one unit, unless that is absurd."""
    if not std > 0 or (0.3 < std < 2 if penalized else 0.1 < std < 50):
        return 1.0
    power = 10.0 ** math.floor(math.log10(std))
    return power * min((1, 2, 5, 10), key=lambda times: abs(math.log(times * power / std)))


def _steps(basis: Basis, penalized: bool) -> np.ndarray:
    """For each coefficient, the rise to state its odds ratio for; NaN if it has none by itself."""
    stated, steps = {column.name: column.step for column in basis.columns}, []
    paired = {name for term in basis.terms if len(term.columns) > 1 for name in term.columns}
    for term in basis.terms:
        names = term.names()
        for name, mean, std in zip(names, term.mean, term.std, strict=True):
            if term.columns[0] in paired:
                steps.append(math.nan)
            elif [name] == term.columns and not term.bending:
                known = 1 - term.mean[-1] * (len(names) > 1)
                is_yes_no = math.isclose(std**2, known * (mean % 1) * (1 - mean % 1), rel_tol=1e-6)
                steps.append(1.0 if is_yes_no else stated[name] or usual_step(std, penalized))
            else:
                steps.append(1.0 if name.startswith(f"{term.label}=") else math.nan)
    return np.array(steps)


def odds_ratios(log_odds: np.ndarray) -> np.ndarray:
    bounded = np.exp(log_odds.clip(max=LARGEST_EXPONENT))
    return np.where(log_odds > LARGEST_EXPONENT, np.inf, bounded)
