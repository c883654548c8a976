"""What every worker needs: imported once, before they are forked."""

from logitpath.terminal import quick_imports

with quick_imports():
    import logitpath.evaluation.run
    import logitpath.report.page
    import logitpath.sweep.worker
    import logitpath.tracking.delivery
    import logitpath.training.run  # noqa: F401
