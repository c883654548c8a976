"""One `dvc exp run` beside the plain pipeline's, and a `dvc repro` that has nothing to do."""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks import projects
from benchmarks.harness import QUICK, markdown, publish, timed


def main() -> None:
    Cs = [0.1] if QUICK else [0.03, 0.1, 0.3, 3, 10]
    with tempfile.TemporaryDirectory() as folder:
        both = projects.ours(Path(folder)), projects.plain(Path(folder))
        runs = [
            [
                timed(["dvc", "exp", "run", "-S", f"train.C={C}"], project).seconds
                for project in both
            ]
            for C in Cs
        ]
        idle = [[timed(["dvc", verb], both[0]).seconds for verb in ("repro", "status")] for _ in Cs]
    ours, plain = map(median, zip(*runs, strict=True))
    repro, status = map(median, zip(*idle, strict=True))
    rows = [
        [
            "`dvc exp run -S train.C=…`",
            f"{ours:.2f} s",
            f"plain pipeline, {plain:.2f} s",
            f"{plain / ours:.2f} times faster",
        ],
        [
            "`dvc repro` with nothing to do",
            f"{repro:.2f} s",
            f"`dvc status`, {status:.2f} s",
            f"{repro / status:.2f} times as long",
        ],
    ]
    publish("experiment", markdown(["job", "logitpath", "against", "ratio"], rows))


if __name__ == "__main__":
    main()
