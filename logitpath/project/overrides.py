"""`-S section.key=value`: DVC's own syntax, with names as they are, new keys and a log range."""

import io
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, CommentedSeq, YAMLError
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from logitpath.errors import UserError, nearest
from logitpath.files import write_text
from logitpath.params.document import read_typed
from logitpath.params.load import is_mapping, parsed, unfolded
from logitpath.params.quoting import is_plain_number, is_variable, tagged
from logitpath.params.settings import KEYS, SECTIONS
from logitpath.params.syntax import alternatives, spelt, split, word
from logitpath.params.values import Bare

MOST_POINTS = 10_000

NUMBER = r"\s*([\d.eE+-]+)\s*"
LOG_RANGE = re.compile(rf"logrange\({NUMBER},{NUMBER},\s*(\d+)\s*\)")
HYDRA_FUNCTION = re.compile(r"(range|choice|sort|shuffle|float|int|str)\(.*\)")


def grid(overrides: Sequence[str]) -> list[list[str]]:
    """Every combination of the values, each as a list of single overrides."""
    axes = []
    for override in overrides:
        try:
            name, text = _sides(override)
            axes.append([f"{name}={spelt(value)}" for value in _values(text)])
        except ValueError:
            raise UserError(
                f"Cannot read -S {override}. Write section.key=value or section.key=a,b,c; "
                "put quotes round text with commas or brackets."
            ) from None
    if math.prod(map(len, axes)) > MOST_POINTS:
        raise UserError(f"The grid has over {MOST_POINTS:,} points. Use fewer values.")
    return [list(point) for point in itertools.product(*axes)]


def values_of(setting: str, points: Sequence[Sequence[str]]) -> set[str]:
    sides = (_sides(override) for point in points for override in point)
    return {word(text) for name, text in sides if name == setting}


def apply(params: Path, point: Sequence[str]) -> None:
    """Change the file as `dvc exp run -S` does."""
    sides = map(_sides, point)
    set_values(params, {name: alternatives(text)[0] for name, text in sides})


def set_values(params: Path, values: Mapping[str, Any]) -> None:
    """Set keys that are named as after -S."""
    typed = read_typed(params)
    with editing(params) as content:
        for name, value in values.items():
            *outer, last = path = _path(name, value, content)
            setting, place = ".".join(path[:2]), content
            for depth, key in enumerate(outer):
                if not isinstance(place.get(key), dict):  # absent, null, or a mapping as text
                    was = unfolded(setting, (typed.get(path[0]) or {}).get(key)) if depth else None
                    place[key] = _for_yaml(was if isinstance(was, dict) else {}, flow=depth > 0)
                place = place[key]
            place[last] = _for_yaml(_meant(setting, value) if len(path) == 2 else value)
            if len(path) > 2 and place[last] is None:  # back to the column's default
                del place[last]
                place.fa.set_flow_style()  # ruamel cannot write a block that is empty.


@contextmanager
def editing(params: Path) -> Iterator[Any]:
    """The file's content, to be written back with its comments."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    # Left to itself, ruamel writes every null as nothing.
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    content, text = yaml.load(params.read_text("utf-8")), io.StringIO()
    yield content
    yaml.dump(content, text)
    write_text(params, text.getvalue())


def _sides(override: str) -> tuple[str, str]:
    name, first, *rest = split(override.removeprefix("params.yaml:").lstrip("+"), "=")
    return name, "=".join([first, *rest])


def _values(text: str) -> list[Any]:
    if span := LOG_RANGE.fullmatch(text):
        low, high, count = float(span[1]), float(span[2]), int(span[3])
        if not (low > 0 and high > 0 and 2 <= count <= MOST_POINTS):
            raise ValueError
        steps = (low * (high / low) ** (step / (count - 1)) for step in range(count))
        return [float(f"{step:.4g}") for step in steps]
    if HYDRA_FUNCTION.fullmatch(text):
        from hydra.core.override_parser.overrides_parser import OverridesParser
        from hydra.errors import HydraException

        with suppress(HydraException):  # Then it is a name, such as range(km).
            found = OverridesParser.create().parse_override(f"key={text}")
            values = found.sweep_iterator() if found.is_sweep_override() else [found.value()]
            some = itertools.islice(values, MOST_POINTS + 1)
            return [getattr(value, "text", value) for value in some]
    return [text] if text == "," else alternatives(text)


def _path(name: str, value: Any, content: dict[str, Any]) -> list[str]:
    """The keys that lead to a value. A column's name may have dots in it."""
    section, *keys = split(name, ".")
    setting = ".".join([section, *keys[:1]])
    if section in content and section not in SECTIONS:  # a stage of the user's own
        if keys and isinstance(content[section], dict) and keys[0] not in content[section]:
            raise UserError(f"Unknown key {setting}.{nearest(keys[0], content[section])}")
        return [section, *keys]
    if setting not in KEYS or (keys[1:] and not is_mapping(setting)):
        raise UserError(f"Unknown key {name}.{nearest(name, KEYS)}")
    key, *inner = keys
    if len(inner) > 1 and setting != "prepare.reference" and not isinstance(value, dict):
        return [section, key, str(word(".".join(inner[:-1]))), inner[-1]]
    return [section, key, str(word(".".join(inner)))] if inner else [section, key]


def _meant(setting: str, value: Any) -> Any:
    """`1e-5` as a number, or text as a mapping, if that is what the setting takes it for."""
    with suppress(ValueError):
        value = unfolded(setting, value)
    if isinstance(value, Bare) and not is_plain_number(value):
        with suppress(ValueError, YAMLError):
            own = setting not in KEYS
            meant = YAML(typ="safe").load(value) if own else parsed(setting, value)
            return meant if isinstance(meant, int | float) else value
    return value


def _for_yaml(value: Any, flow: bool = True) -> Any:
    """ruamel quotes the text that DVC would take for something else."""
    if isinstance(value, dict | list | tuple):
        collection: Any
        if isinstance(value, dict):
            collection = CommentedMap({str(key): _for_yaml(item) for key, item in value.items()})
        else:  # A list holds names, so null in it is one.
            items = (str(v) if isinstance(v, Bare) and v.is_null else v for v in value)
            collection = CommentedSeq(map(_for_yaml, items))
        if flow:
            collection.fa.set_flow_style()
        return collection
    # ruamel would also write ?? bare, which it cannot read back.
    if isinstance(value, str) and (is_variable(value) or re.match(r"\?.", value)):
        return YAML().load(tagged(value))
    if isinstance(value, Bare) and is_plain_number(value):
        return float(value) if "." in value else int(value)
    if isinstance(value, Bare):
        return None if value.is_null and value.casefold() != "none" else str(value)
    if isinstance(value, str) and (Bare(value).is_null or ":" in value):
        return SingleQuotedScalarString(value)
    return value
