"""DVC's queue hangs when the path of its cache is not ASCII, so such a cache moves elsewhere."""

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def ensure_ascii_cache(project: Path) -> None:
    if str(project).isascii():
        return
    from dvc.config import Config

    config = Config(str(project / ".dvc"))
    if config["cache"].get("dir"):
        return
    cache = project / ".dvc" / "cache"
    moved = Path(tempfile.mkdtemp(prefix="dvc-cache-", dir=_ascii_home()))
    if cache.exists():
        shutil.copytree(cache, moved, dirs_exist_ok=True)
    with config.edit("local") as settings:
        settings["cache"]["dir"] = str(moved)
    # A DVC command that is running now still writes to the old place.
    shutil.rmtree(cache, ignore_errors=True)
    with suppress(OSError):
        cache.symlink_to(moved, target_is_directory=True)
    print(f"Note: DVC needs an ASCII path for its cache, which is now {moved}.", file=sys.stderr)


def _ascii_home() -> Path:
    from platformdirs import user_data_path

    home = user_data_path("logitpath")
    if not str(home).isascii():
        home = Path(os.environ.get("PROGRAMDATA", "/var/tmp"))
    home.mkdir(parents=True, exist_ok=True)
    return home
