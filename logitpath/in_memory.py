"""`logitpath.fit`: the pipeline's stages on a frame, with no project and no files."""

import html
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from logitpath.evaluation.run import evaluate, flat_metrics
from logitpath.files import write_text
from logitpath.layout import STAGES
from logitpath.model.file import save
from logitpath.model.model import Model
from logitpath.params.load import params_of
from logitpath.params.settings import ENOUGH_TO_TEST, Params
from logitpath.preparing.preparation import prepare
from logitpath.reading.sources import frame_sources
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.terms.learning import scale
from logitpath.training.run import train
from logitpath.wording import in_words

if TYPE_CHECKING:
    import pandas as pd


def fit(frame: Any, target: Any, settings: Mapping[str, Any] | None = None) -> "Result":
    """Fit and evaluate raw pandas or polars rows. `settings` are named as in "train.C"."""
    given = {"prepare.data": "DataFrame", "prepare.target": target, **(settings or {})}
    params = params_of(given)
    # Rows are held out where `logitpath new` would. A test size given comes later, and wins.
    untested = params if params.prepare.test_from else params_of({"prepare.test_size": 0} | given)
    params = params if params.train.penalized else untested
    prepared, records = _prepared(frame, params)
    fewest = min(records["prepare"].facts["class_counts"].values())
    if params != untested and fewest < ENOUGH_TO_TEST:
        params, (prepared, records) = untested, _prepared(frame, untested)
    basis = scale(prepared, params, records["scale"])
    trained = train(prepared, basis, params, records["train"])
    return Result(evaluate(prepared, trained, params, records["evaluate"]), params, records)


def _prepared(frame: Any, params: Params) -> tuple[Prepared, dict[str, Record]]:
    records = {name: Record(Path(name), params=params.effective(name)) for name in STAGES}
    sources = frame_sources(frame, [params.prepare.target])
    return prepare(params.prepare, sources, records["prepare"]), records


@dataclass(frozen=True, repr=False)
class Result:
    """In a notebook it shows as the report."""

    model: Model
    params: Params
    records: dict[str, Record]

    @property
    def coefficients(self) -> "pd.DataFrame":
        return self.table("coefficients")

    @property
    def metrics(self) -> dict[str, float]:
        return flat_metrics(self.records["evaluate"].metrics, self.records["train"].metrics)

    @property
    def findings(self) -> list[str]:
        """The notes and warnings that the stages would print."""
        found = (each for record in self.records.values() for each in record.findings)
        return [f"{each['level'].capitalize()}: {in_words(each)}" for each in found]

    def table(self, name: str) -> "pd.DataFrame":
        """What a project would hold as reports/STAGE/NAME.csv; of two, the later stage's."""
        import pandas as pd

        owner = {table: record for record in self.records.values() for table in record.tables}
        if name not in owner:
            raise KeyError(f"There is no table {name!r}; there are {', '.join(owner)}.")
        return pd.DataFrame(owner[name].table(name))

    def save_model(self, path: str | os.PathLike[str]) -> None:
        save(self.model, path)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        write_text(Path(path), self._report)

    def __repr__(self) -> str:
        return "\n".join([repr(self.model), self.records["evaluate"].headline, *self.findings])

    def _repr_html_(self) -> str:
        # In a frame of its own, so that its styles and the notebook's leave each other alone.
        style = "width: 100%; height: 900px; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self._report)}"></iframe>'

    @cached_property
    def _report(self) -> str:
        from logitpath.report.page import draw_figures, report_page
        from logitpath.report.results import Results

        records: dict[str, Any] = {name: self.records[name] for name in STAGES[:-1]}
        results = Results(**records, language=self.params.plot.language)
        return report_page(results, draw_figures(results))
