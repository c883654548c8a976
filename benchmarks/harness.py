"""Time a command, and put a benchmark's table into docs/performance.md."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "performance.md"
QUICK = "--quick" in sys.argv

# As in an activated environment, where Python may cache bytecode.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DVC_NO_ANALYTICS": "1",
}

# Linux counts the memory of a process's parent in its peak, so a small parent starts the command.
MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[2:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
open(sys.argv[1], "w").write(f"{used.ru_maxrss} {used.ru_utime + used.ru_stime}")
sys.exit(code)
"""


class Timing(NamedTuple):
    seconds: float
    peak_mb: float
    cpu_seconds: float = 0.0


def timed(command: Sequence[object], cwd: Path = ROOT) -> Timing:
    """Run a command that must succeed; the peak is that of its largest process."""
    with tempfile.NamedTemporaryFile("r") as usage:
        wrapped = [sys.executable, "-S", "-c", MEASURE, usage.name, *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(wrapped, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
        kilobytes, cpu_seconds = map(float, usage.read().split())
        return Timing(seconds, kilobytes / 1024, cpu_seconds)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(name: str, table: str) -> None:
    """Print the table and, unless this is a --quick run, replace the page's table of that name."""
    print(table)
    if not QUICK:
        between = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        page, found = between.subn(lambda m: f"{m[1]}{table}\n{m[2]}", PAGE.read_text("utf-8"))
        if not found:
            raise SystemExit(f"{PAGE} has no <!-- {name} --> marker.")
        PAGE.write_text(page, "utf-8")
