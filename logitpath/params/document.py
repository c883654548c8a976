"""A YAML file as mappings, lists and text: no word is given a type."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from logitpath.errors import UserError
from logitpath.files import write_json
from logitpath.layout import PARAMS, PIPELINE, PRIVATE
from logitpath.params.values import Bare

# By their whole text. Importing the parser and running it on both files would cost a stage 30 ms.
ALREADY_READ = PRIVATE / "yaml.json"
_BARE = "\0"


def read_typed(path: Path) -> Any:
    with suppress(OSError, LookupError, ValueError):
        read = json.loads(ALREADY_READ.read_bytes(), object_hook=_unmarked)
        return read[path.read_text("utf-8")]
    return _as_typed(compose(path), path)


def read_ahead() -> None:
    """For the stages that follow."""
    texts = {path: path.read_text("utf-8") for path in (PARAMS, PIPELINE) if path.exists()}
    read = {text: _marked(_as_typed(_composed(text), path)) for path, text in texts.items()}
    write_json(ALREADY_READ, read, indent=None)


def compose(path: Path) -> Any:
    """The file's nodes, by the parser that DVC uses."""
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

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
    from ruamel.yaml import YAML

    return YAML(typ="safe", pure=True).compose(text)


def _as_typed(node: Any, path: Path) -> Any:
    if node is None:
        return None
    if node.id == "scalar":
        # DVC fails on it before any stage runs, so every command of ours says this.
        if node.tag.endswith(":timestamp") and path.name != PIPELINE.name:
            place = f"{PARAMS}, line {node.start_mark.line + 1}"
            raise UserError(f'DVC cannot read a date in {place}, so quote it: "{node.value}"')
        return node.value if node.style else Bare(node.value)
    if node.id == "sequence":
        return [_as_typed(item, path) for item in node.value]
    mapping = {}
    for key, value in node.value:
        name, item = str(_as_typed(key, path)), _as_typed(value, path)
        if node.flow_style and item == "" and key.id == "scalar" and not key.style:
            # With no space after its colon, YAML takes a whole pair for a key.
            name, item = (Bare(part) for part in [*re.split("[:：]", name, maxsplit=1), ""][:2])
        if name in mapping:
            raise UserError(f"{name} is set again on line {key.start_mark.line + 1}; keep one.")
        mapping[str(name)] = item
    return mapping


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_marked, value))
    return {_BARE: value} if isinstance(value, Bare) else value


def _unmarked(mapping: dict[str, Any]) -> Any:
    return Bare(mapping[_BARE]) if _BARE in mapping else mapping
