"""The files that a new project starts with, and whether a project's copies are of this release."""

import re
from pathlib import Path

from logitpath.errors import UserError
from logitpath.layout import PIPELINE

# The wheel carries these under logitpath/template; in a checkout they are the checkout's own.
PACKAGE = Path(__file__).resolve().parents[1]
FOLDER = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
SHARED = ("dvc.yaml", "params.yaml", ".gitattributes", ".dvcignore", ".dvc/config")

CONFLICT = re.compile(r"^<{7} yours\s*$", re.MULTILINE)


def template() -> dict[str, str]:
    """The text of each file, by its path in a project."""
    stages = sorted(f"stages/{path.name}" for path in FOLDER.glob("stages/*.py"))
    files = {name: (FOLDER / name).read_text("utf-8") for name in (*SHARED, *stages)}
    files[".gitignore"] = Path(__file__).with_name("gitignore").read_text("utf-8")
    files[".dvc/.gitignore"] = "/config.local\n/tmp\n/cache\n"
    # A project keeps its scores in git. The checkout cannot: their last digits vary by processor.
    metrics = "- reports/metrics.json"
    kept_in_git = f"{metrics}:\n          cache: false\n"
    files["dvc.yaml"] = files["dvc.yaml"].replace(f"{metrics}\n", kept_in_git)
    return files


def edition(project: Path) -> int:
    """Of the template that the project's files come from. The first had no number."""
    found = re.search(rb"^ +template: *(\d+)", (project / PIPELINE).read_bytes(), re.MULTILINE)
    return int(found[1]) if found else 1


def require_current(project: Path) -> None:
    if not (project / PIPELINE).exists():
        return
    if edition(project) < edition(FOLDER):
        raise UserError("An older logitpath made this project. Run `logitpath upgrade`.")
    if edition(project) > edition(FOLDER):
        raise UserError("A newer logitpath made this project. Install that release.")
    for path in (project / PIPELINE, *project.glob("stages/*.py")):
        if CONFLICT.search(path.read_text("utf-8", "replace")):
            raise UserError(f"{path} has a conflict from `logitpath upgrade`. Settle it first.")
