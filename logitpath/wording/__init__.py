"""Notes and warnings are stored as a code with its values, and put into words here.

Each language is a folder of TOML files that map a code to a `str.format` template.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from logitpath.errors import listed


def in_words(finding: dict[str, Any], language: str = "en") -> str:
    """A list of names is quoted and cut short. A user's own stage gives text for a code."""
    template = catalogue(language).get(finding["code"])
    if template is None:
        return finding["code"]
    values = finding["values"].items()
    return template.format(**{k: listed(v) if isinstance(v, list) else v for k, v in values})


@cache
def catalogue(language: str) -> dict[str, str]:
    files = sorted(Path(__file__).with_name(language).glob("*.toml"))
    return {k: v for file in files for k, v in tomllib.loads(file.read_text("utf-8")).items()}
