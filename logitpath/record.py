"""What one stage logs: a folder under reports/ that `track` later delivers to MLflow."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from logitpath.files import Table, read_json, read_table, write_json, write_table
from logitpath.layout import REPORTS

RECORD = "record.json"


@dataclass
class Record:
    """Every file in `folder` becomes an artifact, so none may hold data rows."""

    folder: Path
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    # A metric's curve: its `values`, `stride` steps apart from step 0.
    series: dict[str, dict[str, Any]] = field(default_factory=dict)
    # What later stages and the report need to know, such as the names of the classes.
    facts: dict[str, Any] = field(default_factory=dict)
    # What was done unasked ("note") and what deserves a look ("warning"), in plain words.
    findings: list[dict[str, str]] = field(default_factory=list)

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        """Undefined values are left out: neither JSON nor MLflow holds them faithfully."""
        for name, value in metrics.items():
            if math.isfinite(value):
                self.metrics[name] = value if type(value) is int else float(value)

    def log_series(self, name: str, values: Iterable[float], stride: int = 1) -> None:
        series = [float(value) for value in values]
        if series and all(map(math.isfinite, series)):
            self.series[name] = {"stride": stride, "values": series}

    def log_table(self, name: str, table: Table) -> None:
        write_table(self.folder / f"{name}.csv", table)

    def note(self, text: str) -> None:
        self.findings.append({"level": "note", "text": text})

    def warn(self, text: str) -> None:
        self.findings.append({"level": "warning", "text": text})

    def table(self, name: str) -> Table | None:
        """A table that the stage logged, or None if it logged none of that name."""
        path = self.folder / f"{name}.csv"
        return read_table(path) if path.exists() else None

    def save(self) -> None:
        write_json(self.folder / RECORD, {k: v for k, v in vars(self).items() if k != "folder"})

    @classmethod
    def load(cls, stage: str, project: Path = Path()) -> "Record":
        folder = project / REPORTS / stage
        return cls(folder, **read_json(folder / RECORD))
