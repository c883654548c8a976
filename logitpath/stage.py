"""All that a project's stages import. docs/stages.md describes it; other names may move."""

import gc
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from logitpath.layout import REPORTS
from logitpath.params.load import load_params
from logitpath.params.settings import Params
from logitpath.pipeline.watch import watching
from logitpath.record import Record
from logitpath.terminal import describe, short_errors
from logitpath.wording import in_words

# Imported on first use, so that each stage starts with only what it needs.
HOMES = {
    "check": "logitpath.project.check:check",
    "prepare": "logitpath.preparing.preparation:prepare_files",
    "Prepared": "logitpath.rows.prepared:Prepared",
    "scale": "logitpath.terms.learning:scale",
    "Basis": "logitpath.terms.basis:Basis",
    "train": "logitpath.training.run:train",
    "Trained": "logitpath.training.trained:Trained",
    "evaluate": "logitpath.evaluation.run:evaluate",
    "save_results": "logitpath.evaluation.run:save_results",
    "plot": "logitpath.report.page:plot",
    "track": "logitpath.tracking.outbox:track_stages",
}


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'logitpath.stage' has no attribute {name!r}")
    return resolve_name(HOMES[name])


@contextmanager
def stage(name: str) -> Iterator[tuple[Params, Record]]:
    """Read the params, keep a record, and report a failure."""
    # Imports and wide tables make many objects and little garbage, so it is sought less often.
    gc.set_threshold(100_000)
    with short_errors(), watching(name) as confirm_inputs:
        params = load_params()
        record = Record(REPORTS / name, params=params.effective(name))
        shutil.rmtree(record.folder, ignore_errors=True)
        record.folder.mkdir(parents=True)
        try:
            yield params, record
            record.save()
            if record.headline:
                print(record.headline)
        except Exception as error:
            confirm_inputs()  # If they changed, that is the cause, and no run has failed.
            from logitpath.tracking.outbox import track_failure

            track_failure(params, name, describe(error))
            raise
        finally:
            for finding in record.findings:
                print(f"{finding['level'].capitalize()}: {in_words(finding)}", file=sys.stderr)
