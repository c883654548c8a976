"""Hosmer and Lemeshow's test: cases seen against cases expected, by tenths of predicted risk."""

from typing import NamedTuple

import numpy as np

from logitpath.inference.wald import chi2_tail
from logitpath.terms.curve import Values

GROUPS = 10


class HosmerLemeshow(NamedTuple):
    chi2: float
    df: int
    p_value: float


def hosmer_lemeshow(
    probability: np.ndarray, label: np.ndarray, counts: np.ndarray | None = None, *, fitted: bool
) -> HosmerLemeshow:
    """`fitted`: the model was fitted to these very rows, which costs two degrees of freedom.

    Groups end at R's quantiles, so tied rows stay together, and there may be fewer than ten.
    """
    counts = np.ones(len(label)) if counts is None else counts
    distinct, which = np.unique(probability, return_inverse=True)
    ends = Values(distinct, np.bincount(which, counts), False).quantiles(
        np.arange(GROUPS + 1) / GROUPS
    )
    group = np.searchsorted(np.unique(ends)[1:-1], probability)
    rows, seen, expected = (np.bincount(group, counts * each) for each in (1, label, probability))
    variance = expected * (1 - expected / np.where(rows > 0, rows, 1))
    used = variance > 0
    df = int(used.sum()) - 2 * fitted
    if df < 1:
        return HosmerLemeshow(np.nan, 0, np.nan)
    chi2 = float(((seen - expected)[used] ** 2 / variance[used]).sum())
    return HosmerLemeshow(chi2, df, chi2_tail(chi2, df))
