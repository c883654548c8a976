import os
import pty
import signal
import subprocess
import sys
import termios

from logitpath import progress

ENDLESS_FIT = """
import numpy as np
from logitpath import progress
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.fit import fit
progress.PATIENCE_SECONDS = 0
X = np.random.default_rng(0).normal(size=(30_000, 40))
try:
    problem = problem_from_arrays(X, X[:, 0] > 0, None, ())
    fit(problem, 1, 0, solver="gd", learning_rate=1e-9)
except KeyboardInterrupt:
    print("stopped", fit(problem, 1, 0).kkt < 1e-8)
"""


def test_nothing_is_shown_off_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    assert list(progress.progress(range(3), "Work")) == [0, 1, 2]
    assert capsys.readouterr().err == ""


def test_a_long_fit_shows_a_bar_on_a_terminal_and_ctrl_c_stops_it():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_FIT],
        stdout=subprocess.PIPE,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while shown.count(b"Gradient descent") < 2:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == b"stopped True\n"
    os.close(screen)
