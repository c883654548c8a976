"""What a term's coefficients are expected to look like, before the target is seen.

They are a sum of parts, each `factor @ u` for independent normal u. The data decide how large each
part is, so a curve is a line where a line will do, and has a step where one value matters.
"""

import numpy as np

from logitpath.terms.kinds.bands import Bands, Groups
from logitpath.terms.kinds.levels import Levels
from logitpath.terms.kinds.polyline import Polyline
from logitpath.terms.term import Term

Parts = dict[str, np.ndarray]  # by name, factors of (coefficients, any)
HINGES = 12
PATCH = 0.1  # of a pair's side: how far a patch reaches
FIRST_VARIANCES = {
    **{"line": 0.1, "bend": 0.03, "steps": 0.003, "spikes": 0.003, "levels": 0.2, "gaps": 0.5},
    **{"broad": 0.03, "local": 0.003, "patches": 0.02},  # of a pair
}
LEAST_SHARE = 0.003  # of its first variance: where the fall of a needless part stops
MOST_VARIANCE = 3.0  # where separated classes would drive it up without end


def bounded(variances: np.ndarray, first: np.ndarray | float) -> np.ndarray:
    return np.clip(variances, LEAST_SHARE * first, MOST_VARIANCE)


def parts_of(term: Term, shares: np.ndarray, atoms: np.ndarray | None = None) -> Parts:
    """`shares` of the rows lie behind each coefficient. At `atoms` they have one value."""
    if isinstance(term, Groups):
        return {"levels": _centred(np.eye(len(shares)), shares)}
    if type(term) in (Bands, Polyline):
        return _of_number(term, shares, atoms)  # type: ignore[arg-type]
    if isinstance(term, Levels):
        return {"levels": np.eye(len(shares))}
    return {"line": np.diag(1 / np.array(term.penalties(standardize=True)))}


def side_of_pair(term: Term, shares: np.ndarray) -> Parts:
    """Levels and gaps have no neighbours, and so are free in every part."""
    own = parts_of(term, shares)
    free = own.get("levels", own.get("gaps", np.empty((len(shares), 0))))
    ranges = len(shares) - free.shape[1]
    places, nearness = np.arange(ranges) / max(ranges, 1), np.eye(len(shares))
    nearness[:ranges, :ranges] = np.exp(-np.abs(places[:, None] - places) / PATCH)
    parts = {
        "broad": np.hstack([free, *(own[name] for name in ("line", "bend") if name in own)]),
        "local": np.hstack([free, own["steps"]]) if "steps" in own else free,
        "patches": np.linalg.cholesky(nearness),
    }
    return {name: _unit(factor, shares) for name, factor in parts.items()}


def _of_number(term: Bands, shares: np.ndarray, atoms: np.ndarray | None) -> Parts:
    extra = len(term.gap_names())
    count = len(shares) - extra
    known, parts = shares[:count] + 1e-12, {}
    if count > 1:
        rank = (known.cumsum() - known / 2) / known.sum()
        value = np.array(term.cuts) / 2 if isinstance(term, Polyline) else np.arange(count)
        value = (value - value[0]) / (value[-1] - value[0])
        # Halfway to its ranks, a skewed column bends as freely in its bulk as in its tail.
        place = (rank + value) / 2
        line = _unit(place[:, None], known)
        hinges = _centred(np.abs(place[:, None] - np.linspace(place[0], place[-1], HINGES)), known)
        hinges -= line * (known @ (line * hinges) / (known @ line**2))
        parts = {
            "line": value[:, None],
            "bend": np.hstack([_unit(hinges, known), 2 * _unit(rank[:, None], known)]),
            "steps": np.tri(count, count - 1, -1),
        }
        if atoms is not None and atoms[:count].any():
            parts["spikes"] = np.eye(count)[:, atoms[:count]]
        parts = {name: np.pad(_unit(f, known), [(0, extra), (0, 0)]) for name, f in parts.items()}
    return parts | ({"gaps": _centred(np.eye(len(shares))[:, count:], shares)} if extra else {})


def _centred(factor: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return factor - shares @ factor / max(shares.sum(), 1e-300)


def _unit(factor: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Scaled to vary by 1 over the rows, so that parts of one name are alike across columns."""
    factor = _centred(factor, shares)
    variance = (shares @ factor**2).sum() / max(shares.sum(), 1e-300)
    return factor / np.sqrt(max(variance, 1e-4))
