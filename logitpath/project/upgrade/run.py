"""Merge the new template into a project, and write down what its old defaults chose."""

import ast
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from ruamel.yaml import YAML, CommentedMap

from logitpath.errors import UserError
from logitpath.files import replacing, write_text
from logitpath.layout import PARAMS, PIPELINE
from logitpath.params.load import load_params
from logitpath.params.quoting import unquoted_names
from logitpath.params.syntax import spelt
from logitpath.project import overrides
from logitpath.project.git import git
from logitpath.project.template import CONFLICT, edition, require_current, template
from logitpath.project.upgrade.choices import Choices, Stored, old_choices
from logitpath.project.upgrade.merge import merged

COMMENT = re.compile(r"^ +(\w+):.*?  (# .*)$", re.MULTILINE)
# What a user's own stage is likeliest to have copied from ours.
MOVED = re.compile(r"logitpath\.table\.prepared(?= import Prepared$)", re.MULTILINE)
ALWAYS = (
    "A cell such as 23% is now 0.23, so such a column's coefficient is 100 times as large.",
    "Rare levels are pooled only in a column of over 20 levels, and are scored as the column's "
    "average unless they have 50 training rows in all.",
    "Intervals, warnings and out-of-fold scores are worked out anew; see CHANGELOG.md.",
)


def upgrade() -> None:
    params = load_params()
    if edition(Path()) > 1:
        require_current(Path())
        print("The project is up to date.")
        return
    old = tomllib.loads(Path(__file__).with_name("template_1.toml").read_text("utf-8"))
    new = template()
    try:
        if not Path(params.prepare.data).exists():
            raise UserError(f"There is no {params.prepare.data}: run `dvc pull`, or correct it.")
        choices = old_choices(params, Stored.find(params))
    except UserError as error:
        raise UserError(
            f"{error}\nNothing was changed. Put that right in {PARAMS}, and upgrade again."
        ) from None

    files = _merged_files(old, new)
    _merge_params(old[PARAMS.name], new[PARAMS.name], choices)
    # dvc.yaml last, since it says that the upgrade is done.
    for name in sorted(files, key=lambda name: name == PIPELINE.name):
        write_text(Path(name), files[name])
    if added := [name for name in files if name in new and name not in old]:
        with suppress(UserError):  # Experiments see only the files that git knows of.
            git(Path(), "add", "--", *added)
    _report([*files, PARAMS.name], choices)
    if problems := [problem for name in files for problem in _problems(name, files[name])]:
        raise UserError("Settle these, and then run `dvc repro`:\n  " + "\n  ".join(problems))
    print("\nLook over `git diff`, run `dvc repro`, and commit.")


def _merged_files(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """The new text of each file that changes or needs the user's eye."""
    files: dict[str, str] = {}
    for name in dict.fromkeys([*new, *(path.as_posix() for path in Path().glob("stages/*.py"))]):
        if name == PARAMS.name or name.startswith(".dvc/"):
            continue
        if not Path(name).exists():
            files |= {} if name in old else {name: new[name]}  # What was deleted stays so.
            continue
        try:
            text = yours = Path(name).read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(f"{name} is not UTF-8 text; save it as UTF-8.") from None
        if name in new:
            text = merged(name, yours, old.get(name, ""), new[name])
        if not CONFLICT.search(text):
            text = MOVED.sub("logitpath.stage", text)
        if text != yours or any(_problems(name, text)):
            files[name] = text
    return files


def _merge_params(old: str, new: str, choices: Choices) -> None:
    """Key by key, not by lines: DVC's -S respells the whole file."""
    text = PARAMS.read_text("utf-8-sig")
    names = sorted((node for _, node in unquoted_names()), key=lambda n: -n.start_mark.index)
    lines = text.split("\n")
    for node in names:
        row, start, end = node.start_mark.line, node.start_mark.column, node.end_mark.column
        lines[row] = f'{lines[row][:start]}"{node.value}"{lines[row][end:]}'
    comments = dict(COMMENT.findall(new))
    outdated = {said: comments.get(key, said) for key, said in COMMENT.findall(old)}
    text = re.sub("# .*", lambda said: outdated.get(said[0], said[0]), "\n".join(lines))

    with replacing(PARAMS) as draft:
        write_text(draft, text)
        with overrides.editing(draft) as content:
            was = YAML().load(old)
            was["prepare"]["positive"] = None  # the example's own
            for section, keys in YAML().load(new).items():
                content[section] = yours = content.get(section) or CommentedMap()
                for position, key in enumerate(keys):
                    if key not in yours:  # If it was left out, it had the old default.
                        value = was.get(section, {}).get(key, keys[key])
                        yours.insert(position, key, value, comments.get(key))
        overrides.set_values(draft, choices.values)
        load_params(draft)


def _problems(name: str, text: str) -> Iterator[str]:
    if CONFLICT.search(text):
        yield (
            f"{name}: your edits conflict with the new file. Between <<< and >>>, keep the last "
            "part, and make your edit again in it (docs/stages.md)."
        )
    elif name.endswith(".py"):
        for wanted in _imported(text):
            try:
                resolve_name(wanted)
            except (ImportError, AttributeError):
                yield f"{name}: {wanted} is gone. Import from logitpath.stage (docs/stages.md)."


def _imported(source: str) -> Iterator[str]:
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = (origin + alias.name for alias in node.names if alias.name != "*")
                yield from (name for name in names if name.startswith("logitpath."))


def _report(files: list[str], choices: Choices) -> None:
    print(f"Merged the new template into {', '.join(files)}.")
    if choices.values:
        print(f"\nSo that the model stays as it was, {PARAMS} now has:")
    for setting, value in choices.values.items():
        print(f"  {setting}={spelt(value)}\n    By default now, {choices.reasons[setting]}.")
    print("\nWhat may still differ:", *choices.differences, *ALWAYS, sep="\n  ")
