"""An error's message without the cells that it quotes, for a FAILED run."""

import re
from collections.abc import Iterable
from pathlib import Path

HIDDEN = "…"
# To the last quote of all, since a cell may hold quotes itself. A cure lists cells in brackets.
QUOTED = re.compile(r'".*"|".*|\[.*\]|\{.*\}', re.DOTALL)
WORD = re.compile(r"\w+")


def without_cells(message: str, names: Iterable[str]) -> str:
    """Only `names`, and words that logitpath itself could have written, are kept."""
    kept: list[str] = []

    def keep(found: re.Match[str]) -> str:
        kept.append(found[0])
        return chr(0xF0000 + len(kept))  # For private use, and neither a word nor a quote.

    def word(found: re.Match[str]) -> str:
        return found[0] if found[0] in vocabulary else HIDDEN

    vocabulary = _vocabulary()
    if re.match(r"\w+(Error|Exception): ", message):  # A library's own words follow.
        return f"{message.partition(':')[0]}: {HIDDEN}"
    mentioned = [re.escape(f'"{name}"') for name in names if f'"{name}"' in message]
    text = re.sub("|".join(mentioned), keep, message) if mentioned else message
    text = WORD.sub(word, QUOTED.sub(HIDDEN, text))
    text = re.sub(rf"{HIDDEN}(?:[ !-/:-@]*{HIDDEN})+", HIDDEN, text)
    return text.translate({0xF0001 + index: name for index, name in enumerate(kept)})


def _vocabulary() -> set[str]:
    library = Path(__file__).resolve().parents[1]
    sources = (*library.rglob("*.py"), *library.glob("wording/en/*.toml"))
    words = {word for path in sources for word in WORD.findall(path.read_text("utf-8"))}
    return {word for word in words if word.isascii() and not word[0].isdigit()}
