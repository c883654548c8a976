"""Read params.yaml, and refuse in one line whatever is wrong with it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from logitpath.errors import UserError, nearest
from logitpath.layout import PARAMS, PIPELINE
from logitpath.params.document import read_typed
from logitpath.params.settings import KEYS, SECTIONS, Params
from logitpath.params.syntax import alternatives, spelt, split, word
from logitpath.params.values import Bare


def load_params(path: Path = PARAMS) -> Params:
    document = read_typed(path)
    if not isinstance(document, dict):
        raise UserError(f"{path} must hold the sections {', '.join(SECTIONS)}.")
    for name in document:
        if name not in SECTIONS:
            _refuse_misspelt_section(name)
    return Params(**{name: _section(name, document.get(name) or {}) for name in SECTIONS})


def params_of(settings: Mapping[str, Any]) -> Params:
    """From Python's values, named as in `-S`: "train.C", or "prepare.columns.age.step"."""
    document: dict[str, Any] = {name: {} for name in SECTIONS}
    for setting, value in settings.items():
        section, *keys = map(word, split(setting, "."))
        if section not in SECTIONS or not (keys or isinstance(value, Mapping)):
            hint = _suggestion(setting) or nearest(setting, KEYS)
            raise UserError(f'Unknown setting {setting}; name each as in "train.C".{hint}')
        node, typed = document[section], _from_python(value)
        for key in keys[:-1]:
            node = node.setdefault(str(key), {})
        node.update({str(keys[-1]): typed} if keys else typed)
    return Params(**{name: _section(name, typed) for name, typed in document.items()})


def _from_python(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _from_python(item) for key, item in value.items()}
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        return [_from_python(item) for item in value]
    return Bare("null" if value is None else value)


def _refuse_misspelt_section(name: str) -> None:
    """A section is allowed for each stage that the user has added, and for what those depend on."""
    stages = read_typed(PIPELINE)["stages"] if PIPELINE.exists() else {}
    wanted = (str(key) for stage in stages.values() for key in stage.get("params", []))
    known = {*stages, *(key.partition(".")[0] for key in wanted)}
    if name not in known and not Path("stages", f"{name}.py").exists():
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
            settings[key] = parsed(f"{name}.{key}", value)
        except UserError:
            raise
        except ValueError:
            shown = " ".join(spelt(value).split()) or "empty"
            if isinstance(value, list) and "" in value:
                shown += '. DVC empties NULL and ~ in a list, so quote them: "NULL"'
            raise UserError(f"{name}.{key} must be {parsers[key].allowed}; not {shown}.") from None
    return SECTIONS[name](**settings)


def parsed(setting: str, value: Any) -> Any:
    return KEYS[setting].metadata["parser"].parse(unfolded(setting, value))


def is_mapping(setting: str) -> bool:
    return setting in KEYS and isinstance(KEYS[setting].default_factory(), dict)


def unfolded(setting: str, value: Any) -> Any:
    """DVC's -S can give a mapping Chinese keys only as text."""
    if isinstance(value, str) and re.search("[:：]", value) and is_mapping(setting):
        (value,) = alternatives(value if value.lstrip().startswith("{") else f"{{{value}}}")
    return value


def _suggestion(key: str) -> str:
    """The right place for a key that was typed in the wrong one."""
    return next((f' Did you mean "{name}"?' for name in KEYS if name.endswith(f".{key}")), "")
