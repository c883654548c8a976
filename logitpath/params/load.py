"""Read params.yaml, and refuse in one line whatever is wrong with it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from logitpath.errors import UserError, nearest
from logitpath.layout import PARAMS, PIPELINE
from logitpath.params.settings import SECTIONS, Params
from logitpath.params.syntax import alternatives, spelt, split, word
from logitpath.params.values import Bare

KEYS: dict[str, Any] = {
    f"{name}.{key.name}": key for name, section in SECTIONS.items() for key in fields(section)
}


def load_params(path: Path = PARAMS) -> Params:
    document = read_typed(path)
    if not isinstance(document, dict):
        raise UserError(f"{path} must hold the sections {', '.join(SECTIONS)}.")
    for node, _ in scalars(compose(path)):
        # DVC fails on it before any stage runs, so every command of ours says this.
        if str(node.tag).endswith(":timestamp"):
            place = f"{path}, line {node.start_mark.line + 1}"
            raise UserError(f'DVC cannot read a date in {place}, so quote it: "{node.value}"')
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


def read_typed(path: Path) -> Any:
    """A YAML file as mappings, lists and text: no word is given a type."""
    return _as_typed(compose(path))


def compose(path: Path) -> Any:
    """The file's nodes, by the parser that DVC uses."""
    try:
        return _composed(path.read_bytes().decode("utf-8"))
    except FileNotFoundError:
        raise UserError(f"There is no {path} here; run this in a project's folder.") from None
    except (UnicodeDecodeError, ReaderError):
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cure = " Put a path in single quotes." if "double-quoted" in str(error.context) else ""
        if re.search(r"^ *\w+(：|:[^ \r\n])", path.read_text("utf-8"), re.MULTILINE):
            cure += " Each key needs a plain colon and a plain space after it."
        raise UserError(f"{path}, line {line}, is not valid YAML: {error.problem}.{cure}") from None


@lru_cache(maxsize=4)
def _composed(text: str) -> Any:
    return YAML(typ="safe", pure=True).compose(text)


def scalars(node: Node, is_key: bool = False) -> Iterator[tuple[ScalarNode, bool]]:
    if isinstance(node, ScalarNode):
        yield node, is_key
    elif isinstance(node, MappingNode):
        for key, value in node.value:
            yield from scalars(key, is_key=True)
            yield from scalars(value)
    else:
        for item in node.value:
            yield from scalars(item)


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


def _as_typed(node: Any) -> Any:
    if node is None:
        return None
    if isinstance(node, ScalarNode):
        return node.value if node.style else Bare(node.value)
    if isinstance(node, SequenceNode):
        return [_as_typed(item) for item in node.value]
    mapping = {}
    for key, value in node.value:
        name, item = str(_as_typed(key)), _as_typed(value)
        if node.flow_style and item == "" and isinstance(key, ScalarNode) and not key.style:
            # With no space after its colon, YAML takes a whole pair for a key.
            name, item = (Bare(part) for part in [*re.split("[:：]", name, maxsplit=1), ""][:2])
        if name in mapping:
            raise UserError(f"{name} is set again on line {key.start_mark.line + 1}; keep one.")
        mapping[str(name)] = item
    return mapping
