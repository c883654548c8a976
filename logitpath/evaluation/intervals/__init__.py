"""95% intervals. `auc_interval` and `compare_aucs` are DeLong's, for any scores."""

from logitpath.evaluation.intervals.delong import auc_interval, compare_aucs

__all__ = ["auc_interval", "compare_aucs"]
