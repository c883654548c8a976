"""SPSS, Stata, SAS and ARFF files, which say what their columns mean. Each is read whole."""

import io
import re

import polars as pl

from logitpath.columns.series import as_text
from logitpath.columns.values import text_of
from logitpath.reading.frames import plain_frame
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Declared
from logitpath.reading.unpack import decoding

READERS = {"SPSS": "sav", "Stata": "dta", "SAS": "sas7bdat", "SAS transport": "xport"}
ARFF = re.compile(rb"(?i)(\xef\xbb\xbf)?(\s*%[^\r\n]*+)*+\s*@relation\s")


def read_labelled(
    content: bytes, kind: str, options: Reading
) -> tuple[pl.DataFrame, dict[str, Declared], list[str]]:
    """Also the columns that stay numbers though some of their values have labels."""
    import pyreadstat

    with decoding(f"{kind} file", "Copy it again; if its text is at fault, set prepare.encoding."):
        if kind == "SAS transport" and len(content) % 80:  # it does not say how many rows it has
            raise EOFError("it ends within a record")
        read = getattr(pyreadstat, f"read_{READERS[kind]}")
        frame, meta = read(io.BytesIO(content), encoding=options.encoding, output_format="polars")
    frame, declared, partly = plain_frame(frame), {}, []
    for j, (name, label) in enumerate(zip(meta.column_names, meta.column_labels, strict=True)):
        cells, labels = frame.to_series(j), meta.variable_value_labels.get(name, {})
        codes = {code for code in cells.unique() if text_of(code)} if labels else set()
        # Labels on the ends of a scale, or on 99 alone, do not make a category.
        category = codes <= set(labels) or meta.variable_measure[name] == "nominal"
        if options.known:
            category = any(text_of(text) in options.known for text in labels.values())
        levels = {}
        if labels and category:
            levels = {text_of(c): text_of(labels.get(c) or c) for c in sorted(codes)}
            frame.replace_column(j, as_text(cells).replace(levels).alias(cells.name))
        elif codes & set(labels):
            partly.append(cells.name)
        if label or levels:
            ordered = meta.variable_measure[name] == "ordinal"
            declared[cells.name] = Declared(
                label or "", (*dict.fromkeys(levels.values()),), ordered
            )
    return frame, declared, partly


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
