"""The kinds of term, and a term as JSON."""

from typing import Any

from logitpath.terms.kinds.bands import Bands, Groups
from logitpath.terms.kinds.bins import Bins
from logitpath.terms.kinds.levels import Levels
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.kinds.logarithm import Logarithm
from logitpath.terms.kinds.pair import Pair
from logitpath.terms.kinds.polyline import Polyline
from logitpath.terms.kinds.shape import Shape
from logitpath.terms.kinds.spline import Spline
from logitpath.terms.term import Term

KINDS: dict[str, type[Term]] = {
    "linear": Linear,
    "levels": Levels,
    "log": Logarithm,
    "spline": Spline,
    "bins": Bins,
    "pair": Pair,
    "shape": Shape,
    # What a shape is made of.
    "polyline": Polyline,
    "bands": Bands,
    "groups": Groups,
}
_NAMES = {kind: name for name, kind in KINDS.items()}


def to_json(term: Term) -> dict[str, Any]:
    inner: dict[str, Any]
    inner = {"factors": list(map(to_json, term.factors))} if isinstance(term, Pair) else {}
    inner |= {"of": to_json(term.of)} if isinstance(term, Shape) else {}
    return {"kind": _NAMES[type(term)], **vars(term), **inner}


def from_json(entry: dict[str, Any]) -> Term:
    fields = {key: value for key, value in entry.items() if key != "kind"}
    inner: dict[str, Any]
    inner = {"factors": list(map(from_json, entry["factors"]))} if "factors" in entry else {}
    inner |= {"of": from_json(entry["of"])} if "of" in entry else {}
    return KINDS[entry["kind"]](**fields | inner)
