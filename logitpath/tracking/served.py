"""What MLflow calls to load and run a pyfunc model. Each model carries a copy of this module."""

import io
import traceback

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from logitpath.errors import UserError
from logitpath.model.file import load
from logitpath.model.model import Model

EVALUATOR = "mlflow.models.evaluation.evaluators.classifier"


class ServedModel:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame | np.ndarray:
        """The columns that `logitpath predict` adds."""
        try:
            shares = self.model.predict_proba(rows)
        except UserError as error:  # A server then answers 400, with the message.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        if _is_being_evaluated():
            return _as_pandas_reads(self.model.classes).to_numpy()[self.model.decide(shares)]
        names = self.model.probability_names
        added = pd.DataFrame(shares[:, -len(names) :], getattr(rows, "index", None), names)
        return added.assign(prediction=[self.model.classes[i] for i in self.model.decide(shares)])


def _is_being_evaluated() -> bool:
    """`mlflow.models.evaluate` takes only a column of labels, and has no way to ask for one."""
    return any(f.f_globals.get("__name__") == EVALUATOR for f, _ in traceback.walk_stack(None))


def _as_pandas_reads(labels: list[str]) -> pd.Series:
    """Labels such as 0 and 1 are numbers in the frame that they are checked against."""
    text = pd.Series(labels, name="prediction").to_csv(index=False)
    return pd.read_csv(io.StringIO(text), na_filter=False)["prediction"]


def _load_pyfunc(path: str) -> ServedModel:
    return ServedModel(load(path))
