"""The forms that a cell may take, as data: `values.py` reads by them, and the exports print them.

The patterns mean the same to Python, polars, DuckDB and PostgreSQL.
"""

SPACES = " \u00a0\u202f\u2009"
# Trimmed from both ends of every cell and name. SQL and XML cannot hold NUL or DOS's end of file.
PRINTABLE_PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"
PADDING = PRINTABLE_PADDING + "\0\x1a"
PADDED_ENDS = f"^[{PRINTABLE_PADDING}]+|[{PRINTABLE_PADDING}]+$"

# What means "not known", in lower case. `NA` and `None` can be real levels; see Column.missing.
CATEGORY_GAPS = ("", "?")
EXPORTED_GAPS = ("na", "n/a", "nan", "null", "#n/a", "<na>", "\\n", "nat")
PACKAGE_GAPS = ("#null!", *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"))  # SPSS, Stata
NUMBER_GAPS = (*CATEGORY_GAPS, *EXPORTED_GAPS, *PACKAGE_GAPS, "none", "n.a.", "--", *".-–—")
# With either sign, these are gaps where they lie far from a column's values; see Column.usual.
RUNS = (
    *(10**digits - 1 for digits in range(2, 11)),
    *(88, 888, 8888, 88888, 888888, 98, 998, 9998, 99.9, 999.9, 9999.9),
)

# A number: apply NUMBER_SWAPS; match `number_pattern`; drop UNITS, `group_marks` and ")"; read "("
# as "-", and move a last "-" to the front. If it had a "%", divide by 100.
NUMBER_SWAPS = dict(zip("−－．％０１２３４５６７８９", "--.%0123456789", strict=True))
CURRENCIES = "$€£¥￥₹₩"
UNITS = CURRENCIES + "元%"

# A date: the column's own format or else this, in which typed dates arrive. The groups are the
# year, month, day, hour, minute and second, and the offset's sign, hours and minutes.
ISO = "%Y-%m-%d"
ISO_PATTERN = (
    "^([1-9][0-9]{3})[-/]([0-9]{1,2})[-/]([0-9]{1,2})"
    "(?:[ T]([0-9]{1,2}):([0-9]{2})(?::([0-5][0-9](?:[.][0-9]+)?))?"
    "(?:Z| ?([-+])([0-9]{2})(?::?([0-9]{2}))?)?)?$"
)

# A level: each run of BLANKS becomes one space, and the text is looked up in `values.spellings`.
BLANKS = SPACES + "\t\r\n\u3000"
LOOKALIKES = dict(zip("‘’“”‐‑–−", "''\"\"----", strict=True))
TRUTH = {"true": "true", "1": "true", "1.0": "true", "false": "false", "0": "false", "0.0": "false"}


def group_marks(decimal: str) -> str:
    """What may stand between thousands."""
    return ("," if decimal == "." else ".") + "'’" + SPACES


def number_pattern(decimal: str, literal: bool = False) -> str:
    """Any run of spaces and units may stand at an end, so that SQLite can do this by trimming."""
    marks = group_marks(decimal)
    lakhs = "(?:,[0-9]{2})*" if decimal == "." and not literal else ""
    whole = f"[1-9][0-9]{{0,2}}{lakhs}(?:[{marks}][0-9]{{3}})+|[0-9]+"
    whole += f"|[1-9][0-9]?(?:[{marks[0]}][0-9]{{2}})+[{marks[0]}][0-9]{{3}}" * literal
    digits = f"(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    if literal:  # Format 1 had one unit at each end at most, and no minus last.
        before, after = f"(?:[{CURRENCIES}][{SPACES}]*)?", f"(?:[{SPACES}]*[{UNITS}])?"
        bracketed = f"{before}[(]{before}{digits}{after}[)]{after}"
        return f"^(?:[-+]?{before}{digits}{after}|{before}[-+]{digits}|{bracketed})$"
    before, after = f"[{CURRENCIES}{SPACES}]*", f"[{UNITS}{SPACES}]*"
    signed = f"(?:[-+]{before})?{digits}|[(]{before}{digits}{after}[)]|{digits}{after}-"
    return f"^{before}(?:{signed}){after}$"
