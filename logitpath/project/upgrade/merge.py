"""Merge a file of the new template with the user's edits to the old one."""

import builtins
import re
import symtable
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dvc.utils.serialize import dumps_yaml
from ruamel.yaml import YAML, YAMLError

from logitpath.project.git import git

SIDES = ("yours", "old", "new")
CLASH = re.compile(
    r"^<{7} yours\n(.*?)^\|{7} old\n(.*?)^={7}\n(.*?)^>{7} new\n", re.MULTILINE | re.DOTALL
)


def merged(name: str, yours: str, old: str, new: str) -> str:
    """With git's conflict marks wherever the two cannot safely be joined."""
    with tempfile.TemporaryDirectory() as folder:
        for side, text in zip(SIDES, (yours, old, new), strict=True):
            Path(folder, side).write_bytes(text.removesuffix("\n").encode() + b"\n" * bool(text))
        # Its exit status is the number of conflicts.
        git(Path(folder), "merge-file", "--diff3", *SIDES, allowed=range(128))
        marked = Path(folder, SIDES[0]).read_text("utf-8")
    joined = CLASH.sub(lambda clash: _with_additions(name, clash, old), marked)
    if not CLASH.search(joined) and _is_sound(name, joined):
        return joined
    if name.endswith(".yaml"):  # `dvc stage add` indents the whole file anew.
        with suppress(ValueError, YAMLError):
            return dumps_yaml(_by_keys(*(YAML().load(text) for text in (yours, old, new))))
    if CLASH.search(marked):
        return marked
    # No line clashes, but an edit uses something that is gone.
    return f"<<<<<<< yours\n{yours.rstrip()}\n=======\n{new}>>>>>>> new\n"


def _with_additions(name: str, clash: re.Match[str], whole_old: str) -> str:
    """Where the user only added lines, they go after the new ones, or before if they came first."""
    yours, old, new = (side.splitlines(keepends=True) for side in clash.groups())
    waiting, first, later = list(old), list[str](), list[str]()
    for line in yours:
        if waiting and line == waiting[0]:
            waiting.pop(0)
        else:
            (first if old and len(waiting) == len(old) else later).append(line)
    # A line that replaces a value, such as `params = ...`, works only where it stood.
    changed = re.findall(r"^\s*(\w+)[\w.\[\]\"']*\s*[-+*/|]?=[^=]", "".join(later), re.MULTILINE)
    ours = set(re.findall(r"\w+", whole_old)) - {"record"} if name.endswith(".py") else set()
    return clash[0] if waiting or ours.intersection(changed) else "".join(first + new + later)


def _by_keys(yours: Any, old: Any, new: Any) -> Any:
    """Raises ValueError at a conflict."""
    if new in (old, yours):
        return yours
    if yours == old:
        return new
    if all(isinstance(side, dict) for side in (yours, old, new)):
        for key in (key for key in {**old, **new} if new.get(key) != old.get(key)):
            yours[key] = _by_keys(yours.get(key), old.get(key), new.get(key))
        return yours
    if all(isinstance(side, list) for side in (yours, old, new)):
        kept = [item for item in yours if item in new or item not in old]
        return kept + [item for item in new if item not in old and item not in yours]
    raise ValueError


def _is_sound(name: str, text: str) -> bool:
    try:
        if name.endswith(".yaml"):
            YAML(typ="safe").load(text)
        return not name.endswith(".py") or not any(
            _undefined(symtable.symtable(text, name, "exec"))
        )
    except (SyntaxError, YAMLError):
        return False


def _undefined(module: symtable.SymbolTable) -> Iterator[str]:
    defined = {s.get_name() for s in module.get_symbols() if s.is_assigned() or s.is_imported()}
    scopes = [module]
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            name = symbol.get_name()
            if symbol.is_global() and name not in defined and not name.startswith("__"):
                yield from () if hasattr(builtins, name) else [name]
