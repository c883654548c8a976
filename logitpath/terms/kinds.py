"""The kinds of term, and a term as JSON."""

from typing import Any

from logitpath.terms.levels import Levels
from logitpath.terms.linear import Linear
from logitpath.terms.term import Term

KINDS: dict[str, type[Term]] = {
    "linear": Linear,
    "levels": Levels,
}
_NAMES = {kind: name for name, kind in KINDS.items()}


def to_json(term: Term) -> dict[str, Any]:
    return {"kind": _NAMES[type(term)], **vars(term)}


def from_json(entry: dict[str, Any]) -> Term:
    return KINDS[entry["kind"]](**{key: value for key, value in entry.items() if key != "kind"})
