"""The model as PMML 4.4 over typed fields: each term is a derived field with a coefficient of 1."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from logitpath import __version__
from logitpath.columns import forms, values
from logitpath.columns.column import MISSING, Column
from logitpath.columns.inputs import UNSEEN
from logitpath.errors import UserError, listed
from logitpath.model.model import Model
from logitpath.terms.expression import Expression, own_codes

NAMESPACE = "http://www.dmg.org/PMML-4_4"
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
FUNCTIONS = {"add": "+", "multiply": "*", "log": "ln"}


def to_pmml(model: Model) -> str:
    if taken := [
        name for name in model.columns if name in (*model.probability_names, "prediction")
    ]:
        raise UserError(
            f"PMML cannot have {listed(taken)} as an input too. Rename it and fit again."
        )
    codes = own_codes(model.effects(0))
    fields, target = _Fields(model.basis.columns, codes), model.target.name
    scores = [
        [fields.named(fields.print(e)) for e in model.effects(k)] for k in range(model.family.k)
    ]
    ordinal = model.family.name == "ordinal"
    labels = (_node("Value", value=label) for label in model.classes)
    optype = "ordinal" if ordinal else "categorical"
    regression = _node(
        "RegressionModel",
        _node(
            "MiningSchema",
            _node("MiningField", name=target, usageType="target"),
            *(_node("MiningField", name=name) for name in model.columns),
        ),
        _node("Output", *_outputs(model)),
        _node("LocalTransformations", *fields.derived),
        *_tables(model, scores),
        functionName="classification",
        normalizationMethod="softmax" if model.family.k > 1 else "logit",
    )
    about = {"description": model.inputs_note} if model.made_by else {}
    root = _node(
        "PMML",
        _node("Header", _node("Application", name="logitpath", version=__version__), **about),
        _node(
            "DataDictionary",
            _node("DataField", *labels, name=target, optype=optype, dataType="string"),
            *(_data_field(c, codes.get(c.name, [])) for c in model.basis.columns),
        ),
        regression,
        xmlns=NAMESPACE,
        version="4.4",
    )
    indent(root, " ")
    text = tostring(root, "unicode").replace("\r", "&#13;")
    if found := NOT_XML.search(text):
        raise UserError(f"PMML cannot hold the character {found[0]!r}. Remove it and fit again.")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _data_field(column: Column, own: list[float]) -> Element:
    if column.kind == "category":
        kind = "double" if _is_numbered(column) else "string"
        return _node("DataField", name=column.name, optype="categorical", dataType=kind)
    codes = [code for code in values.gap_numbers(column) if code not in own]
    gaps = (_node("Value", value=code, property="missing") for code in codes)
    kind = "dateTime" if column.date_format else "double"
    return _node("DataField", *gaps, name=column.name, optype="continuous", dataType=kind)


def _is_numbered(column: Column) -> bool:
    return set(values.numbered_levels(column).values()) >= set(column.levels) - {MISSING}


def _tables(model: Model, scores: list[list[str]]) -> Iterator[Element]:
    """With one score, PMML's are the log-odds of each class or an earlier one."""
    sign = 1 if model.family.k > 1 else -1
    for at, label in enumerate(model.classes):
        last = at == len(model.intercept)
        terms = [] if last else scores[at % len(scores)]
        yield _node(
            "RegressionTable",
            *(_node("NumericPredictor", name=name, coefficient=sign) for name in terms),
            intercept=0 if last else sign * float(model.intercept[at]),
            targetCategory=label,
        )


def _outputs(model: Model) -> Iterator[Element]:
    names, number = model.probability_names, {"optype": "continuous", "dataType": "double"}
    for name, label in zip(names, model.classes[-len(names) :], strict=True):
        yield _node("OutputField", name=name, feature="probability", value=label, **number)
    prediction = {"name": "prediction", "optype": "categorical", "dataType": "string"}
    if model.threshold is None:
        yield _node("OutputField", feature="predictedValue", **prediction)
    else:
        likely = _apply("greaterOrEqual", _field(names[0]), model.threshold)
        choice = _apply("if", likely, *reversed(model.classes))
        yield _node("OutputField", choice, feature="transformedValue", **prediction)


