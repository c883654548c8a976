"""From the words of a category column to its levels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from logitpath.columns.column import MISSING, Column, Spelling
from logitpath.columns.forms import CATEGORY_GAPS, EXPORTED_GAPS, NUMBER_GAPS, TRUTH
from logitpath.columns.values import (
    gap_codes,
    level_reader,
    number_text,
    parse_number,
    plainest,
    tidy,
)
from logitpath.errors import UserError, listed, nearest

# Case tells short words apart, as in the genotypes AA and Aa, unless they are these.
_CASELESS_WORDS = {"yes", "no", "y", "n", "m", "f"}
_CODE = re.compile("[A-Z]{2,5}")
_ANSWERS = {"YES", "NO", "TRUE", "FALSE", "GOOD", "BAD", "PASS", "FAIL", "POS", "NEG", "HIGH"}
_PADDED = re.compile("0[0-9]+")
EXACT_DIGITS = 15  # that a float holds


def category(
    name: str, words: Counter[str], decimal: str, missing: list[str], *, exported: bool, label: bool
) -> tuple[Column, dict[str, int]]:
    """The column, and each word's code. `exported`: the file writes gaps as NA or the like."""
    real = [word for word in words if word.lower() not in (*CATEGORY_GAPS, *missing)]
    if (exported or label) and not _na_is_a_code(real):
        missing = [*missing, *EXPORTED_GAPS]
        real = [word for word in real if word.lower() not in EXPORTED_GAPS]
    commonest_first = sorted(real, key=lambda word: (-words[word], word))
    column = Column(name, "category", missing=missing, spelling=_spelling(real, decimal))
    column.decimal = decimal if column.spelling == "number" else "."
    level = (
        _numbered(column, commonest_first)
        if column.spelling == "number"
        else _worded(column, commonest_first, label)
    )
    order = float if column.spelling == "number" else lambda text: (text.casefold(), text)
    column.levels = sorted(set(level.values()) - {MISSING}, key=order)
    read = level_reader(column)
    column.aliases = {tidy(word): text for word, text in level.items() if read(word) != text}
    found = dict(zip(words, map(level_reader(column), words), strict=True))
    column.levels += [MISSING] * (MISSING in found.values())
    code = {text: index for index, text in enumerate(column.levels)}
    return column, {word: code[text] for word, text in found.items()}


def _numbered(column: Column, words: list[str]) -> dict[str, str]:
    """Each word's level: its number's shortest text, unless it is padded as codes are."""
    names = dict.fromkeys([None, *gap_codes(column)], MISSING)
    level = {}
    for word in words:
        number = parse_number(word, column.decimal)
        name = word if number is None or _PADDED.fullmatch(word) else number_text(number)
        level[word] = names.setdefault(number, name)
    return level


def _worded(column: Column, words: list[str], label: bool) -> dict[str, str]:
    """Each word's level: the first word that looks like it, in any case unless it is a code."""
    if column.spelling == "boolean":
        return {word: TRUTH[word.lower()] for word in words}
    looks = {word: plainest(word) for word in words}
    twice = spelt_twice(set(looks.values()))
    # Case tells the genotypes AA and Aa apart, but not in a column that has both Sales and sales.
    coded = not label and all(_is_code(texts[0].lower()) for texts in twice)
    first: dict[str, str] = {MISSING: MISSING}
    return {w: first.setdefault(t if coded else t.lower(), tidy(w)) for w, t in looks.items()}


def _is_code(word: str) -> bool:
    return word not in _CASELESS_WORDS and (len(word) < 3 or len(set(word)) <= len(word) / 2)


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


def _na_is_a_code(words: list[str]) -> bool:
    """As among the regions EU, NA and APAC; but not beside the labels YES and NO."""
    others = [word for word in words if word != "NA"]
    if len(others) in (0, len(words)) or _ANSWERS.intersection(map(str.upper, others)):
        return False
    return all(map(_CODE.fullmatch, others))


def _are_numbers(words: Collection[str], decimal: str) -> bool:
    """Whether each is a number, and those of equal value are one code: 1 and 1.0, not 7 and 07."""
    first: dict[float, str] = {}
    for word in words:
        number = parse_number(word, decimal)
        if number is None or "%" in word or abs(number) >= 10**EXACT_DIGITS:
            return False
        twin = first.setdefault(number, word)
        if twin != word and (number % 1 or _PADDED.fullmatch(word) or _PADDED.fullmatch(twin)):
            return False
    return bool(words)


def _spelling(words: list[str], decimal: str) -> Spelling:
    lower = {word.lower() for word in words}
    if lower <= TRUTH.keys() and lower & {"true", "false"}:
        return "boolean"
    known = [word for word in words if word.lower() not in NUMBER_GAPS]
    return "number" if _are_numbers(known, decimal) else "caseless"
