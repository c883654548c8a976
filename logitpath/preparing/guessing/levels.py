"""From the words of a category column to its levels."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from logitpath.columns.column import MISSING, Column, Spelling
from logitpath.columns.values import (
    CATEGORY_GAPS,
    EXPORTED_GAPS,
    NUMBER_GAPS,
    TRUTH,
    level_key,
    level_reader,
    parse_number,
)
from logitpath.errors import UserError, listed, nearest

# Case tells short words apart, as in the genotypes AA and Aa, unless they are these.
_CASELESS_WORDS = {"yes", "no", "y", "n", "m", "f", "red", "low", "mid", "bad", "new", "old", "man"}
_CODE = re.compile("[A-Z]{2,5}")
_ANSWERS = {"YES", "NO", "TRUE", "FALSE", "GOOD", "BAD", "PASS", "FAIL", "POS", "NEG", "HIGH"}
_PADDED = re.compile("0[0-9]+")
_LOOKALIKES = str.maketrans("‘’“”‐‑–−（），：", "''\"\"----(),:")
EXACT_DIGITS = 15  # that a float holds


def category(
    name: str, words: Counter[str], decimal: str, missing: list[str], *, exported: bool, label: bool
) -> tuple[Column, dict[str, int]]:
    """The column, and each word's code. `exported`: the file writes gaps as NA or the like."""
    real = [word for word in words if word.lower() not in (*CATEGORY_GAPS, *missing)]
    if (exported or label) and not _na_is_a_code(real):
        missing = [*missing, *EXPORTED_GAPS]
        real = [word for word in real if word.lower() not in EXPORTED_GAPS]
    commonest_first = sorted(words, key=lambda word: (-words[word], word))
    aliases = _aliases(commonest_first)
    spelling = _spelling([word for word in real if word not in aliases], decimal, label)
    column = Column(name, "category", missing=missing, spelling=spelling, aliases=aliases)
    if spelling == "number":
        column.decimal = decimal

    keys = {word: level_key(word, column) for word in words}
    names: dict[str, str] = {}
    for word in commonest_first:
        as_typed = spelling == "caseless" or (spelling == "number" and _PADDED.fullmatch(word))
        names.setdefault(keys[word], word if as_typed and keys[word] != MISSING else keys[word])
    known = [level for level in names.values() if level != MISSING]
    known.sort(key=float if spelling == "number" else lambda level: (level.casefold(), level))
    column.levels = known + [MISSING] * (MISSING in names)
    code = {level: index for index, level in enumerate(column.levels)}
    return column, {word: code[names[key]] for word, key in keys.items()}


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


def _aliases(words: list[str]) -> dict[str, str]:
    """Words that differ from an earlier one only as a word processor or a web page makes them."""
    first: dict[str, str] = {}
    aliases = {}
    for word in words:
        looks = " ".join(unicodedata.normalize("NFC", word).translate(_LOOKALIKES).split())
        if first.setdefault(looks, word) != word:
            aliases[word] = first[looks]
    return aliases


def _na_is_a_code(words: list[str]) -> bool:
    """As among the regions EU, NA and APAC; but not beside the labels YES and NO."""
    others = [word for word in words if word != "NA"]
    if len(others) in (0, len(words)) or _ANSWERS.intersection(map(str.upper, others)):
        return False
    return all(map(_CODE.fullmatch, others))


def _spelling(words: list[str], decimal: str, label: bool) -> Spelling:
    lower = {word.lower() for word in words}
    if lower <= TRUTH.keys() and lower & {"true", "false"}:
        return "boolean"
    if _are_numbers([word for word in words if word.lower() not in NUMBER_GAPS], decimal):
        return "number"
    # Without two spellings of one word to go by, what matters is how new rows may spell each.
    cased = spelt_twice(words) or [[word] for word in words if word.lower() != word.upper()]
    return "caseless" if label or (cased and all(map(_one_word, cased))) else "exact"


def _are_numbers(words: Collection[str], decimal: str) -> bool:
    """Whether each is a number, and those of equal value are one code: 1 and 1.0, not 7 and 07."""
    first: dict[float, str] = {}
    for word in words:
        number = parse_number(word, decimal)
        if number is None or abs(number) >= 10**EXACT_DIGITS:
            return False
        twin = first.setdefault(number, word)
        if twin != word and (number % 1 or _PADDED.fullmatch(word) or _PADDED.fullmatch(twin)):
            return False
    return bool(words)


def _one_word(spellings: list[str]) -> bool:
    word = spellings[0].lower()
    usual = {word, word.upper(), word.title(), word.capitalize()}
    typed_so = len(spellings) == 1 or usual.issuperset(spellings)
    return typed_so and (word in _CASELESS_WORDS or (len(word) > 3 and len(set(word)) > 2))
