"""The workspace as a git tree, and private copies of it that become experiments.

Each has an index of its own, so the user's files, index and HEAD are never touched.
"""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dvc.repo.experiments.refs import ExpRefInfo

from logitpath.errors import UserError
from logitpath.layout import METRICS, PARAMS
from logitpath.project.git import git, identity

# A point sets or rewrites these, so they do not tell one sweep from another.
OVERWRITTEN = (PARAMS.name, "dvc.lock", METRICS.as_posix())


@dataclass(frozen=True)
class Snapshot:
    project: Path
    git_dir: Path
    prefix: str  # of the project within its git repository
    baseline: str
    tree: str
    digest: str
    author: dict[str, str]

    @classmethod
    def take(cls, project: Path, scratch: Path) -> "Snapshot":
        """Tracked files as they are now, with any new ones in stages/."""
        try:
            baseline = git(project, "rev-parse", "--verify", "HEAD")
        except UserError:
            raise UserError("Experiments need a git commit to start from. Commit first.") from None
        git_dir = Path(git(project, "rev-parse", "--absolute-git-dir"))
        index = str(shutil.copy2(git_dir / "index", scratch / "index"))
        git(project, "add", "--update", GIT_INDEX_FILE=index)
        git(project, "add", "--", "stages", "dvc.yaml", PARAMS, GIT_INDEX_FILE=index)
        others = (f":(exclude){name}" for name in OVERWRITTEN)
        listing = git(project, "ls-files", "--stage", "--", *others, GIT_INDEX_FILE=index)
        return cls(
            project,
            git_dir,
            git(project, "rev-parse", "--show-prefix"),
            baseline,
            git(project, "write-tree", GIT_INDEX_FILE=index),
            hashlib.sha256(listing.encode(errors="replace")).hexdigest(),
            identity(project),
        )


class Copy:
    def __init__(self, snapshot: Snapshot, folder: Path) -> None:
        self._snapshot = snapshot
        # So deep that no path such as ../../table.csv leads out of the folder.
        top = folder.joinpath(*"_" * len(snapshot.project.parts))
        self._environment = snapshot.author | {
            "GIT_DIR": str(snapshot.git_dir),
            "GIT_WORK_TREE": str(top),
            "GIT_INDEX_FILE": str(folder / "index"),
        }
        self.project = top / snapshot.prefix
        self.project.mkdir(parents=True)
        self._git("read-tree", "--reset", "-u", snapshot.tree)
        self._tracked = {self.project / name for name in self._git("ls-files", "-z").split("\0")}

    def holds(self, file: Path) -> bool:
        """Whether the file came with the snapshot."""
        return file in self._tracked

    def has_experiment(self, name: str) -> bool:
        return bool(self._git("for-each-ref", self._ref(name)))

    def save_experiment(self, name: str, new_files: Sequence[str], message: str) -> None:
        """To DVC, an experiment is a child of the baseline commit that has a ref in refs/exps/."""
        self._git("add", "--update")
        self._git("add", "--force", "--", *new_files)
        tree, baseline = self._git("write-tree"), self._snapshot.baseline
        commit = self._git("commit-tree", "--no-gpg-sign", tree, "-p", baseline, "-m", message)
        # Only sweeps write this ref, one at a time, so a lock on it is a killed sweep's.
        Path(self._git("rev-parse", "--git-path", f"{self._ref(name)}.lock")).unlink(
            missing_ok=True
        )
        self._git("update-ref", self._ref(name), commit)

    def _ref(self, name: str) -> str:
        return str(ExpRefInfo(self._snapshot.baseline, name))

    def _git(self, *arguments: str) -> str:
        return git(self.project, *arguments, **self._environment)
