"""The errors a user can cure. They are shown as one short message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Names a cause and its cure."""


def nearest(name: str, known: Iterable[str]) -> str:
    """' Did you mean "x"?' for the known name closest to a mistyped one, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f' Did you mean "{by_folded[matches[0]]}"?' if matches else ""
