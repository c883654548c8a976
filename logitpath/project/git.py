"""Run git."""

import os
import subprocess
from pathlib import Path
from typing import Any

from logitpath.errors import UserError


def git(folder: Path, *arguments: str | Path, allowed: Any = (0,), **environment: str) -> str:
    """What it prints. An exit status that is not `allowed` is an error."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=os.environ | environment, capture_output=True
        )
    except FileNotFoundError:
        raise UserError("git was not found. Install it, and run this again.") from None
    if done.returncode not in allowed:
        cause = " ".join(done.stderr.decode(errors="replace").split())
        raise UserError(f"git failed: {cause}")
    return os.fsdecode(done.stdout).rstrip("\n")


def identity(folder: Path) -> dict[str, str]:
    """Variables that let git commit as the user or, if it knows no user, as logitpath."""
    try:
        name, _, rest = git(folder, "var", "GIT_AUTHOR_IDENT").partition(" <")
        email = rest.partition(">")[0]
    except UserError:
        name, email = "logitpath", "logitpath@localhost"
    person = {"NAME": name, "EMAIL": email}
    return {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in person.items()}
