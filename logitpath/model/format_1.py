"""A model file of format 1 as one of format 2. It kept each column's whole effect, and no terms."""

import math
from typing import Any

from logitpath.columns.column import Column


def converted(content: dict[str, Any]) -> dict[str, Any]:
    features = content["features"]
    both = [(_number if "coef" in feature else _category)(feature) for feature in features]
    return content | {
        "family": "binary" if len(content["classes"]) == 2 else "softmax",
        "target": Column.from_format_1(content["target"]).to_json(),
        "columns": [Column.from_format_1(feature["column"]).to_json() for feature in features],
        "terms": [term for term, _ in both],
        "spreads": [spread | {"range": []} for _, spread in both],
    }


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
