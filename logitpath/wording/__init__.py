"""Notes, warnings and the words of pages are stored as a code with values, and worded here.

Each language is a folder of TOML files that map a code to a `str.format` template; a table's
name is the first part of its codes. `{rows:row/rows}` gives "1 row" or "1,200 rows".
"""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

LANGUAGES = ("en", "zh")
MOST_NAMES = 8

spoken: ContextVar[str] = ContextVar("language", default="en")

_HAN, _KANA = re.compile("[\u4e00-\u9fff]"), re.compile("[\u3040-\u30ff]")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = spoken.set(language)
    try:
        yield
    finally:
        spoken.reset(token)


def language_of(names: Iterable[str]) -> str:
    """A quarter of the names will do, as Chinese tables keep Latin ones such as BMI and ALT."""
    names = list(names)
    is_chinese = 4 * sum(bool(_HAN.search(name)) for name in names) >= max(len(names), 1)
    return "zh" if is_chinese and not any(map(_KANA.search, names)) else "en"


def coded(code: str, /, **values: Any) -> dict[str, Any]:
    """A sentence whose language is not known yet."""
    return {"code": code, "values": values}


def in_words(finding: dict[str, Any], language: str | None = None) -> str:
    """A list of names is quoted and cut short. A user's own stage gives text for a code."""
    with speaking(language or spoken.get()):
        if finding["code"] not in catalogue(spoken.get()):
            return finding["code"]
        values = finding["values"].items()
        return fill(
            finding["code"], {k: _listed(v) if isinstance(v, list) else v for k, v in values}
        )


def fill(
    code: str,
    values: Mapping[str, Any],
    forms: Mapping[str, Callable[[Any], str]] = {},
    escape: Callable[[str], str] = str,
) -> str:
    """A placeholder's format may name one of `forms`. Only the values pass through `escape`."""
    parts = []
    for literal, name, spec, _ in Formatter().parse(catalogue(spoken.get())[code]):
        parts.append(literal)
        if name is not None:
            parts.append(escape(_formed(values[name], spec or "", forms)))
    return "".join(parts)


@cache
def catalogue(language: str) -> dict[str, str]:
    """English stands in for whatever is not translated."""
    files = sorted(Path(__file__).with_name(language).glob("*.toml"))
    own = {code: words for file in files for code, words in entries(file).items()}
    return own if language == "en" else catalogue("en") | own


def entries(file: Path) -> dict[str, str]:
    return dict(_flattened(tomllib.loads(file.read_text("utf-8"))))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield from _flattened(entry, f"{prefix}{name}.")
        else:
            yield prefix + name, entry


def _formed(value: Any, spec: str, forms: Mapping[str, Callable[[Any], str]]) -> str:
    if spec in forms:
        return forms[spec](value)
    if "/" in spec:
        return f"{value:,.0f} {spec.split('/')[int(value != 1)]}"
    return value if isinstance(value, str) and not spec else format(value, spec)


def _listed(names: list[Any]) -> str:
    quoted = (fill("list.quoted", {"name": name}) for name in names[:MOST_NAMES])
    shown, more = fill("list.comma", {}).join(quoted), len(names) - MOST_NAMES
    return fill("list.more", {"shown": shown, "more": more}) if more > 0 else shown
