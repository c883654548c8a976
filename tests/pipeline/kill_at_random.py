"""Kill real commands at random moments, and check the record after the next command.

Too slow for the test suite: python -m tests.pipeline.kill_at_random [KILLS]
"""

import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.pipeline.driver import Project


def trial(project, kind, number):
    """The command to kill, and the values of C that must then have runs."""
    Cs = [round(0.01 * (number + 1) + offset, 4) for offset in (0, 0.001, 0.002)]
    if kind == "sweep":
        return f"logitpath sweep -S train.C={','.join(map(str, Cs))}", Cs
    if kind == "repro":
        project.set(train={"C": Cs[0]})
        return "dvc repro", Cs[:1]
    (project.path / "mlflow.db").unlink()
    shutil.rmtree(project.path / "mlruns")
    return "python -m stages.track", [1.0]


def main(wanted):
    chance, kills, seconds = random.Random(0), Counter(), {}
    with tempfile.TemporaryDirectory() as folder:
        first = Project.new(Path(folder, "first"))
        projects = {kind: first.copy(Path(folder, kind)) for kind in ("repro", "sweep", "store")}
        expected = {kind: {1.0} for kind in projects}
        number = 0
        while kills.total() < wanted:
            kind = list(projects)[number % len(projects)]
            project = projects[kind]
            command, Cs = trial(project, kind, number)
            start, process = time.monotonic(), project.start(command)
            if kind in seconds:  # The first run of each kind shows how long it takes.
                time.sleep(chance.uniform(0.05, 1) * seconds[kind])
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            seconds.setdefault(kind, time.monotonic() - start)
            kills[kind] += process.returncode == -signal.SIGKILL

            project.run(command)
            expected[kind] |= set(Cs)
            found = sorted(run.data.metrics["C"] for run in project.complete_runs())
            assert found == sorted(expected[kind]), (kind, found)
            assert not (project.path / ".logitpath/sweep").exists()
            if kind == "sweep":
                assert len(project.experiments()) == len(found) - 1
            number += 1
    print(f"Recovered from all {kills.total()} kills: {dict(kills)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
