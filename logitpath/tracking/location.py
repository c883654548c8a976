"""Where a project's runs are kept. Knowing that needs no MLflow."""

import os
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from logitpath.layout import PRIVATE

SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Location:
    project: Path
    uri: str
    database: Path | None  # of a SQLite store

    @classmethod
    def here(cls) -> "Location":
        # A queued experiment runs in a copy that is then deleted; DVC_ROOT is the real project.
        return cls.of(Path(os.environ.get("DVC_ROOT") or Path.cwd()).resolve())

    @classmethod
    def of(cls, project: Path) -> "Location":
        uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db"
        if not uri.startswith(SQLITE):
            return cls(project, uri, None)
        database = project / unquote(uri.removeprefix(SQLITE).partition("?")[0])
        return cls(project, sqlite_uri(database), database)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://", "databricks"))

    @property
    def artifacts(self) -> Path:
        """Where artifacts go, unless a server decides that."""
        return (self.database.parent if self.database else self.project) / "mlruns"

    @property
    def private(self) -> Path:
        return self.project / PRIVATE

    @property
    def outbox(self) -> Path:
        return self.private / "outbox"

    @property
    def refused(self) -> Path:
        """Where parcels are set aside, so that they hold up no other."""
        return self.private / "refused"

    def lock(self) -> AbstractContextManager[Any]:
        """One writer at a time. It can be nested, and is freed when its holder is killed."""
        from filelock import FileLock

        return FileLock(self.private / "store.lock", is_singleton=True)

    def __str__(self) -> str:
        return str(self.database or self.without_secrets(self.uri))

    def without_secrets(self, text: str) -> str:
        for typed in re.findall(r"://[^:/]*:(.+)@|password=([^&]+)", self.uri):
            password = "".join(typed)
            for spelling in (password, unquote(password), quote(unquote(password), safe="")):
                text = text.replace(spelling, "***")
        return re.sub(r"://\S*@", "://", text)


def sqlite_uri(database: Path) -> str:
    # SQLAlchemy decodes the path, and takes ? as the start of its options.
    return SQLITE + database.as_posix().replace("%", "%25").replace("?", "%3F")
