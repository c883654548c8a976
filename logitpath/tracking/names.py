"""What runs, metrics and params are called in MLflow."""

import hashlib
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cache
from itertools import accumulate
from typing import Any

from logitpath.params.settings import SECTIONS

LONGEST_KEY = 250
LONGEST_VALUE = 6000
LONGEST_NAME = 90
LONGEST_WORD = 40
SHORT_KEY = 6

# These say which table is meant and how to read and show it, not what was tried on it.
UNNAMED = {
    f"prepare.{key}"
    for key in (
        *("data", "target", "positive", "engine", "encoding", "separator", "decimal"),
        *("header", "skip_rows", "sheet", "date_format"),
    )
} | {"plot.language"}
ALWAYS_NAMED = ("train.C", "train.l1_ratio")
# A narrow column shows only a name's start, and these say least about the model.
NAMED_LATE = (
    *("prepare.test_", "prepare.folds", "prepare.seed", "prepare.weight"),
    *("prepare.reference", "prepare.columns", "evaluate."),
)


def clean_key(name: str) -> str:
    """A key that MLflow takes on every system; on Windows it refuses even a colon.

    `colour=red` becomes `colour is red`. Any other change adds a hash, so that no two collide.
    """
    plain = name.replace("=", " is ")
    cleaned = re.sub(r"[^\w./ -]", "_", plain)
    if posixpath.normpath(cleaned) != cleaned or cleaned.startswith((".", "/")):
        cleaned = re.sub(r"[./]", "_", cleaned)
    if cleaned == plain and plain.replace(" is ", "=") == name and len(plain) <= LONGEST_KEY:
        return plain
    return f"{cleaned[: LONGEST_KEY - 7]}-{_hash(name)}"


def real_names(keys: list[str], names: list[str]) -> dict[str, str]:
    """Which of `names` each key was made from, by this release or the first."""
    known = {form: name for name in names for form in (name.replace("=", ":"), f"-{_hash(name)}")}
    known |= {clean_key(name): name for name in names}
    return {key: known.get(key) or known.get(key[-7:], key) for key in keys}


def param_text(value: Any) -> str:
    """As it would be typed after `-S`."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{param_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(param_text, value)) + "]"
    return "null" if value is None else str(value)


def run_name(params: Mapping[str, Any], key: str) -> str:
    """Such as `l2 C=0.1 drop=boat,body shape=smooth (4f9a1c)`."""
    words = departures({name: param_text(value) for name, value in params.items()})
    ends = accumulate(len(word) + 1 for word in words.values())
    shown = [word for word, end in zip(words.values(), ends, strict=True) if end <= LONGEST_NAME]
    return " ".join([*shown, *"…" * (len(shown) < len(words)), f"({key[:SHORT_KEY]})"])


def departures(params: Mapping[str, str]) -> dict[str, str]:
    """A word for the penalty, and for each setting that is not at its default."""
    unusual = [name for name, text in params.items() if text != _defaults().get(name)]
    # A user's own settings have no defaults, so they are all named.
    unusual.sort(key=lambda name: (name.startswith(NAMED_LATE), name not in _defaults()))
    named = [*ALWAYS_NAMED, *unusual]
    words = {n: _word(n, params[n]) for n in named if n in params and n not in UNNAMED}
    words.pop("train.penalty", None)
    return {"train.penalty": params["train.penalty"]} | words


def differences(runs: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """For the params of each run, those of its departures that not all the others share."""
    trimmed = [dict(params) for params in runs]
    for name in set.intersection(*map(set, runs)):
        # Long lists are cut, so what tells them apart must not be among what they have in common.
        if all(p[name][:1] == "[" and len(p[name]) > LONGEST_WORD for p in runs):
            lists = [params[name][1:-1].split(",") for params in runs]
            common = set.intersection(*map(set, lists))
            for params, items in zip(trimmed, lists, strict=True):
                rest = ["…"] * bool(common) + [item for item in items if item not in common]
                params[name] = ",".join(rest)
    words = list(map(departures, trimmed))
    varied = {name for name in set().union(*words) if len({w.get(name) for w in words}) > 1}
    return [{name: word for name, word in own.items() if name in varied} for own in words]


def _word(name: str, text: str) -> str:
    section, _, setting = name.partition(".")
    if len(text) > 2 and text[0] + text[-1] in ("[]", "{}"):
        text = text[1:-1]
    label = setting if section in SECTIONS else name
    return f"{label}={_cut(text.removesuffix('.0'), LONGEST_WORD)}"


@cache
def _defaults() -> dict[str, str]:
    return {
        f"{name}.{key.name}": param_text(key.default_factory())  # type: ignore[operator]
        for name, section in SECTIONS.items()
        for key in fields(section)
    }


def _cut(text: str, most: int) -> str:
    """The middle goes: what was added last is at the end."""
    half = most // 2
    return text if len(text) <= most else f"{text[:half]}…{text[1 - half :]}"


def _hash(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:6]
