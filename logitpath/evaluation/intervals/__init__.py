"""95% intervals. `auc_interval` and `compare_aucs` are DeLong's, for any scores."""

from logitpath.evaluation.intervals.delong import auc_interval, compare_aucs
from logitpath.evaluation.intervals.formulas import UNKNOWN, Interval, Z, two_sided_p, wilson

__all__ = ["UNKNOWN", "Interval", "Z", "auc_interval", "compare_aucs", "two_sided_p", "wilson"]
