"""Fit, compare and ship a logistic regression."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use: scoring a row must not wait for scikit-learn.
HOMES = {
    "LogisticRegression": "logitpath.training.estimators",
    "LogisticRegressionCV": "logitpath.training.estimators",
    "fit": "logitpath.in_memory",
    "fit_path": "logitpath.solver.path",
    "load": "logitpath.model.file",
}
__all__ = list(HOMES)


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'logitpath' has no attribute {name!r}")
    return getattr(import_module(HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
