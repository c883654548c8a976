"""What MLflow calls to load and run a pyfunc model. Each model carries a copy of this module.

MLflow has no setting for three things that are changed here, for this model alone. A stored model
outlives the MLflow that logged it, so where a name that they need is gone, it goes without them.
"""

import csv
import io
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from logitpath.errors import UserError
from logitpath.model.file import load
from logitpath.model.model import Model


class ServedModel:
    def __init__(self, model: Model) -> None:
        self.model = model

    def get_raw_model(self) -> Model:
        return self.model

    def predict(self, rows: Any) -> pd.DataFrame:
        """The columns that `logitpath predict` adds."""
        try:
            shares = self.model.predict_proba(rows)
        except UserError as error:  # A server then answers 400, with the message.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        names = self.model.probability_names
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        added = pd.DataFrame(shares[:, -len(names) :], index, names)
        return added.assign(prediction=[self.model.classes[i] for i in self.model.decide(shares)])


def _load_pyfunc(path: str) -> ServedModel:
    _wrap_mlflow()
    if server := sys.modules.get("mlflow.pyfunc.scoring_server"):
        _wrap(server, "invocations", _requests_as_sent)
    return ServedModel(load(path))


@cache
def _wrap_mlflow() -> None:
    _wrap(sys.modules.get("mlflow.pyfunc"), "PyFuncModel.predict", _rows_as_sent)
    with suppress(ImportError, TypeError):
        from mlflow.utils.import_hooks import register_post_import_hook

        # Only once it is wanted, since it imports scikit-learn.
        name = "ClassifierEvaluator._generate_model_predictions"
        hook = partial(_wrap, path=name, wrapper=_labels_and_probabilities)
        register_post_import_hook(hook, "mlflow.models.evaluation.evaluators.classifier", False)


@cache
def _wrap(owner: Any, path: str, wrapper: Callable[..., Any]) -> None:
    """Calls go through `wrapper`, which is given the original first."""
    *parents, name = path.split(".")
    with suppress(AttributeError):
        for parent in parents:
            owner = getattr(owner, parent)
        original = getattr(owner, name)
        setattr(owner, name, wraps(original)(lambda *a, **named: wrapper(original, *a, **named)))


def _ours(model: Any) -> Model | None:
    with suppress(AttributeError):
        if model.loader_module == __name__:
            return model.get_raw_model()
    return None


def _rows_as_sent(predict: Any, loaded: Any, data: Any, *others: Any, **named: Any) -> Any:
    """MLflow would match names exactly, and take a dict of lists of text for one row."""
    model = _ours(loaded)
    return ServedModel(model).predict(data) if model else predict(loaded, data, *others, **named)


def _requests_as_sent(answer: Any, *given: Any, **named: Any) -> Any:
    """Its server would make a gap of `None` in a CSV file, and a fraction of the German 1.234."""
    with suppress(AttributeError, ValueError, TypeError, LookupError, csv.Error):  # It says why.
        body, kind, loaded, *others = given
        if loaded.loader_module == __name__:
            given = (json.dumps(_as_frame(body, kind)), "application/json", loaded, *others)
    return answer(*given, **named)


def _labels_and_probabilities(generate: Any, evaluator: Any, loaded: Any, rows: Any) -> Any:
    """`mlflow.models.evaluate` takes one column from a pyfunc model, and so could give no AUC."""
    if not (model := _ours(loaded)):
        return generate(evaluator, loaded, rows)
    labels = np.array(model.classes, object)
    if not isinstance(evaluator.y_true[0], str):  # such as 0 and 1, or False and True
        labels = pd.read_csv(io.StringIO(pd.Series(labels).to_csv(index=False))).to_numpy()[:, 0]
    if evaluator.label_list is None:
        evaluator.label_list = list(labels)
    if evaluator.pos_label is None and len(labels) == 2:
        evaluator.pos_label = labels[-1]
    shares = model.predict_proba(rows)
    return labels[model.decide(shares)], shares[:, np.argsort(labels)]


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
