"""A full stop or comma that was typed after a word, and is no part of it."""

from collections import defaultdict
from collections.abc import Iterable

_STOPS = ".,;。．，；、 "


def unstopped(word: str) -> str:
    return word.rstrip(_STOPS) or word


def with_stray_stops(words: Iterable[str], gaps: list[str]) -> dict[str, str]:
    """From "bad." to "bad", if the word is also typed without that mark. "admin." alone stays."""
    endings = defaultdict(set)
    bare = {word: unstopped(word) for word in words if word.lower() not in gaps}
    for word, text in bare.items():
        endings[text.lower()].add(word[len(text) :])
    return {w: text for w, text in bare.items() if w != text and len(endings[text.lower()]) > 1}
