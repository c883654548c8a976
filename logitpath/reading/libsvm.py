"""LIBSVM text, `label index:value index:value …`, as labels and a sparse matrix."""

import re
from typing import Any

import numpy as np
import polars as pl

from logitpath.errors import UserError
from logitpath.limits import check_width

LABEL = "label"
_PAIR = rb"[ \t]+(?:qid|\d+):[-+.\deE]+"
_ROW = re.compile(rb"[ \t]*[^\s:,;]+(?:%b)*[ \t]*" % _PAIR)


def is_libsvm(data: bytes) -> bool:
    lines = (line.partition(b"#")[0] for line in data.split(b"\n", 20)[:20])
    rows = [line for line in lines if line.strip()]
    # The first row must fit too, or `name 12:30` under a header would pass.
    fits = [bool(_ROW.fullmatch(row)) for row in rows]
    return any(b":" in row for row in rows) and fits[0] and sum(fits) > len(fits) / 2


def parse_libsvm(data: bytes, line: int) -> tuple[pl.DataFrame, np.ndarray, Any]:
    """The labels, each row's line, and the matrix, whose column j is the feature of index j."""
    from scipy.sparse import csr_array

    text = pl.Series(data.decode().split("\n")).str.replace("#.*", "")
    fields = text.str.replace(r"\sqid:\d+", "").str.extract_all(r"\S+")
    kept = fields.list.len() > 0
    fields, lines = fields.filter(kept), line + np.flatnonzero(kept.to_numpy())
    counts = fields.list.len().to_numpy().astype(np.int64) - 1
    pairs = fields.filter(pl.Series(counts > 0)).list.slice(1).explode()
    halves = pairs.str.splitn(":", 2).struct.unnest()
    index = halves.to_series(0).cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
    value = halves.to_series(1).cast(pl.Float64, strict=False).to_numpy(writable=True)
    wrong = (index < 0) | ~np.isfinite(value)
    if wrong.any():
        at = int(wrong.argmax())
        row = np.repeat(lines, counts)[at]
        raise UserError(f'Row {row} holds "{pairs[at][:60]}", which is not index:number.')
    check_width(last := index.max(initial=0))
    ends = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    matrix = csr_array((value, index.astype(np.int32), ends), shape=(len(lines), last + 1))
    matrix.sum_duplicates()
    if matrix.nnz < len(value):
        row = lines[(np.diff(matrix.indptr) < counts).argmax()]
        raise UserError(f"Row {row} gives one index twice. Correct the file.")
    matrix.eliminate_zeros()
    return fields.list.first().to_frame(LABEL), lines, matrix
