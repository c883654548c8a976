"""A hash of all the code that each stage imports, so that DVC re-runs it when any of it changes.

A project has no copy of the library for dvc.yaml to depend on; it depends on these instead.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

import logitpath
from logitpath.project.template import require_current
from logitpath.stage import HOMES

LIBRARY = Path(logitpath.__file__).parent

# Several times quicker than parsing, and this runs on every `dvc repro`.
IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)", re.MULTILINE)
DISTRIBUTIONS = {
    "arff": "liac-arff",
    "ruamel": "ruamel.yaml",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
# These cannot change what a stage writes, and some are optional.
NO_EFFECT = (
    "logitpath.tracking",
    "logitpath.project",
    "logitpath.cluster.versions",
    "dvc",
    "tqdm",
    "psutil",
    "dask",
    "distributed",
)


def fingerprints(project: Path = Path()) -> dict[str, str]:
    """By the name of each module in stages/."""
    require_current(project)  # Here, since the check stage of every release calls this.

    skipped = tuple(f"{name}." for name in NO_EFFECT)

    @cache
    def described(module: str) -> tuple[str, list[str]]:
        return (
            _of_library(module) if module.startswith("logitpath.") else _describe(module, project)
        )

    def fingerprint(stage: str) -> str:
        found: dict[str, str] = {}
        wanted = [f"stages.{stage}"]
        while wanted:
            module = wanted.pop()
            if module not in found and not f"{module}.".startswith(skipped):
                found[module], imported = described(module)
                wanted += imported
        return _hash(repr(sorted(item for item in found.items() if item[1])))

    return {path.stem: fingerprint(path.stem) for path in sorted(project.glob("stages/[!_]*.py"))}


@cache
def _of_library(module: str) -> tuple[str, list[str]]:
    """Once for all the points of a sweep's worker, which runs the library that it started with."""
    return _describe(module, LIBRARY)


def _describe(module: str, project: Path) -> tuple[str, list[str]]:
    """A hash of the module's source, or its distribution's version; and what it imports."""
    top, *inner = module.split(".")
    base = (LIBRARY if top == "logitpath" else project / top).joinpath(*inner)
    parent = [module.rpartition(".")[0]] if inner else []
    if parent == ["logitpath.stage"] and inner[-1] in HOMES:  # imported on first use
        return "", [*parent, HOMES[inner[-1]].partition(":")[0]]
    for path in (base / "__init__.py", base.with_name(f"{base.name}.py")):
        if path.is_file():
            source = path.read_text("utf-8", "replace")
            package = module if path.stem == "__init__" else module.rpartition(".")[0]
            templates = _templates(base) if top == "logitpath" and inner else []
            return _hash(source, *templates), [*_imports(source, package), *parent]
    if inner or top in sys.stdlib_module_names:
        return "", parent
    try:
        return metadata.version(DISTRIBUTIONS.get(top, top)), []
    except metadata.PackageNotFoundError:
        return "", []


def _imports(source: str, package: str) -> Iterator[str]:
    """Every name that could be a module."""
    for origin, names in IMPORT.findall(source):
        if dots := len(origin) - len(origin.lstrip(".")):
            origin = ".".join(filter(None, [package.rsplit(".", dots - 1)[0], origin[dots:]]))
        for name in re.findall(r"(?:^|[,(])\s*(\w[\w.]*)", re.sub("#.*", "", names)):
            yield f"{origin}.{name}" if origin else name
            if not origin and name == "logitpath":  # Its public names are imported on first use.
                yield from logitpath.HOMES.values()


def _templates(package: Path) -> list[str]:
    files = sorted(
        [*package.glob("templates/*"), *package.glob("*.toml"), *package.glob("*/*.toml")]
    )
    return [path.read_text("utf-8") for path in files if path.is_file()]


def _hash(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
