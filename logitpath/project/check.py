"""The check stage's work: all that must hold before the pipeline starts."""

import os
from contextlib import suppress
from pathlib import Path

from logitpath.files import write_text
from logitpath.layout import CODE, UNFINISHED
from logitpath.params.document import read_ahead
from logitpath.params.load import load_params
from logitpath.params.quoting import check_quoting, warn_of_variables
from logitpath.pipeline import watch
from logitpath.pipeline.steps import maker_of, steps
from logitpath.project import tables
from logitpath.project.ascii_cache import ensure_ascii_cache
from logitpath.project.fingerprint import fingerprints
from logitpath.terminal import short_errors
from logitpath.tracking.location import Location


def check() -> None:
    with short_errors():
        hashes = fingerprints()
        settings, pipeline = load_params().prepare, steps()
        check_quoting()
        warn_of_variables()
        if not maker_of(Path(settings.data), pipeline):
            settings.check_data_exists()
        ensure_ascii_cache(Path.cwd())
        project = Location.here().project
        if project == Path.cwd().resolve():  # not an experiment's copy of it
            tables.keep([settings.data], pipeline)
        with suppress(FileNotFoundError):
            if (project / UNFINISHED).read_text() != str(os.getpid()):
                (project / UNFINISHED).unlink()  # The user goes on from where `new` stopped.
        read_ahead()
        watch.start_run()
        for stage, fingerprint in hashes.items():
            write_text(CODE / stage, fingerprint + "\n")
