"""One run, as it waits in the project's outbox until MLflow has all of it.

A kill or a server that is down leaves the parcel where it is, and the next delivery takes it.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from logitpath.files import read_json, write_json
from logitpath.layout import FITTED, MODEL, REPORT, REPORTS, STAGES
from logitpath.params.settings import Params
from logitpath.record import RECORD, Record
from logitpath.tracking.masking import without_cells
from logitpath.tracking.names import SHORT_KEY, run_name
from logitpath.tracking.origin import (
    BASELINE_TAG,
    COMMIT_TAG,
    code_hashes,
    md5,
    origin_tags,
    own_settings,
)
from logitpath.wording import LANGUAGES, in_words

KEY_TAG = "logitpath.key"
SPLIT_TAG = "logitpath.split"
ERROR_TAG = "logitpath.error"
TUNED_TAG = "logitpath.tuned"
CODE_TAG = "logitpath.code"
WARNING_TAGS = {language: f"logitpath.warning_{language}." for language in LANGUAGES}
# The names in DVC's cache of the evaluated rows' scores, which must not go to MLflow themselves.
CACHED_TAG = "logitpath.cached"
VALIDATED_TAG = "logitpath.validated"  # the model; such a run is no fit
DATA_TAG = "data_hash"
LEAK_TAG = "suspected_leak"
DESCRIPTION_TAG = "mlflow.note.content"

EVALUATED = FITTED / "evaluated"
MANIFEST = "run.json"
ARTIFACTS = "artifacts"
VERSION = 2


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
    version: int = VERSION

    @classmethod
    def finished(cls, experiment: str, records: Sequence[Record]) -> "Parcel":
        params = {key: value for record in records for key, value in record.params.items()}
        params |= own_settings()
        facts = {record.folder.name: record.facts for record in records}
        code = code_hashes()
        key = _key(params, [code.get(stage) for stage in facts], facts["prepare"]["data_hash"])
        findings = [finding for record in records for finding in record.findings]
        warnings = [finding for finding in findings if finding["level"] == "warning"]
        tags = {
            SPLIT_TAG: facts["prepare"]["split_hash"],
            TUNED_TAG: str(facts["train"]["tuned"]),
            CODE_TAG: json.dumps(code),
            DATA_TAG: facts["prepare"]["data_hash"],
            LEAK_TAG: "yes" * any(warning["code"].startswith("leak") for warning in warnings),
            "positive_class": facts["prepare"]["positive"],
            DESCRIPTION_TAG: _described(findings),
        }
        for language, tag in WARNING_TAGS.items():
            tags |= {f"{tag}{n:02}": in_words(w, language) for n, w in enumerate(warnings[:20], 1)}
        return cls(
            key,
            experiment,
            run_name(params, key),
            "FINISHED",
            params,
            {name: text for name, text in tags.items() if text}
            | origin_tags(params["prepare.data"]),
            {key: value for record in records for key, value in record.metrics.items()},
            {key: value for record in records for key, value in record.series.items()},
        )

    @classmethod
    def failed(cls, params: Params, stage: str, message: str) -> "Parcel":
        settings = params.effective() | own_settings()
        names = [params.prepare.target]
        if (REPORTS / "prepare" / RECORD).exists():
            names += (Record.load("prepare").table("columns") or {}).get("column", [])
        tags = _failure(stage, message, names)
        key = _key(settings, [code_hashes().get(stage) for stage in STAGES], tags[ERROR_TAG])
        name = run_name(settings, key)
        return cls(key, params.track.experiment, name, "FAILED", settings, tags | origin_tags())

    @classmethod
    def validation(cls, experiment: str, record: Record, page: Path) -> "Parcel":
        """Of one model on the page."""
        params, findings = record.params, record.findings
        key = _key(params, [json.dumps(record.metrics)], md5(page))
        model, data = record.facts["name"], record.facts["file"]
        tags = {VALIDATED_TAG: params["validate.model"]}
        if findings:
            tags[DESCRIPTION_TAG] = _described(findings)
        name = f"validate {model} on {data} ({key[:SHORT_KEY]})"
        return cls(key, experiment, name, "FINISHED", params, tags | origin_tags(), record.metrics)

    def pack(
        self, outbox: Path, records: Sequence[Record] = (), files: Sequence[Path] = ()
    ) -> Path:
        """Call this under the project's lock."""
        packing = outbox / ".packing"
        shutil.rmtree(packing, ignore_errors=True)
        cached = {path.stem: md5(path) for path in EVALUATED.glob("*.npy") if records}
        tags = self.tags | ({CACHED_TAG: json.dumps(cached, sort_keys=True)} if cached else {})
        replace(self, tags=tags).save(packing)
        for record in records:
            copy = packing / ARTIFACTS / record.folder.name
            # The cache's files may be read-only, which their copies need not be.
            shutil.copytree(record.folder, copy, copy_function=shutil.copyfile)
            (copy / RECORD).unlink()
        for file in files:
            (packing / ARTIFACTS).mkdir(exist_ok=True)
            shutil.copyfile(file, packing / ARTIFACTS / file.name)
        if records:
            shutil.copyfile(REPORT, packing / ARTIFACTS / "plot" / REPORT.name)
            shutil.copyfile(MODEL, packing / MODEL.name)
        return packing.rename(outbox / f"{time.time_ns()}-{self.key[:12]}")

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST, vars(self))

    @classmethod
    def unpack(cls, folder: Path) -> "Parcel":
        content = read_json(folder / MANIFEST)
        parcel = cls(**content)
        return parcel if "version" in content else _from_first_release(parcel)


def _from_first_release(parcel: Parcel) -> Parcel:
    """It tagged the last commit whatever had changed since, and kept messages whole."""
    tags = {BASELINE_TAG if k.startswith(COMMIT_TAG) else k: v for k, v in parcel.tags.items()}
    if ERROR_TAG in tags:
        stage, _, message = tags[ERROR_TAG].partition(": ")
        tags |= _failure(stage, message, [parcel.params["prepare.target"]])
    return replace(parcel, tags=tags, name=run_name(parcel.params, parcel.key))


def _failure(stage: str, message: str, names: list[str]) -> dict[str, str]:
    text = without_cells(message, names)
    return {ERROR_TAG: f"{stage}: {text}", DESCRIPTION_TAG: _markdown(f"{stage} failed", text)}


def _key(params: dict[str, Any], code: list[str | None], outcome: str) -> str:
    return hashlib.sha256(json.dumps([params, code, outcome], sort_keys=True).encode()).hexdigest()


def _described(findings: list[dict[str, Any]]) -> str:
    return "\n\n".join(_markdown(finding["level"], in_words(finding)) for finding in findings)


def _markdown(heading: str, text: str) -> str:
    """MLflow shows a run's description as Markdown; a code span keeps users' names as text."""
    line = " ".join(text.replace("`", "'").split())
    return f"{heading.capitalize()}: `{line}`"
