"""What MLflow calls to load and run a pyfunc model. Each model carries a copy of this module."""

import csv
import io
import json
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from mlflow import pyfunc
from mlflow.exceptions import MlflowException

from logitpath.errors import UserError
from logitpath.model.file import load
from logitpath.model.model import Model

EVALUATOR = "mlflow.models.evaluation.evaluators.classifier"


class ServedModel:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, rows: Any) -> pd.DataFrame | np.ndarray:
        """The columns that `logitpath predict` adds."""
        try:
            shares = self.model.predict_proba(rows)
        except UserError as error:  # A server then answers 400, with the message.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        if _is_being_evaluated():
            return _as_pandas_reads(self.model.classes).to_numpy()[self.model.decide(shares)]
        names = self.model.probability_names
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        added = pd.DataFrame(shares[:, -len(names) :], index, names)
        return added.assign(prediction=[self.model.classes[i] for i in self.model.decide(shares)])


def _is_being_evaluated() -> bool:
    """`mlflow.models.evaluate` takes only a column of labels, and has no way to ask for one."""
    return any(f.f_globals.get("__name__") == EVALUATOR for f, _ in traceback.walk_stack(None))


def _as_pandas_reads(labels: list[str]) -> pd.Series:
    """Labels such as 0 and 1 are numbers in the frame that they are checked against."""
    text = pd.Series(labels, name="prediction").to_csv(index=False)
    return pd.read_csv(io.StringIO(text), na_filter=False)["prediction"]


@cache
def _take_rows_as_sent() -> None:
    """MLflow has no setting for either change, and other models are left as they were.

    It would match names exactly, and take a dict of lists of text for one row.
    """
    validate = pyfunc._validate_prediction_input

    def unless_ours(rows: Any, *others: Any, **named: Any) -> Any:
        return (rows, None) if __name__ in others[-1:] else validate(rows, *others, **named)

    pyfunc._validate_prediction_input = unless_ours  # type: ignore[attr-defined]


@cache
def _take_requests_as_sent(server: Any) -> None:
    """Its server would make a gap of `None` in a CSV file, and a fraction of the German 1.234."""
    answer: Callable[..., Any] = server.invocations

    def invocations(body: bytes | str, kind: str, model: Any, schema: Any) -> Any:
        if model.loader_module == __name__:
            with suppress(ValueError, TypeError, LookupError, csv.Error):  # MLflow says why.
                body, kind = json.dumps(_as_frame(body, kind)), "application/json"
        return answer(body, kind, model, schema)

    server.invocations = invocations


def _as_frame(body: bytes | str, kind: str) -> dict[str, Any]:
    """The request in a form whose cells MLflow leaves alone."""
    text = (body if isinstance(body, str) else body.decode()).removeprefix("\ufeff")
    if kind.startswith("text/csv"):
        names, *rows = filter(None, csv.reader(io.StringIO(text, newline="")))
        return {"dataframe_split": {"columns": names, "data": rows}}
    request = json.loads(text)
    rows = request["instances" if "instances" in request else "inputs"]
    if isinstance(rows, dict):
        as_lists = all(isinstance(cells, list) for cells in rows.values())
        data = [*zip(*rows.values(), strict=True)] if as_lists else [[*rows.values()]]
        return {"dataframe_split": {"columns": list(rows), "data": data}}
    return {"dataframe_records": [{**row} for row in rows]}


def _load_pyfunc(path: str) -> ServedModel:
    _take_rows_as_sent()
    if server := sys.modules.get("mlflow.pyfunc.scoring_server"):
        _take_requests_as_sent(server)
    return ServedModel(load(path))
