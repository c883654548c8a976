"""DVC's queue hangs when the path of its cache is not ASCII, so such a cache moves elsewhere."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from logitpath.errors import UserError
from logitpath.files import remove


def ensure_ascii_cache(project: Path) -> Path | None:
    """Returns the cache's new place, if this call moved it."""
    if str(project).isascii():
        return None
    from dvc.config import Config

    config = Config(str(project / ".dvc"))
    if config["cache"].get("dir"):
        return None
    cache = project / ".dvc" / "cache"
    moved = Path(tempfile.mkdtemp(prefix="dvc-cache-", dir=_ascii_home()))
    if cache.exists():
        shutil.copytree(cache, moved, dirs_exist_ok=True)
    with config.edit("local") as settings:
        settings["cache"]["dir"] = str(moved)
    remove(cache)
    print(f"Note: DVC needs an ASCII path for its cache, which is now {moved}.", file=sys.stderr)
    if "DVC_STAGE" in os.environ:  # The DVC that runs this stage still writes to the old place.
        try:
            cache.symlink_to(moved, target_is_directory=True)
        except OSError:  # On Windows few users may make links.
            raise UserError("DVC's cache has moved. Run the same command again.") from None
    return moved


def _ascii_home() -> Path:
    from platformdirs import user_data_path

    home = user_data_path("logitpath")
    if not str(home).isascii():
        home = Path(os.environ.get("PROGRAMDATA", "/var/tmp"))
    home.mkdir(parents=True, exist_ok=True)
    return home
