"""What dvc.yaml says each stage reads and writes, without the second that importing DVC takes."""

import os
import re
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from logitpath.layout import PARAMS, PIPELINE
from logitpath.params.document import read_typed

VARIABLE = re.compile(r"\$\{(.*?)\}")


@dataclass(frozen=True)
class Step:
    """One stage of dvc.yaml. A path keeps any `${...}` that params.yaml does not give."""

    settings: dict[str, Any]  # the sections of params.yaml that it depends on
    reads: list[Path]
    writes: list[Path]


def steps(project: Path = Path()) -> dict[str, Step]:
    if not (project / PIPELINE).exists():
        return {}
    params = read_typed(project / PARAMS)
    stages = read_typed(project / PIPELINE)["stages"]
    return {name: _step(stage.get("do", stage), params) for name, stage in stages.items()}


def maker_of(path: Path, pipeline: dict[str, Step]) -> str | None:
    """The stage that writes this file."""
    inside = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else os.path.normpath(path)
    for name, step in pipeline.items():
        for output in step.writes:
            pattern = ".*".join(map(re.escape, VARIABLE.split(str(output))[::2]))
            if re.match(rf"{pattern}($|[/\\])", inside):
                return name
    return None


def files_of(data: Path) -> list[Path]:
    """The files of a table, which may be one file or a folder."""
    return [path for path in (data, *sorted(data.rglob("*"), key=str)) if path.is_file()]


def _step(stage: dict[str, Any], params: dict[str, Any]) -> Step:
    def value(variable: re.Match[str]) -> str:
        try:
            return str(reduce(lambda part, key: part[key], variable[1].split("."), params))
        except (KeyError, TypeError):
            return variable[0]

    def paths(*kinds: str) -> list[Path]:
        entries = (entry for kind in kinds for entry in stage.get(kind, []))
        names = (next(iter(entry)) if isinstance(entry, dict) else entry for entry in entries)
        return [Path(stage.get("wdir", ""), VARIABLE.sub(value, name)) for name in names]

    sections = (key.partition(".")[0] for key in stage.get("params", []) if isinstance(key, str))
    settings = {section: params.get(section) for section in sections}
    return Step(settings, paths("deps"), paths("outs", "metrics", "plots"))
