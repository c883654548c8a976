"""Give each row its fold, or TEST. Only the order of rows, their keys and the seed matter."""

import numpy as np

from logitpath.rows.block import NEVER_HELD_OUT, TEST

LEFT_OUT = -2
PLACED_ONE_BY_ONE = 1000  # the largest groups; smaller ones are dealt out together


def by_first_appearance(values: np.ndarray) -> np.ndarray:
    """0, 1, 2, … for the different values, so that their names cannot change a split."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def stratified(label: np.ndarray, test_size: float, folds: int, seed: int) -> np.ndarray:
    label = by_first_appearance(label)
    # RandomState's numbers, unlike Generator's, are promised not to change with NumPy's version.
    shuffled = np.random.RandomState(seed).permutation(len(label))
    order = shuffled[np.argsort(label[shuffled].astype(np.int16), kind="stable")]
    counts = np.bincount(label)
    tested = np.diff(np.round(np.cumsum(counts) * test_size), prepend=0)
    # Two rows of a class stay in training, so that no fold is fitted without it.
    tested = np.minimum(np.maximum(tested, test_size > 0), np.maximum(counts - 2, 0))
    rank = np.arange(len(label)) - np.repeat(np.cumsum(counts) - counts, counts)
    training = order[rank >= np.repeat(tested, counts)]
    fold = np.full(len(label), TEST, np.int8)
    fold[training] = np.arange(len(training)) % folds
    fold[counts[label] == 1] = NEVER_HELD_OUT
    return _renumbered(fold)


def grouped(
    label: np.ndarray, group: np.ndarray, test_size: float, folds: int, seed: int
) -> np.ndarray:
    """`group` counts from 0. Classes are balanced as far as the groups allow."""
    label = by_first_appearance(label)
    classes = label.max() + 1
    counts = np.bincount(group * classes + label, minlength=(group.max() + 1) * classes)
    counts = counts.reshape(-1, classes)
    random = np.random.RandomState(seed)
    fold = np.zeros(len(counts), np.int8)
    if test_size:
        fold[_share_out(counts, np.array([1 - test_size, test_size]), random) == 1] = TEST

    def smallest(groups: np.ndarray) -> int:
        return np.flatnonzero(groups)[counts[groups].sum(axis=1).argmin()]

    for has in counts.T > 0:
        if (fold[has] == TEST).all():
            fold[smallest(has)] = 0
    training = fold != TEST
    fold[training] = _share_out(counts[training], np.full(folds, 1 / folds), random)
    for has in (counts.T > 0) & training:
        if fold[has].min() == fold[has].max():
            fold[smallest(has)] = NEVER_HELD_OUT
    return _renumbered(fold[group])


def timed(
    time: np.ndarray, label: np.ndarray, test_size: float, folds: int, test_from: float | None
) -> np.ndarray:
    """The earliest rows are never held out; each later stretch is a fold; the last is TEST."""
    times, moment, counts = np.unique(time, return_inverse=True, return_counts=True)
    before = np.concatenate([[0], np.cumsum(counts)])  # rows before each moment

    def nearest_cut(rows: float) -> int:
        return int(np.abs(before - rows).argmin())

    end = len(counts)
    if test_from is not None:
        end = int(np.searchsorted(times, test_from))
    elif test_size:
        end = min(nearest_cut(len(time) * (1 - test_size)), end - 1)
    all_classes_seen = 1 + max(moment[label == k].min() for k in np.unique(label))
    start = max(nearest_cut(before[end] / (folds + 1)), all_classes_seen)
    fold = np.full(len(counts), TEST, np.int8)
    fold[:end] = NEVER_HELD_OUT
    if start < end:
        for index, rows in enumerate(np.linspace(before[start], before[end], folds + 1)[:-1]):
            fold[nearest_cut(rows) : end] = index
    return _renumbered(fold[moment])


def without_returning_groups(fold: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Of a time split, leave out the rows whose group began in an earlier stretch."""
    first = np.full(group.max() + 1, TEST, np.int8)
    np.minimum.at(first, group, fold)
    return _renumbered(np.where(fold == first[group], fold, LEFT_OUT).astype(np.int8))


def count_folds(fold: np.ndarray) -> int:
    return int(fold[fold != TEST].max(initial=-1)) + 1


def _renumbered(fold: np.ndarray) -> np.ndarray:
    """Without empty folds."""
    held_out = (fold >= 0) & (fold != TEST)
    fold[held_out] = (np.cumsum(np.bincount(fold[held_out]) > 0) - 1)[fold[held_out]]
    return fold


def _share_out(counts: np.ndarray, shares: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Each group's part, given its rows of each class, so that the parts get their shares."""
    totals = np.maximum(counts.sum(axis=0), 1)
    portions = counts / totals
    # Large groups are hardest to place, so they go first; the jitter lets the seed matter.
    order = np.argsort(-portions.sum(axis=1) * random.uniform(0.5, 1.5, len(counts)), kind="stable")
    large, small = order[:PLACED_ONE_BY_ONE], random.permutation(order[PLACED_ONE_BY_ONE:])
    part = np.zeros(len(counts), np.int8)
    held = np.zeros((len(shares), counts.shape[1]))

    main_class = portions[small].argmax(axis=1)
    for k in np.unique(main_class):
        groups = small[main_class == k]
        filled = np.cumsum(counts[groups, k]) - counts[groups, k] / 2
        part[groups] = np.searchsorted(np.cumsum(shares), filled / counts[groups, k].sum())
    np.add.at(held, part[small], portions[small])

    for placed, index in enumerate(large):
        # What the group would add to the sum of held² / share, which is least at the shares.
        cost = ((2 * held + portions[index]) * portions[index]).sum(axis=1) / shares
        empty = ~held.any(axis=1)
        if empty.sum() >= len(large) - placed:
            cost[~empty] = np.inf
        part[index] = cost.argmin()
        held[part[index]] += portions[index]
    return part
