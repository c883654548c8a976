"""A gap is NaN, and its spare bits say which of the column's gap codes it was."""

import numpy as np

_SHIFT, _MASK = 29, 2**22 - 1  # the bits that a cast to float32 keeps too
_RUN = np.uint64(0x7FF8 << 48 | 1)
RUN_GAP = float(_RUN.view(np.float64))  # for a run of nines or eights that is not a listed code


def coded_gap(place: int) -> float:
    """The gap for the code at this place in `values.gap_codes`."""
    return float(np.uint64(0x7FF8 << 48 | (place + 1) << _SHIFT).view(np.float64))


def gap_places(numbers: np.ndarray) -> np.ndarray:
    """Each cell's place in `values.gap_codes`; -1 for a number, and for any other gap."""
    bits = np.asarray(numbers, np.float64).view(np.int64)
    return np.where(np.isnan(numbers), bits >> _SHIFT & _MASK, 0) - 1


def is_run(numbers: np.ndarray) -> np.ndarray:
    return numbers.view(np.uint64) == _RUN
