"""SPSS, Stata, SAS and ARFF files, which say what their columns mean. Each is read whole."""

import io
import re
from typing import Any

import polars as pl

from logitpath.columns.series import as_text
from logitpath.columns.values import text_of
from logitpath.reading.frames import typed_table
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Declared
from logitpath.reading.text import encoding_of, may_be_western
from logitpath.reading.unpack import decoding

READERS = {"SPSS": "sav", "Stata": "dta", "SAS": "sas7bdat", "SAS transport": "xport"}
_OLD_STATA = re.compile(rb"<stata_dta><header><release>117|[f-s][\x01\x02]\x01")
ARFF = re.compile(rb"(?i)(\xef\xbb\xbf)?(\s*%[^\r\n]*+)*+\s*@relation\s")


def read_labelled(
    content: bytes, kind: str, options: Reading, notes: dict[str, Any]
) -> tuple[pl.DataFrame, dict[str, Declared]]:
    frame, meta = _read(content, kind, options.encoding)
    # Old files do not say their encoding, and are then taken to be Western.
    unsaid = _OLD_STATA.match(content) or meta.file_encoding == "WINDOWS-1252"
    if unsaid and not options.encoding and not may_be_western(texts := _texts(frame, meta)):
        frame, meta = _read(content, kind, encoding := encoding_of(texts, options))
        notes["guessed_encoding"] = {"encoding": encoding}
    frame, declared = typed_table(frame, ())
    for j, (name, label) in enumerate(zip(meta.column_names, meta.column_labels, strict=True)):
        cells, labels = frame.to_series(j), meta.variable_value_labels.get(name, {})
        codes = {code for code in cells.unique() if text_of(code)} if labels else set()
        levels, measure = {}, meta.variable_measure[name]
        # Labels on the ends of a scale, or on 99 alone, do not make a category.
        category = codes <= set(labels) or measure == "nominal"
        if options.known:
            category = any(text_of(text) in options.known for text in labels.values())
        if labels and category:
            levels = {text_of(c): text_of(labels.get(c) or c) for c in sorted(codes)}
            frame.replace_column(j, as_text(cells).replace(levels).alias(cells.name))
        elif codes & set(labels):
            notes.setdefault("partly_labelled", {"columns": []})["columns"].append(cells.name)
        if label or levels:
            order = tuple(dict.fromkeys(levels.values()))
            declared[cells.name] = Declared(label or "", order, measure == "ordinal")
    return frame, declared


def _read(content: bytes, kind: str, encoding: str | None) -> tuple[pl.DataFrame, Any]:
    import pyreadstat

    with decoding(f"{kind} file", "Copy it again; if its text is at fault, set prepare.encoding."):
        if kind == "SAS transport" and len(content) % 80:  # it does not say how many rows it has
            raise EOFError("it ends within a record")
        read = getattr(pyreadstat, f"read_{READERS[kind]}")
        return read(io.BytesIO(content), encoding=encoding, output_format="polars")


def _texts(frame: pl.DataFrame, meta: Any) -> bytes:
    """The names, labels and words of a file that was read as Western, as they are stored."""
    texts = [*meta.column_names, *meta.column_labels]
    texts += [text for labels in meta.value_labels.values() for text in labels.values()]
    for cells in (cells.alias("") for cells in frame if cells.dtype == pl.String):
        texts += cells.unique(maintain_order=True).head(100).to_list()
    return "\n".join([*filter(None, texts), ""]).encode("cp1252", "ignore")


def read_arff(content: bytes) -> pl.DataFrame:
    import arff  # SciPy's reader fails on text columns, and on quotes that the first row lacks

    # It knows no dates, and would cut the fraction off an "integer", which Weka does not.
    attribute = r"""(?im)^([ \t]*@attribute\s+(?>'.*?'|".*?"|\S+)\s+)"""
    text = re.sub(attribute + r"date\b.*", r"\1string", content.decode("utf-8-sig"))
    text = re.sub(attribute + r"(integer|real)\b.*", r"\1numeric", text)
    with decoding("ARFF file", "Correct it, or save it as CSV."):
        table = arff.loads(text)
        kinds = {n: pl.Enum(k) if isinstance(k, list) else None for n, k in table["attributes"]}
        return pl.DataFrame(table["data"], kinds, orient="row", infer_schema_length=None)
