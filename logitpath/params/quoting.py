"""DVC gives the words of params.yaml types, while a name is read here as it was typed.

To DVC `01` is `1`, so changing one to the other would re-run nothing, and `-S` writes the file
back in DVC's spelling. Such a name needs quotes.
"""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import MappingNode, Node, ScalarNode

from logitpath.errors import UserError
from logitpath.layout import PARAMS
from logitpath.params.document import compose
from logitpath.params.load import load_params

# A label is matched by its meaning, so DVC may respell these.
LABEL = re.compile(r"true|false|-?\d+\.0", re.IGNORECASE)


def check_quoting(path: Path = PARAMS) -> None:
    lines = [
        f'  line {node.start_mark.line + 1}, {setting}: write "{node.value}"'
        for setting, node in unquoted_names(path)
    ]
    if lines:
        heading = f"DVC does not read these in {path} as text, so quote them:"
        raise UserError("\n".join([heading, *lines]))


def is_variable(text: str) -> bool:
    """To DVC's -S, whatever its quotes. Only the tag !!str makes it leave such a value alone."""
    return "${" in text or text == "???"


def tagged(text: str) -> str:
    return f"!!str {json.dumps(text, ensure_ascii=False)}"


def warn_of_variables(path: Path = PARAMS) -> None:
    """No error, since only the next -S is harmed, and -S itself writes them so."""
    for node, is_key in _scalars(compose(path)):
        if is_variable(node.value) and not is_key and not node.ctag.handle:
            place = f"{path}, line {node.start_mark.line + 1}"
            fault = f"`dvc exp run -S` would take a name in {place}, for a variable"
            print(f"Warning: {fault}. Write {tagged(node.value)}", file=sys.stderr)


def unquoted_names(path: Path = PARAMS) -> Iterator[tuple[str, ScalarNode]]:
    sections = vars(load_params(path))
    for section, keys in compose(path).value:
        if section.value not in sections or not isinstance(keys, MappingNode):
            continue
        for key, value in keys.value:
            setting = f"{section.value}.{key.value}"
            names = set(_texts(getattr(sections[section.value], key.value)))
            for node, is_key in _scalars(value):
                if setting == "prepare.positive" and LABEL.fullmatch(node.value):
                    continue
                retyped = not str(node.tag).endswith(":str")
                if retyped and node.value in names and (is_key or not is_plain_number(node.value)):
                    yield setting, node


def is_plain_number(text: str) -> bool:
    """Whether DVC writes this back as it is, and takes no other accepted word for its equal."""
    number = re.fullmatch(r"0|-?[1-9]\d*|(-?(0|[1-9]\d*)\.\d*[1-9])", text, re.ASCII)
    return bool(number and (not number[1] or repr(float(text)) == text))


def _scalars(node: Node, is_key: bool = False) -> Iterator[tuple[ScalarNode, bool]]:
    if isinstance(node, ScalarNode):
        yield node, is_key
    elif isinstance(node, MappingNode):
        for key, value in node.value:
            yield from _scalars(key, is_key=True)
            yield from _scalars(value)
    else:
        for item in node.value:
            yield from _scalars(item)


def _texts(value: Any) -> Iterator[str]:
    """Every text in a parsed setting."""
    if is_dataclass(value):
        value = list(vars(value).values())
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts(item)
