"""What MLflow calls to load and run a pyfunc model. Each model carries a copy of this module."""

import pandas as pd
from mlflow.exceptions import MlflowException

from logitpath.errors import UserError
from logitpath.model.file import load
from logitpath.model.model import Model


class ServedModel:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The columns that `logitpath predict` adds."""
        try:
            shares = self.model.predict_proba(rows)
        except UserError as error:  # A server then answers 400, with the message.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        names = self.model.probability_names
        added = pd.DataFrame(shares[:, -len(names) :], getattr(rows, "index", None), names)
        return added.assign(prediction=[self.model.classes[i] for i in self.model.decide(shares)])


def _load_pyfunc(path: str) -> ServedModel:
    return ServedModel(load(path))
