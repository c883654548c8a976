"""Would a curve fit better than the line? A score test for each number, which refits nothing.

Each column is offered a broken line. Its score is freed of what the model's own columns explain,
and set against both the model's variance and the residuals' own scatter; the larger decides.
"""

import math
from collections.abc import Iterator

import numpy as np

from logitpath.files import Table, table_of
from logitpath.inference.effects.study import Study
from logitpath.terms.kinds.linear import Linear
from logitpath.training.gaps import gap_cells

FALSE_ALARMS = 0.04  # in a run, over all its columns and classes
KNOTS = (0.05, 0.35, 0.65, 0.95)
MOST_COLUMNS, MOST_CLASSES, MOST_DESIGN_COLUMNS = 30, 3, 300
MOST_WORK = 3e8  # rows × columns²
ROWS_PER_COLUMN = 5


def curvature_table(study: Study) -> Table:
    rows = list(_tests(study))
    for row in rows:
        row["bends"] = row["p_value"] < FALSE_ALARMS / len(rows)
    least = {row["column"]: row for row in sorted(rows, key=lambda row: -row["p_value"])}
    return table_of(sorted(least.values(), key=lambda row: row["p_value"]))


def _tests(study: Study) -> Iterator[dict]:
    model, schema, rows = study.trained.model, study.schema, study.sample
    basis, width = model.basis, len(model.basis.mean)
    if schema.sparse or not 0 < width <= MOST_DESIGN_COLUMNS:
        return
    if study.params.train.gap_rule != "indicator":
        rows = rows.where(gap_cells(rows, schema).sum(axis=1) == 0)
    if len(rows) > (most := int(MOST_WORK / (width + 10) ** 2)):
        rows = rows.take(np.arange(most) * len(rows) // most)
    if len(rows) < ROWS_PER_COLUMN * width:
        return
    strength = np.abs(model.coef * basis.std).max(axis=0)
    lines = [at for at, term in enumerate(basis.terms) if isinstance(term, Linear) and term.slope]
    lines = sorted(lines, key=lambda at: -strength[basis.starts[at]])[:MOST_COLUMNS]
    columns = [study.columns[basis.terms[at].label] for at in lines]
    offered = {
        column.name: _broken_line(rows.numbers[:, at])
        for column, at in zip(columns, schema.positions(columns), strict=True)
    }
    if not (offered := {name: each for name, each in offered.items() if each.size}):
        return
    dense, sparse = basis.design(rows)
    design = dense if sparse is None else np.hstack([dense, sparse.toarray()])
    design = np.column_stack(
        [(design - basis.mean) / np.where(basis.std, basis.std, 1), np.ones(len(rows))]
    )
    shares, cases = model.family.probabilities(model.scores(rows)), rows.cases(schema.weight_kind)
    commonest = np.argsort(-rows.class_totals(shares.shape[1]), kind="stable")[:MOST_CLASSES]
    group = None if rows.group is None else np.unique(rows.group, return_inverse=True)[1]

    for k in [1] if model.binary else commonest:
        residual, variance = (rows.label == k) - shares[:, k], shares[:, k] * (1 - shares[:, k])
        weighted = design.T * (rows.weight * variance)
        inverse = np.linalg.pinv(weighted @ design, 1e-10, hermitian=True)
        # Under a heavy penalty the line itself fits badly, and that would pass for a bend.
        pull = design.T @ (rows.weight * residual)
        if pull @ inverse @ pull > 3 * width + 20:
            continue
        every = np.hstack(list(offered.values()))
        every -= design @ (inverse @ (weighted @ every))
        ends = np.cumsum([each.shape[1] for each in offered.values()])
        for name, free in zip(offered, np.hsplit(every, ends[:-1]), strict=True):
            pulls, per_case = free * (rows.weight * residual)[:, None], rows.weight**2 / cases
            if group is None:
                scatter = (pulls.T / cases) @ pulls
            else:
                sums = np.array([np.bincount(group, each) for each in pulls.T])
                scatter = sums @ sums.T
            score, expected = pulls.sum(axis=0), (free.T * (per_case * variance)) @ free
            chi2 = min(
                score @ np.linalg.pinv(each + 1e-9 * np.eye(len(score)), hermitian=True) @ score
                for each in (expected, scatter)
            )
            yield {
                "column": name,
                "chi2": chi2,
                "df": len(score),
                "p_value": _tail(chi2, len(score)),
            }


def _broken_line(x: np.ndarray) -> np.ndarray:
    """Its pieces are flat in the tails, so that no outlier decides. A gap counts as the lowest."""
    known = np.sort(x[~np.isnan(x)])
    values = known[np.flatnonzero(np.diff(known, prepend=-np.inf))]
    if len(values) < 3:
        return np.empty((len(x), 0))
    knots = np.unique(known[np.multiply(KNOTS, len(known)).astype(int)])
    if len(knots) < len(KNOTS):  # One value is crowded.
        knots = np.unique([*knots, np.median(values)])
    return np.nan_to_num((x[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)


def _tail(chi2: float, df: int) -> float:
    """Of χ² on up to four degrees of freedom; SciPy's would slow the start of every run."""
    half = max(chi2, 0) / 2
    if df % 2 == 0:
        return math.exp(-half) * (1 + half * (df > 2))
    return math.erfc(half**0.5) + (df > 1) * 2 * math.sqrt(half / math.pi) * math.exp(-half)
