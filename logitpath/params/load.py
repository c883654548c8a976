"""Read params.yaml, and refuse in one line whatever is wrong with it."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import yaml

from logitpath.errors import UserError, nearest
from logitpath.layout import PARAMS
from logitpath.params.settings import SECTIONS, Params
from logitpath.params.values import Bare


def load_params(path: Path = PARAMS) -> Params:
    try:
        document = _as_typed(yaml.compose(path.read_bytes(), Loader=yaml.BaseLoader))
    except FileNotFoundError:
        raise UserError(f"There is no {path} here; run this in a project's folder.") from None
    except yaml.reader.ReaderError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}, line {line}, is not valid YAML: {error.problem}.") from None
    if not isinstance(document, dict):
        raise UserError(f"{path} must hold the sections {', '.join(SECTIONS)}.")
    for name in document:
        if name not in SECTIONS:
            _refuse_misspelt_section(name)
    return Params(**{name: _section(name, document.get(name) or {}) for name in SECTIONS})


def _refuse_misspelt_section(name: str) -> None:
    """A section is allowed for each stage that the user has added to stages/."""
    if not Path("stages", f"{name}.py").exists():
        hint = _suggestion(name) or nearest(name, SECTIONS)
        raise UserError(f"Unknown section {name}; the sections are {', '.join(SECTIONS)}.{hint}")


def _section(name: str, typed: Any) -> Any:
    if not isinstance(typed, dict):
        raise UserError(f'{name} must be a section of indented "key: value" lines.')
    parsers = {key.name: key.metadata["parser"] for key in fields(SECTIONS[name])}
    settings = {}
    for key, value in typed.items():
        if key not in parsers:
            hint = _suggestion(key) or nearest(key, parsers) or f" Use {', '.join(parsers)}."
            raise UserError(f"Unknown key {name}.{key}.{hint}")
        try:
            settings[key] = parsers[key].parse(value)
        except ValueError:
            shown = " ".join(str(value).split()) or "empty"
            raise UserError(f"{name}.{key} must be {parsers[key].allowed}; not {shown}.") from None
    return SECTIONS[name](**settings)


def _suggestion(key: str) -> str:
    """The right place for a key that was typed in the wrong one."""
    for name, section in SECTIONS.items():
        if key in (known.name for known in fields(section)):
            return f' Did you mean "{name}.{key}"?'
    return ""


def _as_typed(node: yaml.Node | None) -> Any:
    if node is None:
        return None
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else Bare(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_as_typed(item) for item in node.value]
    mapping = {}
    for key, value in node.value:
        name = str(_as_typed(key))
        if name in mapping:
            raise UserError(f"{name} is set again on line {key.start_mark.line + 1}; keep one.")
        mapping[name] = _as_typed(value)
    return mapping
