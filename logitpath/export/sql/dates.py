"""`values.parse_date` in SQL. Engines' own date functions guess, raise, or roll 31 April over."""

import calendar
import re
from string import ascii_letters, digits

from logitpath.errors import UserError
from logitpath.export.sql.dialect import Run, Steps, case

SECONDS_PER_DAY = 86_400
_WORDS = {
    "b": calendar.month_abbr[1:],
    "B": calendar.month_name[1:],
    "a": calendar.day_abbr[:],
    "A": calendar.day_name[:],
    "p": ["am", "pm"],
}
_RUNS = {"Y": Run(digits, 4, 4), "y": Run(digits, 2, 2), "f": Run(digits, 1, 6)}
_RUNS |= dict.fromkeys("mdHIMS", Run(digits, 1, 2)) | dict.fromkeys(
    _WORDS, Run(ascii_letters, 2, 9)
)
_BOUNDS = {"Y": (1, 9999), "m": (1, 12), "d": (1, 31), "H": (0, 23), "I": (1, 12)}


def iso_seconds(steps: Steps, text: str) -> str:
    *moment, sign, hours, minutes = steps.dialect.iso_groups(steps, text)
    day = [*map(steps.dialect.to_double, moment[:3])]
    *time, hours, minutes = (
        f"coalesce({steps.dialect.to_double(each)}, 0)" for each in (*moment[3:], hours, minutes)
    )
    east = case([(f"{sign} = '-'", "-1")], "1")
    seconds = _seconds(steps, dict(zip("YmdHMS", day + time, strict=True)))
    return f"{seconds} - {east} * (3600 * {hours} + 60 * {minutes})"


def formatted_seconds(steps: Steps, text: str, date_format: str) -> str:
    dialect, parts = steps.dialect, re.findall("%(.)|(.)", date_format, re.DOTALL)
    if any(field and field not in _RUNS for field, _ in parts):
        raise UserError(
            f'SQL has no way to read dates written "{date_format}". Load them into a column of '
            "dates or of ISO text, and export with --typed."
        )
    runs = [
        _RUNS[field] if field else Run(mark, 1, 9 if mark == " " else 1) for field, mark in parts
    ]
    for at in range(len(runs) - 1):
        if runs[at].characters == runs[at + 1].characters == digits:  # as in 20240131
            runs[at : at + 2] = (run._replace(fewest=run.most) for run in runs[at : at + 2])
    fields = {}
    for (field, _), found in zip(parts, dialect.runs(steps, text, runs), strict=True):
        if field in _WORDS:
            words = [(f"'{word.lower()}'", str(at)) for at, word in enumerate(_WORDS[field], 1)]
            fields[field.lower().replace("b", "m")] = dialect.lookup(f"lower({found})", words)
        elif field:
            fields[field] = dialect.to_double(f"'0.' || {found}" if field == "f" else found)
    if year := fields.pop("y", None):
        fields["Y"] = f"({year} + {case([(f'{year} < 69', '2000')], '1900')})"
    return _seconds(steps, fields)


def _seconds(steps: Steps, fields: dict[str, str]) -> str:
    """NULL unless there is such a moment."""
    tests = []
    for field, value in fields.items():
        low, high = _BOUNDS.get(field, (0, 59))
        tests.append(f"floor({value}) BETWEEN {low} AND {high}")
    found = {"Y": "1900", "m": "1", "d": "1"} | dict.fromkeys("HMSfp", "0") | fields
    if hour := fields.get("I"):
        afternoon = case([(f"{found['p']} = 2", "12")], "0")
        found["H"] = f"({case([(f'{hour} < 12', hour)], '0')} + {afternoon})"
    # Counted from March of the year 0, so that a leap day ends its year.
    months = steps.let(case([(" AND ".join(tests), f"12 * {found['Y']} + {found['m']} - 3e0")]))
    day = f"{_first_day(months)} + {found['d']} - 1"
    time = f"3600 * {found['H']} + 60 * {found['M']} + {found['S']} + {found['f']}"
    return case(
        [(f"{day} < {_first_day(f'({months} + 1)')}", f"{SECONDS_PER_DAY} * ({day}) + {time}")]
    )


def _first_day(months: str) -> str:
    years = f"floor({months} / 12)"
    leaps = f"floor({months} / 48) - floor({months} / 1200) + floor({months} / 4800)"
    return f"365 * {years} + {leaps} + floor((153 * ({months} - 12 * {years}) + 2) / 5) - 719468"
