"""The natural order of levels: the absent or lowest first, where the words show which that is."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ABSENT, _VAGUE, _NEGATED, _BELOW, _ABOVE, _BETWEEN, _RANGE, _GRADE = (
    re.compile(_WORDS[key])
    for key in ("absent", "vague", "negated", "below", "above", "between", "range", "grade")
)
_SCALES = [
    {word: rank for rank, words in enumerate(scale.split(" < ")) for word in words.split("/")}
    for scale in _WORDS["scales"]
]
_NUMBER = re.compile(
    r"((?:(?<![^(\[ ,])-)?(?:\d{1,3}(?:,\d{3})+(?![\d\])])|\d+)(?:\.\d+)?)([k千万]?)"
)
_TIMES = {"": 1, "k": 1e3, "千": 1e3, "万": 1e4}
FEW_LEVELS = 4  # Among more, a word that starts like a negation is likely a name, as is 无锡.


def natural_order(levels: list[str]) -> tuple[list[str], bool]:
    """The levels in order, and whether they plainly run from low to high."""
    texts = {level: normalize("NFKC", level).casefold().replace("_", " ") for level in levels}
    vague = [level for level in levels if _VAGUE.fullmatch(texts[level])]
    absent = [level for level in levels if _ABSENT.fullmatch(texts[level])]
    rest = {level: texts[level] for level in levels if level not in vague and level not in absent}
    ranks = _ranks(rest) if len(rest) > 1 else None
    if not ranks and not absent and len(levels) <= FEW_LEVELS:
        absent = [level for level, text in rest.items() if _NEGATED.match(text)]

    def place(level: str) -> Any:
        parts = re.split("([0-9]{1,30})", texts[level])
        counting = [int(part) if index % 2 else part for index, part in enumerate(parts)]
        return level in vague, level not in absent, (ranks or {}).get(level, ()), counting, level

    return sorted(levels, key=place), bool(ranks) and not vague


def _ranks(texts: dict[str, str]) -> Mapping[str, tuple[float, ...]] | None:
    """By a scale of words, or as bands of numbers that are all in one unit."""
    bare = {level: _GRADE.sub("", text).strip(" -") for level, text in texts.items()}
    for scale in _SCALES:
        if all(text in scale for text in bare.values()):
            return {level: (scale[text],) for level, text in bare.items()}
    ranks, units, banded = {}, set(), bare != texts
    for level, text in bare.items():
        if not (numbers := _NUMBER.findall(text)):
            return None
        side = -1 if _BELOW.search(text) else 1 if _ABOVE.search(text) else 0
        number, times = numbers[0][0], numbers[0][1] or numbers[-1][1]
        ranks[level] = float(number.replace(",", "")) * _TIMES[times], float(side)
        banded |= side != 0 or (len(numbers) == 2 and bool(_RANGE.search(text)))
        words = _BETWEEN.sub("", _ABOVE.sub("", _BELOW.sub("", _NUMBER.sub("", text))))
        units.add("".join(filter(str.isalpha, words)).removesuffix("s"))
    return ranks if banded and len(units - {""}) <= 1 else None
