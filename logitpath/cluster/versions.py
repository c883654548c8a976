"""Refuse a cluster whose logitpath is not this one: its sums would differ in silence."""

from collections.abc import Callable

from distributed import Client

from logitpath.errors import UserError, listed

_checked: set[str] = set()


def require_same_code(client: Client) -> None:
    """Call this often: workers may join at any time, and only new ones are asked."""
    if client.cluster or client.status != "running":  # our own, or one that the next call reports
        return
    scheduler, ask = client.scheduler.address, _question()
    workers = [worker for worker in client.nthreads() if worker not in _checked]
    answers = client.run(ask, workers=workers, on_error="ignore") if workers else {}
    if scheduler not in _checked:
        answers[scheduler] = client.run_on_scheduler(ask)
    for answer in answers.values():
        if answer != ask():
            others = [other for other in answers if answers[other] == answer]
            raise UserError(
                f"Dask at {listed(others, 3)} has {answer}, and this machine has {ask()}. "
                "Install the same one on the scheduler and every worker, and restart them."
            )
    _checked.update(answers)


def _question() -> Callable[[], str]:
    # An inner function is sent whole, so it also runs where there is no logitpath.
    def version() -> str:
        import hashlib
        from pathlib import Path

        try:
            import logitpath
        except ImportError:
            return "no logitpath"
        files = Path(logitpath.__file__).parent.glob("**/*.py")
        sources = (f.read_text("utf-8") for f in files if f.parent.name != "stages")
        digest = hashlib.sha256("".join(sorted(sources)).encode()).hexdigest()[:8]
        # Remembered, since a process keeps running the code that it first imported.
        answer = f"logitpath {logitpath.__version__} ({digest})"
        return vars(logitpath).setdefault("_running", answer)

    return version
