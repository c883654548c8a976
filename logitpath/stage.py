"""What every stage does around its own work: read the params, keep a record, report a failure."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from logitpath.layout import REPORTS
from logitpath.params.load import load_params
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.terminal import describe, short_errors
from logitpath.wording import in_words


@contextmanager
def stage(name: str) -> Iterator[tuple[Params, Record]]:
    with short_errors():
        params = load_params()
        record = Record(REPORTS / name, params=params.effective(name))
        shutil.rmtree(record.folder, ignore_errors=True)
        record.folder.mkdir(parents=True)
        try:
            yield params, record
            record.save()
        except Exception as error:
            from logitpath.tracking.outbox import track_failure

            track_failure(params, name, describe(error))
            raise
        finally:
            for finding in record.findings:
                print(f"{finding['level'].capitalize()}: {in_words(finding)}", file=sys.stderr)
