"""A model file of format 1 as one of format 2. It kept each column's whole effect, and no terms."""

import math
import re
from ast import literal_eval
from datetime import timedelta
from typing import Any

from logitpath.columns.values import text_of

# What it allowed in a date's format, as `strptime` spells it.
_SHORTHANDS = {"%F": "%Y-%m-%d", "%D": "%m/%d/%y", "%T": "%H:%M:%S", "%R": "%H:%M", "%.f": ".%f"}
_SHORTHANDS |= {"%e": "%d", "%-d": "%d", "%-m": "%m", "%-H": "%H", "%:z": "%z"}
# It named a level of bytes, or a duration, as Python prints it.
_BYTES = re.compile(r"b'([ -&(-\[\]-~]|\\[\\tnr']|\\x[0-9a-f]{2})*'")
_DURATION = re.compile(r"(?:(-?\d{1,8}) days?, )?(\d\d?):(\d\d):(\d\d)")


def converted(content: dict[str, Any]) -> dict[str, Any]:
    features = content["features"]
    both = [(_number if "coef" in feature else _category)(feature) for feature in features]
    return content | {
        "family": "binary" if len(content["classes"]) == 2 else "softmax",
        "target": column_of(content["target"]),
        "columns": [column_of(feature["column"]) for feature in features],
        "terms": [term for term, _ in both],
        "spreads": [spread | {"range": []} for _, spread in both],
    }


def column_of(entry: dict[str, Any]) -> dict[str, Any]:
    form = entry.get("date_format")
    spelt = form and re.sub("%[-.:]?.", lambda found: _SHORTHANDS.get(found[0], found[0]), form)
    aliases = dict(entry.get("aliases", {}))
    for level in entry.get("levels", ()):
        if _BYTES.fullmatch(level):
            aliases[text_of(literal_eval(level))] = level
        elif found := _DURATION.fullmatch(level):
            days, hours, minutes, seconds = map(int, found.groups("0"))
            aliases[text_of(timedelta(days, seconds, minutes=minutes, hours=hours))] = level
    return entry | {"date_format": spelt, "aliases": aliases, "literal": True}


def _number(feature: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    name, mean, gaps = feature["column"]["name"], feature["mean"], feature["shares"][-1]
    term = {"kind": "linear", "columns": [name], "slope": True, "indicator": True}
    term |= {"mean": [mean, gaps], "std": [feature["std"], _std(gaps)]}
    effects = zip(feature["coef"], feature["missing"], strict=True)
    coef = [[slope, of_gap - slope * mean] for slope, of_gap in effects]
    spread = {"column": name, "edges": feature["edges"], "shares": feature["shares"]}
    return {"term": term, "coef": coef, "average": feature["average"]}, spread


def _category(feature: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    name, shares = feature["column"]["name"], feature["shares"]
    term = {"kind": "levels", "columns": [name], "reference": None}
    term |= {"levels": feature["column"]["levels"], "mean": shares, "std": [*map(_std, shares)]}
    coef = [list(by_level) for by_level in zip(*feature["effects"], strict=True)]
    spread = {"column": name, "edges": [], "shares": [0.0, *shares]}
    return {"term": term, "coef": coef, "average": feature["average"]}, spread


def _std(share: float) -> float:
    return math.sqrt(max(share * (1 - share), 0))
