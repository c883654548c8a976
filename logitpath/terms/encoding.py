"""From typed rows to the model's terms: what fills a gap, which level has which term, the scales.

All of it is learnt from training rows alone. Terms are in design order: the numbers, their gap
indicators, the indicators of columns with few levels, and then those kept sparse.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING, OTHER, Column
from logitpath.columns.forms import NUMBER_GAPS
from logitpath.files import read_json, write_json
from logitpath.layout import SCALED
from logitpath.rows.block import Rows
from logitpath.rows.moments import column_totals, level_starts
from logitpath.rows.schema import Schema

FILE = "encoding.json"

# A level is pooled when it has both fewer rows than this and a smaller share of them.
RARE_ROWS, RARE_SHARE = 5, 0.01
MOST_DENSE_TERMS = 50


class Term(NamedTuple):
    name: str
    column: str


@dataclass
class NumberRule:
    column: Column
    fill: float  # the training mean
    term: int | None
    missing_term: int | None


@dataclass
class CategoryRule:
    column: Column
    reference: str
    # Every level seen in training. None for the reference; pooled levels share a term.
    terms: dict[str, int | None]
    shares: dict[str, float]


@dataclass
class Encoding:
    method: str
    terms: list[Term]
    dense_terms: int
    mean: np.ndarray
    std: np.ndarray
    rules: list[NumberRule | CategoryRule]  # in the order of Schema.columns

    @property
    def scale(self) -> np.ndarray:
        return np.where((self.std > 0) & (self.method == "standard"), self.std, 1.0)

    @cached_property
    def order(self) -> np.ndarray:
        """The terms' positions, sorted into the order of the user's columns."""
        place = {rule.column.name: index for index, rule in enumerate(self.rules)}
        return np.argsort([place[term.column] for term in self.terms], kind="stable")

    def encode(self, rows: Rows) -> tuple[np.ndarray, Any]:
        """The dense terms and the sparse ones (or None), unscaled.

        A level that training did not see has no term, so score such rows with `scores`.
        """
        if not isinstance(rows.numbers, np.ndarray):
            return np.empty((len(rows), 0)), rows.numbers
        fill, gappy, starts, term_of, _ = self._lookup
        n, a, d = len(rows), len(fill), self.dense_terms
        if len(self.terms) == a:
            return self._filled(rows.numbers), None
        dense = np.zeros((n, d))
        dense[:, :a] = self._filled(rows.numbers)
        dense[:, a : a + len(gappy)] = np.isnan(rows.numbers[:, gappy])
        terms = term_of[rows.codes + (starts[:-1] + 1)]
        cells = terms + np.arange(n)[:, None] * d
        dense.reshape(-1)[cells[(terms >= 0) & (terms < d)]] = 1
        if d == len(self.terms):
            return dense, None
        from scipy.sparse import csr_array

        stored = terms >= d
        ends = np.concatenate([[0], np.cumsum(stored.sum(axis=1))]).astype(np.int32)
        entries = (np.ones(ends[-1]), terms[stored] - d, ends)
        return dense, csr_array(entries, shape=(n, len(self.terms) - d))

    def scores(self, rows: Rows, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        """(..., k, p) and (..., k) to (n, ..., k). A new level scores as its column's average."""
        by_term = coef.reshape(np.size(intercept), len(self.terms)).T
        dense, sparse = self.encode(rows)
        scores = dense @ by_term[: self.dense_terms] + np.ravel(intercept)
        if sparse is not None:
            scores += sparse @ by_term[self.dense_terms :]
        _, _, starts, term_of, seen = self._lookup
        unseen = ~seen[rows.codes + (starts[:-1] + 1)]
        for column in np.flatnonzero(unseen.any(axis=0)):
            terms = np.setdiff1d(term_of[starts[column] : starts[column + 1]], [-1])
            scores[unseen[:, column]] += self.mean[terms] @ by_term[terms]
        return scores.reshape(len(rows), *coef.shape[:-1])

    def _filled(self, numbers: np.ndarray) -> np.ndarray:
        gaps = np.isnan(numbers)
        return np.where(gaps, self._lookup[0], numbers) if gaps.any() else numbers

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, ...]:
        """The rules as arrays: fills, columns with a gap term, and each level's term."""
        numbers = [rule for rule in self.rules if isinstance(rule, NumberRule)]
        categories = [rule for rule in self.rules if isinstance(rule, CategoryRule)]
        slots = [(rule, level) for rule in categories for level in ("", *rule.column.levels)]
        terms = (rule.terms.get(level) for rule, level in slots)
        return (
            np.array([rule.fill for rule in numbers]),
            np.flatnonzero([rule.missing_term is not None for rule in numbers]),
            level_starts([len(rule.column.levels) for rule in categories]),
            np.array([-1 if term is None else term for term in terms], np.int32),
            np.array([level in rule.terms for rule, level in slots], bool),
        )

    def save(self, folder: Path = SCALED) -> None:
        rules = [vars(rule) | {"column": rule.column.to_json()} for rule in self.rules]
        content = {key: getattr(self, key) for key in self.__dataclass_fields__}
        write_json(folder / FILE, content | {"rules": rules}, indent=None)

    @classmethod
    def load(cls, folder: Path = SCALED) -> Encoding:
        content = read_json(folder / FILE)
        rules: list[Any] = [
            (NumberRule if "fill" in rule else CategoryRule)(Column(**rule.pop("column")), **rule)
            for rule in content["rules"]
        ]
        terms = [Term(*term) for term in content["terms"]]
        mean, std = np.array(content["mean"]), np.array(content["std"])
        return cls(content["method"], terms, content["dense_terms"], mean, std, rules)


