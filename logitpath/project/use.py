"""Take an earlier run's settings, and run them on the project's present data and code."""

import shutil
from pathlib import Path
from typing import Any

from logitpath.errors import listed
from logitpath.files import replacing
from logitpath.layout import CODE, PARAMS, RAW
from logitpath.params.document import read_typed
from logitpath.params.load import load_params
from logitpath.params.settings import KEYS
from logitpath.params.syntax import spelt
from logitpath.project import overrides, tables, warm
from logitpath.project.template import require_current
from logitpath.project.upgrade.choices import old_choices
from logitpath.record import Record
from logitpath.terminal import command
from logitpath.tracking.location import Location
from logitpath.tracking.runs import Run, find_run, read_settings


def use(wanted: str, with_table: bool) -> None:
    location = Location.here()
    require_current(location.project)
    run = find_run(location, load_params().track.experiment, wanted)
    settings = read_settings(location, run)
    table = settings["prepare.data"]
    settings["prepare.data"] = load_params().prepare.data
    if with_table:
        settings["prepare.data"] = tables.restore(run.data_hash, RAW / run.key[:6]).as_posix()
    _take(settings, is_old=not run.code)

    with warm.opened(location.project) as repo:
        warm.reproduce(repo, {"DVC_ROOT": str(location.project)})
    print(*_differences(run, table), sep="\n")


def _take(settings: dict[str, Any], is_old: bool) -> None:
    """Change only what differs, and show what was there, since it may be saved nowhere else."""
    before = _flat(PARAMS)
    known = {name: value for name, value in settings.items() if name in KEYS or name in before}
    with replacing(PARAMS) as draft:
        shutil.copyfile(PARAMS, draft)
        now = before | load_params(draft).effective()
        overrides.set_values(draft, {k: v for k, v in known.items() if _differ(v, now.get(k))})
        # The run has no value for a setting that is newer than it.
        now = load_params(draft).effective()
        newer = {k: KEYS[k].default_factory() for k in now if k in KEYS and k not in settings}
        overrides.set_values(draft, {k: v for k, v in newer.items() if _differ(v, now[k])})
        params = load_params(draft)
        if is_old:  # Its defaults were not today's.
            overrides.set_values(draft, old_choices(params, None).values)
    for name, value in _flat(PARAMS).items():
        if _differ(value, before.get(name)):
            print(f"{name} is now {spelt(value)}; it was {spelt(before.get(name))}.")
    if gone := [name for name in settings if name not in known]:
        print(f"The project no longer has {listed(gone)}.")


def _differ(one: Any, other: Any) -> bool:
    """DVC's -S writes null as nothing at all."""
    return (spelt(one) or "null") != (spelt(other) or "null")


def _flat(params: Path) -> dict[str, Any]:
    sections = ((name, keys) for name, keys in read_typed(params).items() if isinstance(keys, dict))
    return {f"{name}.{key}": value for name, keys in sections for key, value in keys.items()}


def _differences(run: Run, table: str) -> list[str]:
    said = []
    if Record.load("prepare").facts["data_hash"] != run.data_hash:
        said.append(
            f"The data differ from that run's ({table}, as it then was), so this is another model. "
            f"To rebuild that one: {command('logitpath', 'use', run.key[:6], '--with-table')}"
        )
    code = {path.name: path.read_text().strip() for path in CODE.iterdir()}
    if not run.code:
        said.append("The code differs from that run's, which an older logitpath made.")
    elif changed := [stage for stage in run.code if run.code[stage] != code.get(stage)]:
        said.append(f"The code or libraries of {listed(changed)} differ from that run's.")
    return said or [f"The data and the code are the same, so this is {run.name}."]
