"""`-S section.key=value`: DVC's own syntax, with a log-spaced range and unquoted Chinese."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dvc.exceptions import InvalidArgumentError
from dvc.utils.hydra import apply_overrides, get_hydra_sweeps
from hydra.errors import HydraException

from logitpath.errors import UserError, nearest
from logitpath.params.settings import known_settings

MOST_POINTS = 10_000

NUMBER = r"\s*([\d.eE+-]+)\s*"
LOG_RANGE = re.compile(rf"logrange\({NUMBER},{NUMBER},\s*(\d+)\s*\)")
# A quoted text, or else a bare word that Hydra's grammar may not take.
WORD = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|[^,\[\]{}:"']+""")


def grid(overrides: Sequence[str]) -> list[list[str]]:
    """Every combination of the values, each as a list of single overrides."""
    axes = []
    count = 1
    for override in overrides:
        try:
            axes.append(spelt_out(override))
            count *= len(get_hydra_sweeps({"": axes[-1:]}))
        except (HydraException, InvalidArgumentError, ValueError):
            raise UserError(
                f"Cannot read -S {override}. Write section.key=value or section.key=a,b,c; "
                "put quotes round text with punctuation."
            ) from None
        if count > MOST_POINTS:
            raise UserError(f"The grid has over {MOST_POINTS:,} points. Use fewer values.")
    return [point[""] for point in get_hydra_sweeps({"": axes})]


def apply(params: Path, point: Sequence[str]) -> None:
    """Change the file as `dvc exp run -S` does."""
    try:
        apply_overrides(params, list(point))
    except InvalidArgumentError as error:
        names = [override.partition("=")[0] for override in point]
        for name in names:
            if name not in known_settings() and f"'{name}'" in str(error.__cause__):
                raise UserError(f"Unknown key {name}.{nearest(name, known_settings())}") from None
        raise UserError(f"Cannot set {' '.join(point)}: {error.__cause__}".split("\n")[0]) from None


def set_values(params: Path, values: dict[str, Any]) -> None:
    """Set `section.key` to values that need no parsing, keeping the file's comments."""
    from dvc.utils.serialize import modify_yaml

    with modify_yaml(params) as content:
        for name, value in values.items():
            section, key = name.split(".")
            content[section][key] = value


def spelt_out(override: str) -> str:
    """As DVC itself takes it."""
    name, equals, value = override.removeprefix("params.yaml:").partition("=")
    if not equals:
        raise ValueError
    if span := LOG_RANGE.fullmatch(value):
        low, high, count = float(span[1]), float(span[2]), int(span[3])
        if not (low > 0 and high > 0 and 2 <= count <= MOST_POINTS):
            raise ValueError
        steps = (low * (high / low) ** (step / (count - 1)) for step in range(count))
        return f"{name}=" + ",".join(str(float(f"{step:.4g}")) for step in steps)
    if value == "," or (name == "prepare.reference" and value.startswith("{")):
        # Hydra's mappings take neither new keys nor Chinese ones.
        return f"{name}={json.dumps(value, ensure_ascii=False)}"
    if name.startswith("prepare.reference."):
        name = f"++{name}"
    return f"{name}={WORD.sub(_quoted, value)}"


def _quoted(word: re.Match[str]) -> str:
    plain = word[1] or (word[0].isascii() and not set(word[0]) & set("<>=&#;!~"))
    return word[0] if plain else json.dumps(word[0].strip(), ensure_ascii=False)
