"""Find rows that were copied across the split, as apart from rows that are alike by chance.

Different people share all their values now and then, but far more often share half of them, and
often differ in their label. Copies do neither.
"""

from typing import Any, NamedTuple

import numpy as np

from logitpath.blocks import Blocks, joined
from logitpath.rows.block import TEST, Rows, scrambled

MOST_FINGERPRINTS = 1_000_000
FEWEST_COPIED, LEAST_SHARE = 3, 0.01  # different rows; and of the rows that are scored
# How many times as common as chance would have them twins must be: if their labels and the lack of
# half-twins bear it out, and if not.
BEYOND_CHANCE, FAR_BEYOND_CHANCE = 5, 100
UNLIKELY = 0.001


class Copies(NamedTuple):
    repeated: int  # scored rows with a copy among the rows trained on
    scored: int  # that were looked at


def copied_rows(rows: Blocks[Rows], has_test: bool, count: int) -> Copies | None:
    share = min(1, MOST_FINGERPRINTS / count)
    odd, even, label, fold = joined(rows.collect(_fingerprints, share))
    features = odd + even
    prints = features + scrambled(~label)
    if not (agreeing := _pairs(prints)):
        return None

    scored = fold == TEST if has_test else fold >= 0
    side = scored.astype(np.int8) if has_test else fold
    _, first, twins = np.unique(prints, return_index=True, return_inverse=True)
    straddles = np.bincount(twins, side != side[first][twins]) > 0
    copies = Copies(int((straddles[twins] & scored).sum()), int(scored.sum()))
    if straddles.sum() < FEWEST_COPIED or copies.repeated < LEAST_SHARE * copies.scored:
        return None

    every, alike = len(label) * (len(label) - 1) / 2, _pairs(features)
    halves = _pairs(odd), _pairs(even)
    beyond_chance = alike / (halves[0] * halves[1] / every / share)
    same_label = _pairs(label) / every
    borne_out = (
        min(halves) < BEYOND_CHANCE * alike
        and same_label ** int((np.bincount(twins) > 1).sum()) < UNLIKELY
    )
    if beyond_chance < (BEYOND_CHANCE if borne_out else FAR_BEYOND_CHANCE):
        return None
    return copies if 1 - agreeing / alike <= (1 - same_label) / BEYOND_CHANCE else None


def _pairs(prints: np.ndarray) -> float:
    """How many pairs of them are equal."""
    ordered = np.sort(prints)
    runs = np.diff(np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True]))
    return float(runs @ (runs - 1)) / 2


def _fingerprints(rows: Rows, share: float) -> tuple[np.ndarray, ...]:
    """Of every other column, and of the rest. Rows with the same features are sampled together."""
    factors = scrambled(np.arange(rows.numbers.shape[1] + rows.codes.shape[1])) | np.uint64(1)
    halves = np.stack([factors, factors])
    halves[0, ::2] = halves[1, 1::2] = 0
    odd, even = _patterns(rows.numbers, rows.codes, halves)
    sampled = scrambled(odd + even) / 2.0**64 <= share
    return odd[sampled], even[sampled], rows.label[sampled], rows.fold[sampled]


def _patterns(numbers: Any, codes: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """For each row of `factors`, a 64-bit number for each row, equal where rows are."""
    width = numbers.shape[1]
    dense = isinstance(numbers, np.ndarray)
    bits = (numbers if dense else numbers.data).view(np.uint64)
    bits = bits ^ (bits >> np.uint64(32))  # a whole number's low bits are all 0
    if dense:
        prints = np.einsum("ij,kj->ki", bits, factors[:, :width])
    else:
        running = np.pad(np.cumsum(bits * factors[:, numbers.indices], axis=1), [(0, 0), (1, 0)])
        prints = np.diff(running[:, numbers.indptr])
    return prints + np.einsum("ij,kj->ki", codes.astype(np.uint64), factors[:, width:])
