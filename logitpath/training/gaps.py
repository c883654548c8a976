"""Which rows are fitted where some have gaps: all of them, the complete ones, or completed ones."""

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING
from logitpath.errors import UserError, listed
from logitpath.limits import MIN_ROWS
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.training.folds import Folded

MOST_LOST = 0.1  # of the rows; beyond this, imputing is advised


def fitted_rows(training: Folded, params: Params, imputations: int) -> list[Blocks[Rows]]:
    """One set of rows, or one for each imputation. Without gaps, the very same blocks."""
    schema, rule = training.schema, params.train.gap_rule
    if rule == "indicator" or not training.rows.sum(_gap_counts, schema)[0].any():
        return [training.rows]
    if rule == "complete":
        return [training.rows.map(_complete, schema)]
    from logitpath.training.imputation import imputed

    return imputed(training.rows, schema, imputations, params.prepare.seed)


def log_gaps(training: Folded, params: Params, record: Record) -> None:
    """Say what becomes of the rows with gaps, or stop if too few would be left."""
    schema, rule = training.schema, params.train.gap_rule
    record.facts["gaps"] = rule
    if rule == "indicator":
        return
    by_column, complete, cases = training.rows.sum(_gap_counts, schema)
    names = [column.name for column in schema.numbers + schema.categories]
    columns = [names[at] for at in np.argsort(-by_column, kind="stable") if by_column[at]]
    rows = round(cases - complete.sum())
    record.facts["incomplete_rows"] = rows
    if rows and rule == "complete":
        record.facts["complete_counts"] = complete.tolist()
    if rows and rule == "impute":
        record.note("imputed", rows=rows, columns=columns, times=params.train.imputations)
    elif rows and (complete.sum() < MIN_ROWS or not complete.all()):
        raise UserError(
            f"Only {complete.sum():,.0f} training rows have no gap, too few to fit every class. "
            f"Set train.gaps to impute, or list the emptiest of {listed(columns)} in prepare.drop."
        )
    elif rows > cases / 2 and params.train.gaps == "auto":
        raise UserError(
            f"{rows / cases:.0%} of the training rows have a gap in {listed(columns)}, and a fit "
            "without a penalty would leave them out. Set train.gaps: indicator if a gap means "
            '"does not apply", impute if the value is unknown, or complete to go on. Or list the '
            "emptiest columns in prepare.drop."
        )
    elif rows > MOST_LOST * cases:
        record.warn("many_incomplete_rows", rows=rows, share=rows / cases, columns=columns)
    elif rows:
        record.note("incomplete_rows", rows=rows, columns=columns)


def gap_cells(rows: Rows, schema: Schema) -> np.ndarray:
    """(n, numbers + categories)."""
    if schema.sparse:
        return np.zeros((len(rows), 0), bool)
    codes = [len(c.levels) - 1 if MISSING in c.levels[-1:] else -2 for c in schema.categories]
    return np.hstack([np.isnan(rows.numbers), rows.codes == codes])


def _complete(rows: Rows, schema: Schema) -> Rows:
    return rows.where(np.asarray(~gap_cells(rows, schema).any(axis=1)))


def _gap_counts(rows: Rows, schema: Schema) -> tuple[np.ndarray, np.ndarray, float]:
    """The gaps in each column, the complete cases of each class, and all the cases."""
    cells, cases = gap_cells(rows, schema), rows.cases(schema.weight_kind)
    complete = np.bincount(rows.label, cases * ~cells.any(axis=1), len(schema.classes))
    return cells.sum(axis=0), complete, cases.sum()
