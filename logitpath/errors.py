"""The errors a user can cure. They are shown as one short message, without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class UserError(ValueError):
    """Names a cause and its cure."""


def nearest(name: str, known: Iterable[str]) -> str:
    """' Did you mean "x"?' for the known name closest to a mistyped one, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f' Did you mean "{by_folded[matches[0]]}"?' if matches else ""


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names for a message: quoted, and cut short when there are many."""
    shown = ", ".join(f'"{name}"' for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