class _Fields:
    """Prints the operations of `terms/expression.py`, naming what PMML needs as a field."""

    def __init__(self, columns: list[Column], codes: dict[str, list[float]]) -> None:
        self.derived: list[Element] = []
        self._names: dict[bytes, str] = {}
        self._columns = {column.name: column for column in columns}
        self._cells = {c.name: self._cell(c, codes.get(c.name, [])) for c in columns}

    def named(self, value: Element, kind: str = "double") -> str:
        if (key := tostring(value)) not in self._names:
            name = self._names[key] = f"logitpath {len(self._names) + 1}"
            optype = "continuous" if kind == "double" else "categorical"
            self.derived.append(
                _node("DerivedField", value, name=name, optype=optype, dataType=kind)
            )
        return self._names[key]

    def print(self, node: Expression) -> Element:
        operands = [*map(self.print, node.operands)]
        match node.op:
            case "constant":
                return _constant(node.data)
            case "number":
                return _filled(self._cells[node.data[0]], float(node.data[1]))
            case "gap":
                return _apply("if", _apply("isMissing", _field(self._cells[node.data])), 1, 0)
            case "coded":
                cell = _filled(node.data[0], node.data[1] + 1)
                return _apply("if", _apply("equal", cell, node.data[1]), 1, 0)
            case "level":
                name, by_level, otherwise = node.data
                codes = enumerate(self._columns[name].levels)
                pairs = ((code, by_level.get(level, otherwise)) for code, level in codes)
                return _mapped(self._cells[name], pairs, defaultValue=otherwise)
            case "lookup":
                return _mapped(self.named(operands[0]), enumerate(node.data))
            case "bin":
                return _binned(self.named(operands[0]), node.data)
            case "positive":
                return _apply("max", *operands, 0)
        return _apply(FUNCTIONS[node.op], *operands)

    def _cell(self, column: Column, own: list[float]) -> str:
        """The field with its number, or with its level's code."""
        cell = _field(column.name)
        if column.date_format:  # Without a third operand, `if` gives a missing value.
            year = _node("Constant", "1970", dataType="integer")
            days = _apply("/", _apply("dateSecondsSinceYear", cell, year), 86_400)
            return self.named(_apply("if", _apply("isNotMissing", cell), days))
        if own:
            filled = _filled(column.name, own[0])
            return self.named(_apply("if", _apply("isNotIn", filled, *own), cell))
        if column.kind == "number":
            return column.name
        codes = {level: code for code, level in enumerate(column.levels)}

        def coded(field: str, levels: dict[Any, str], **more: Any) -> Element:
            pairs = ((key, codes.get(level, UNSEEN)) for key, level in levels.items())
            return _mapped(field, pairs, mapMissingTo=codes.get(MISSING, UNSEEN), **more)

        if _is_numbered(column):
            return self.named(
                coded(column.name, values.numbered_levels(column), defaultValue=UNSEEN)
            )
        cell = _filled(column.name, MISSING)
        cell = _apply("replace", cell, forms.PADDED_ENDS, "")
        cell = cell if column.literal else _apply("replace", cell, f"[{forms.BLANKS}]+", " ")
        text, (exact, folded) = self.named(cell, "string"), values.spellings(column)
        lower = self.named(_apply("lowercase", _field(text)), "string")
        folded = {key.lower(): level for key, level in folded.items()}
        code = coded(lower, folded, defaultValue=UNSEEN)
        if exact:
            code = _apply("if", _apply("isIn", _field(text), *exact), coded(text, exact), code)
        return self.named(code)


def _mapped(field: str, pairs: Iterable[tuple[Any, float]], **more: Any) -> Element:
    rows = (_node("row", _node("key", str(k)), _node("value", str(float(v)))) for k, v in pairs)
    column = _node("FieldColumnPair", field=field, column="key")
    table = _node("InlineTable", *rows)
    return _node("MapValues", column, table, outputColumn="value", dataType="double", **more)


def _binned(field: str, cuts: list[float]) -> Element:
    bins = []
    for at, ends in enumerate(pairwise([None, *cuts, None]) if len(cuts) else ()):
        margins = zip(("leftMargin", "rightMargin"), ends, strict=True)
        interval = _node(
            "Interval", closure="closedOpen", **{k: v for k, v in margins if v is not None}
        )
        bins.append(_node("DiscretizeBin", interval, binValue=at))
    return _node("Discretize", *bins, field=field, dataType="double", defaultValue=0)


def _apply(function: str, *operands: Element | str | float) -> Element:
    nodes = (each if isinstance(each, Element) else _constant(each) for each in operands)
    return _node("Apply", *nodes, function=function)


def _constant(value: str | float) -> Element:
    if isinstance(value, str):
        return _node("Constant", value, dataType="string")
    return _node("Constant", str(float(value)), dataType="double")


def _filled(name: str, fill: float | str) -> Element:
    return _apply("if", _apply("isMissing", _field(name)), fill, _field(name))


def _field(name: str) -> Element:
    return _node("FieldRef", field=name)


def _node(tag: str, /, *content: Element | str, **attributes: Any) -> Element:
    node = Element(tag, {key: str(value) for key, value in attributes.items()})
    node.text = "".join(each for each in content if isinstance(each, str))
    node.extend(each for each in content if isinstance(each, Element))
    return node
