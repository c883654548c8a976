"""The project's rows, once they are shown to be those of the model that is exported."""

from typing import Any

import numpy as np

from logitpath.errors import UserError
from logitpath.model.model import Model
from logitpath.model.shipping import shipped
from logitpath.report.results import Results
from logitpath.rows.prepared import Prepared
from logitpath.terms.kinds.table import to_json
from logitpath.training.trained import Scored, Trained

ONLY_POINTS = "For the points alone, give --out a name that ends in .csv."


def project_of(model: Model) -> tuple[Prepared, Results]:
    """The rows and the records in this folder, if they are this model's."""
    try:
        run, prepared, trained = Results.load(), Prepared.load(), Trained.load()
        is_in_step = _were_fitted(prepared, trained, run)
    except FileNotFoundError as error:
        raise UserError(
            "The validation pack counts the project's rows, which are not here. Go to the "
            f"project's folder, and run `dvc repro` or `dvc pull`. {ONLY_POINTS}"
        ) from error
    changed = UserError("The prepared rows have changed since the last fit. Run `dvc repro`.")
    if not is_in_step:
        raise changed
    own = shipped(trained.model, prepared.schema, prepared.training(), None)
    if not _is_same_fit(model, own):
        raise UserError(
            "This model is not the project's last fit, so the rows here may not be its own. "
            "Run `dvc repro`; or, for an earlier run, `logitpath use RUN`. Then export without "
            f"--model. {ONLY_POINTS}"
        )
    if not _has_same_rows(model, own):
        raise changed
    return prepared, run


def _were_fitted(prepared: Prepared, trained: Trained, run: Results) -> bool:
    """A later `prepare` may have replaced the rows, and `train` not have followed."""
    schema, model, kept = prepared.schema, trained.model, trained.evaluated
    if (schema.columns, schema.classes) != (model.basis.columns, model.classes):
        return False
    if prepared.outcomes_hash() != run.evaluate.facts.get("outcomes_hash"):
        return False
    if not schema.has_test:
        return True
    now = Scored.of(prepared.test(), model)
    return np.allclose(now.scores, kept.scores) and np.allclose(now.weight, kept.weight)


def _is_same_fit(one: Model, other: Model) -> bool:
    def told(model: Model) -> Any:
        fitted = model.coef.tolist(), model.intercept.tolist(), [*map(to_json, model.terms)]
        return model.target.name, model.classes, model.columns, fitted

    return told(one) == told(other)


def _has_same_rows(one: Model, other: Model) -> bool:
    def told(model: Model) -> list[float]:
        return [x for name in model.columns for part in model.spreads[name] for x in part]

    return len(told(one)) == len(told(other)) and np.allclose(told(one), told(other), atol=1e-7)
