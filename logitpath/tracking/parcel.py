"""One run, as it waits in the project's outbox until MLflow has all of it.

A kill or a server that is down leaves the parcel where it is, and the next delivery takes it.
"""

import hashlib
import json
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from logitpath.files import read_json, write_json
from logitpath.layout import CODE, MODEL, REPORT, STAGES
from logitpath.params.settings import Params, usual_settings
from logitpath.record import RECORD, Record
from logitpath.tracking.names import param_text
from logitpath.wording import in_words

# Tags. Each experiment and commit has a tag of its own, so two writers never undo each other.
KEY_TAG = "logitpath.key"
SPLIT_TAG = "logitpath.split"
ERROR_TAG = "logitpath.error"
TUNED_TAG = "logitpath.tuned"
EXPERIMENT_TAG = "dvc_experiment."
COMMIT_TAG = "git_commit."

MANIFEST = "run.json"
ARTIFACTS = "artifacts"


@dataclass
class Parcel:
    key: str  # a hash of data, code and effective params: equal keys are one run
    experiment: str
    name: str
    status: str
    params: dict[str, Any]
    tags: dict[str, str]
    metrics: dict[str, float] = field(default_factory=dict)
    series: dict[str, dict[str, Any]] = field(default_factory=dict)
    milliseconds: int = field(default_factory=lambda: int(time.time() * 1000))

    @classmethod
    def finished(cls, experiment: str, records: Sequence[Record]) -> "Parcel":
        params = {key: value for record in records for key, value in record.params.items()}
        facts = {record.folder.name: record.facts for record in records}
        key = _key(params, list(facts), facts["prepare"]["data_hash"])
        findings = [finding for record in records for finding in record.findings]
        tags = {
            SPLIT_TAG: facts["prepare"]["split_hash"],
            TUNED_TAG: str(facts["train"]["tuned"]),
            "data_hash": facts["prepare"]["data_hash"],
            "positive_class": facts["prepare"]["positive"] or "",
            "mlflow.note.content": "\n\n".join(map(_markdown, findings)),
        }
        return cls(
            key,
            experiment,
            _name(params, key),
            "FINISHED",
            params,
            {name: value for name, value in tags.items() if value} | _origin(),
            {key: value for record in records for key, value in record.metrics.items()},
            {key: value for record in records for key, value in record.series.items()},
        )

    @classmethod
    def failed(cls, params: Params, stage: str, message: str) -> "Parcel":
        key = _key(params.effective(), STAGES, message)
        tags = {
            ERROR_TAG: f"{stage}: {message}",
            "mlflow.note.content": _markdown({"level": f"{stage} failed", "code": message}),
        }
        name = _name(params.effective(), key)
        return cls(
            key, params.track.experiment, name, "FAILED", params.effective(), tags | _origin()
        )

    def pack(self, outbox: Path, records: Sequence[Record] = ()) -> None:
        """Call this under the project's lock."""
        packing = outbox / ".packing"
        shutil.rmtree(packing, ignore_errors=True)
        write_json(packing / MANIFEST, vars(self))
        for record in records:
            copy = packing / ARTIFACTS / record.folder.name
            # The cache's files may be read-only, which their copies need not be.
            shutil.copytree(record.folder, copy, copy_function=shutil.copyfile)
            (copy / RECORD).unlink()
        if records:
            shutil.copyfile(REPORT, packing / ARTIFACTS / "plot" / REPORT.name)
            shutil.copyfile(MODEL, packing / MODEL.name)
        packing.rename(outbox / f"{time.time_ns()}-{self.key[:12]}")

    @classmethod
    def unpack(cls, folder: Path) -> "Parcel":
        return cls(**read_json(folder / MANIFEST))


def _key(params: dict[str, Any], stages: Sequence[str], outcome: str) -> str:
    code = [(CODE / stage).read_text() for stage in stages if (CODE / stage).exists()]
    return hashlib.sha256(json.dumps([params, code, outcome], sort_keys=True).encode()).hexdigest()


def _name(params: dict[str, Any], key: str) -> str:
    """Such as `elasticnet C=0.1 l1_ratio=0.5 seed=3 (4f9a1c)`."""
    usual = usual_settings()
    always = [name for name in ("train.C", "train.l1_ratio") if name in params]
    changed = [
        name
        for name, value in params.items()
        if name not in (*always, "train.penalty") and value != usual.get(name, value)
    ]
    shown = ((name.partition(".")[2], param_text(params[name])) for name in always + changed)
    words = [f"{name}={value.removesuffix('.0')}" for name, value in shown if len(value) <= 20]
    return " ".join([params["train.penalty"], *words, f"({key[:6]})"])


def _origin() -> dict[str, str]:
    """Tags for the DVC experiment and the git commit that led here."""
    commit = os.environ.get("DVC_EXP_BASELINE_REV")
    if commit is None and shutil.which("git"):
        head = ["git", "rev-parse", "--quiet", "--verify", "HEAD"]
        commit = subprocess.run(head, capture_output=True, text=True).stdout.strip()
    tags = {COMMIT_TAG + commit[:10]: commit} if commit else {}
    if name := os.environ.get("DVC_EXP_NAME"):
        tags[EXPERIMENT_TAG + name] = name
    return tags


def _markdown(finding: dict[str, Any]) -> str:
    """MLflow shows a run's description as Markdown; a code span keeps users' names as text."""
    text = " ".join(in_words(finding).replace("`", "'").split())
    return f"{finding['level'].capitalize()}: `{text}`"
