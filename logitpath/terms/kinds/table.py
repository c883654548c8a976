"""The kinds of term, and a term as JSON."""

from typing import Any

from logitpath.terms.kinds.levels import Levels
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.kinds.logarithm import Logarithm
from logitpath.terms.kinds.pair import Pair
from logitpath.terms.kinds.spline import Spline
from logitpath.terms.term import Term

KINDS: dict[str, type[Term]] = {
    "linear": Linear,
    "levels": Levels,
    "log": Logarithm,
    "spline": Spline,
    "pair": Pair,
}
_NAMES = {kind: name for name, kind in KINDS.items()}


def to_json(term: Term) -> dict[str, Any]:
    inner = {"factors": list(map(to_json, term.factors))} if isinstance(term, Pair) else {}
    return {"kind": _NAMES[type(term)], **vars(term), **inner}


def from_json(entry: dict[str, Any]) -> Term:
    fields = {key: value for key, value in entry.items() if key != "kind"}
    inner = {"factors": list(map(from_json, entry["factors"]))} if "factors" in entry else {}
    return KINDS[entry["kind"]](**fields | inner)
