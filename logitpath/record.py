"""What one stage logs: a folder under reports/ that `track` later delivers to MLflow."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from logitpath.files import Table, read_json, table_from_csv, table_to_csv, write_csv, write_json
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
    # What was done unasked ("note") and what deserves a look ("warning"): see `wording`.
    findings: list[dict[str, Any]] = field(default_factory=list)
    # As CSV, until `save` writes them; so a record also serves where there are no files.
    tables: dict[str, str] = field(default_factory=dict)

    headline: str = ""  # one line for the terminal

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
        self.tables[name] = table_to_csv(table)

    def note(self, code: str, /, **values: Any) -> None:
        """`code` is one of `wording`'s, or else the note's own text."""
        self.findings.append({"level": "note", "code": code, "values": values})

    def warn(self, code: str, /, **values: Any) -> None:
        self.findings.append({"level": "warning", "code": code, "values": values})

    def table(self, name: str) -> Table | None:
        """A table that the stage logged, or None if it logged none of that name."""
        return table_from_csv(self.tables[name]) if name in self.tables else None

    def save(self) -> None:
        for name, text in self.tables.items():
            write_csv(self.folder / f"{name}.csv", text)
        content = {key: value for key, value in vars(self).items() if key != "folder"}
        write_json(self.folder / RECORD, content | {"tables": list(self.tables)})

    @classmethod
    def load(cls, stage: str, project: Path = Path()) -> "Record":
        folder = project / REPORTS / stage
        content = read_json(folder / RECORD)
        paths = {name: folder / f"{name}.csv" for name in content.pop("tables")}
        tables = {name: path.read_bytes().decode("utf-8-sig") for name, path in paths.items()}
        return cls(folder, **content, tables=tables)
