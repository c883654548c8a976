"""The kinds of term, and a term as JSON."""

from collections.abc import Callable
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
    return {"kind": _NAMES[type(term)], **_with_inner(vars(term), to_json)}


def from_json(entry: dict[str, Any]) -> Term:
    fields = _with_inner(entry, from_json)
    return KINDS[fields.pop("kind")](**fields)


def _with_inner(fields: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    """A copy, with the terms that a pair or a shape is made of converted."""
    inner = {"factors": list(map(convert, fields["factors"]))} if "factors" in fields else {}
    return fields | inner | ({"of": convert(fields["of"])} if "of" in fields else {})
