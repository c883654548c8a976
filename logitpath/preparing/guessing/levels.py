"""From the words of a category column to its levels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from logitpath.columns import values
from logitpath.columns.column import MISSING, Column
from logitpath.columns.forms import CATEGORY_GAPS, EXPORTED_GAPS, NUMBER_GAPS, PACKAGE_GAPS, TRUTH
from logitpath.columns.values import level_reader, parse_number, plainest, tidy
from logitpath.errors import UserError, listed, nearest
from logitpath.preparing.guessing.cells import EXACT
from logitpath.preparing.guessing.kinds import ZERO_LED
from logitpath.preparing.guessing.order import natural_order
from logitpath.preparing.guessing.stops import with_stray_stops

_CODE = re.compile("[A-Z]{2,5}")
_ANSWERS = {"YES", "NO", "TRUE", "FALSE", "GOOD", "BAD", "PASS", "FAIL", "POS", "NEG", "HIGH"}


def category(
    name: str, words: Counter[str], decimal: str, missing: list[str], exported: bool, label: bool
) -> Column:
    """`exported`: the file writes gaps as NA or the like."""
    stopped = with_stray_stops(words, missing)
    words = Counter(words)
    for word, text in stopped.items():
        words[text] += words.pop(word)
    marked = {word.lower() for word in words if len(word) > 1 and word[0] in ".#"}
    # Beside .py, Stata's gap .c is the ending of a file.
    endings = any(word[0] == "." for word in marked.difference(PACKAGE_GAPS))
    missing = [*missing, *sorted(marked.intersection(() if endings else PACKAGE_GAPS))]
    gaps = {*CATEGORY_GAPS, MISSING, *missing}
    real = sorted((w for w in words if w.lower() not in gaps), key=lambda w: (-words[w], w))
    if (exported or label) and not _na_is_a_code(real):
        missing += EXPORTED_GAPS
        real = [word for word in real if word.lower() not in EXPORTED_GAPS]
    column = Column(name, "category", missing=missing, spelling="caseless")
    lower = {word.lower() for word in real}
    if lower <= TRUTH.keys() and lower & {"true", "false"}:
        column.spelling, level = "boolean", {word: TRUTH[word.lower()] for word in real}
    elif level := _numbered(real, decimal, values.gap_codes(column)):
        column.spelling, column.decimal = "number", decimal
    else:
        level = _worded(real, label)
    levels = list(set(level.values()) - {MISSING})
    if column.spelling == "number":
        column.levels = sorted(levels, key=float)
    else:
        column.levels, column.ordered = natural_order(levels)
    if unsure := [word for word in level if not word.isascii()]:
        read = level_reader(column)
        column.aliases = {tidy(word): level[word] for word in unsure if read(word) != level[word]}
    column.aliases |= {tidy(word): level.get(text, MISSING) for word, text in stopped.items()}
    column.levels += [MISSING] * (len(level) < len(words) or MISSING in level.values())
    return column


def _numbered(words: list[str], decimal: str, gaps: list[float]) -> dict[str, str]:
    """Each word's level, if all are numbers and equal ones are one: 1 and 1.0, not 7 and 07."""
    first: dict[float, str] = {}
    level = {}
    for word in (word for word in words if word.lower() not in NUMBER_GAPS):
        number = parse_number(word, decimal)
        if number is None or "%" in word or word[-1] in "-－" or abs(number) >= EXACT:
            return {}
        twin = first.setdefault(number, word)
        if twin != word and (number % 1 or ZERO_LED.fullmatch(word) or ZERO_LED.fullmatch(twin)):
            return {}
        name = word if ZERO_LED.fullmatch(word) else values.number_text(number)
        level[word] = MISSING if number in gaps else name
    return level


def _worded(words: list[str], label: bool) -> dict[str, str]:
    """Each word's level: the first word that looks like it, in any case unless it is a code."""
    looks = {word: plainest(word) for word in words}
    # Case tells the genotypes AA and Aa apart, but not in a column that has both Sales and sales.
    coded = not label and all(_is_code(t[0].lower()) for t in spelt_twice(set(looks.values())))
    first: dict[str, str] = {}
    return {w: first.setdefault(t if coded else t.lower(), tidy(w)) for w, t in looks.items()}


def _is_code(word: str) -> bool:
    short = len(word) < 3 or len(set(word)) <= len(word) / 2
    return short and word not in ("no", "y", "n", "m", "f")


def _na_is_a_code(words: list[str]) -> bool:
    """As among the regions EU, NA and APAC; but not beside the labels YES and NO."""
    others = [word for word in words if word != "NA"]
    if len(others) in (0, len(words)) or _ANSWERS.intersection(map(str.upper, others)):
        return False
    return all(map(_CODE.fullmatch, others))


def put_in_order(column: Column, typed: Sequence[str]) -> list[str]:
    """Put these levels first, and return the others. One may be named that no row has."""
    first = [level for level in map(level_reader(column), typed) if level in column.levels]
    column.levels = list(dict.fromkeys([*(x for x in first if x != MISSING), *column.levels]))
    return [level for level in column.levels if level not in (*first, MISSING)]


def named_level(column: Column, typed: str, key: str) -> str:
    """The level that a setting names."""
    level = level_reader(column)(typed)
    if level not in column.levels:
        raise UserError(
            f'prepare.{key} names "{typed}", but "{column.name}" holds {listed(column.levels)}.'
            + nearest(typed, column.levels)
        )
    return level


def spelt_twice(levels: Iterable[str]) -> list[list[str]]:
    """The sets of texts that differ only in their letters' case."""
    by_lower = defaultdict(list)
    for level in levels:
        by_lower[level.lower()].append(level)
    return [spellings for spellings in by_lower.values() if len(spellings) > 1]