def learn_encoding(schema: Schema, rows: Blocks[Rows], method: str) -> Encoding:
    numbers, categories = schema.numbers, schema.categories
    starts = level_starts([len(column.levels) for column in categories])
    total, moments, level_weights = rows.sum(column_totals, starts)

    terms = [Term(column.name, column.name) for column in numbers]
    shares: list[float] = []  # of the rows where each indicator is 1

    def indicator(column: Column, level: str, weight: float) -> int:
        terms.append(Term(f"{column.name}={level}", column.name))
        shares.append(weight / total)
        return len(terms) - 1

    rules: dict[str, NumberRule | CategoryRule] = {}
    described = zip(numbers, moments.mean.tolist(), moments.gaps.tolist(), strict=True)
    for index, (column, mean, gaps) in enumerate(described):
        missing_term = indicator(column, MISSING, gaps) if gaps else None
        rules[column.name] = NumberRule(column, mean, index, missing_term)

    slots = level_weights.tolist()
    plans = [
        _Plan.of(column, slots[start + 1 : end], total)
        for column, start, end in zip(categories, starts[:-1], starts[1:], strict=True)
    ]
    dense_terms = len(terms) + sum(len(plan.indicators) for plan in plans if not plan.sparse)
    for plan in sorted(plans, key=lambda plan: plan.sparse):
        term_of = {name: indicator(plan.column, name, w) for name, w in plan.indicators.items()}
        rules[plan.column.name] = CategoryRule(
            plan.column,
            plan.reference,
            {level: term_of.get(name) for level, name in plan.pooled_as.items()},
            {level: weight / total for level, weight in plan.weights.items()},
        )

    share = np.minimum(shares, 1.0)
    return Encoding(
        method,
        terms,
        0 if schema.sparse else dense_terms,
        np.concatenate([moments.mean, share]),
        np.sqrt(np.concatenate([moments.squares / total, share * (1 - share)])),
        [rules[column.name] for column in schema.columns],
    )


class _Plan(NamedTuple):
    """Which levels of one column get an indicator."""

    column: Column
    weights: dict[str, float]  # of the levels seen
    pooled_as: dict[str, str]  # each level's own name, or OTHER
    reference: str
    indicators: dict[str, float]  # their weights

    @property
    def sparse(self) -> bool:
        return len(self.indicators) > MOST_DENSE_TERMS

    @classmethod
    def of(cls, column: Column, level_weights: list[float], total: float) -> _Plan:
        weights = {level: w for level, w in zip(column.levels, level_weights, strict=True) if w}
        rare = min(RARE_ROWS, RARE_SHARE * total) * (1 - 1e-9)  # whatever the order of summing
        pooled_as = {
            level: level if weight >= rare or level in (MISSING, column.reference) else OTHER
            for level, weight in weights.items()
        }
        indicators = {name: 0.0 for name in pooled_as.values() if name != OTHER}
        for level, name in pooled_as.items():
            indicators[name] = indicators.get(name, 0.0) + weights[level]
        if column.reference in indicators:
            reference = column.reference
        else:
            reference = min(indicators, key=lambda name: (name == MISSING, _vague(name)))
        del indicators[reference]
        return cls(column, weights, pooled_as, reference, indicators)


def _vague(level: str) -> bool:
    """Whether a level reads as a gap, which makes a poor reference. `None` is a good one."""
    return level == OTHER or (level.lower() in NUMBER_GAPS and level.lower() not in ("none", "-"))
