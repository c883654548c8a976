"""SQLite has no regular expressions, so here the patterns of `forms` are trims and GLOBs."""

from collections.abc import Mapping
from string import digits

from logitpath.columns import forms
from logitpath.export.sql.dialect import Dialect, Run, Steps, case

D = "[0-9]"
# What a number may be now, but could not in format 1.
_SPACE, _UNIT = f"[{forms.SPACES}]", f"[{forms.UNITS}]"
_NEW_LAKHS = (f"{D * 3}L{D * 2}L*", f"*L{D * 2}m*", f"*L{D * 2}L{D * 3}[mL]*")
_NEW_SPACES = (f"{_SPACE}*", f"*{_SPACE}", f"*[-+(]{_SPACE}*", f"*{_SPACE})*")
_NEW_ENDS = (f"*{_UNIT}{_UNIT}*", f"{_UNIT}[-+]*{_UNIT}*", "*-", f"*-{_UNIT}")


class SQLite(Dialect):
    fence, greatest = "LIMIT -1 OFFSET 0", "max"

    def _invisible(self, text: str) -> str:
        return f"char({','.join(str(ord(each)) for each in text)})"

    def is_number(self, cell: str) -> str:
        return f"typeof({cell}) IN ('integer', 'real')"

    def stored_number(self, cell: str) -> str:
        return self.to_double(cell)

    def number_text(self, cell: str) -> str:
        whole = f"CAST({cell} AS INTEGER)"
        return self.text(case([(f"{cell} = {whole}", whole)], cell))

    def is_plain(self, cell: str) -> str:
        # CAST makes 0 of any word, but the comparison converts only text that is all number.
        return f"{cell} NOT GLOB '*[^0-9.eE+-]*' AND CAST({cell} AS REAL) = {cell}"

    def lower(self, steps: Steps, text: str) -> str:
        return f"lower({text})"

    def translate(self, steps: Steps, text: str, swaps: Mapping[str, str]) -> str:
        return self.replace_each(steps, text, swaps.items())

    def tidy(self, steps: Steps, text: str) -> str:
        spaces = [(blank, " ") for blank in forms.BLANKS if blank != " "]
        return self.replace_each(steps, text, [*spaces, (" ", " \t"), ("\t ", ""), ("\t", "")])

    def written_number(self, steps: Steps, text: str, decimal: str, literal: bool) -> str:
        def inside(part: str) -> str:
            before, after = forms.CURRENCIES + forms.SPACES, forms.UNITS + forms.SPACES
            return f"rtrim(ltrim({part}, {self.literal(before)}), {self.literal(after)})"

        signed, marks = steps.let(inside(text)), forms.group_marks(decimal)
        # How much of each end is the sign.
        first, last = (self._like(signed, "(*)", sign) for sign in ("[-+]*", "[^-+]*-"))
        bare = steps.let(
            inside(f"substr({signed}, 1 + {first}, length({signed}) - {first} - {last})")
        )
        rest = steps.let(f"ltrim({bare}, {self.literal(digits + marks)})")
        commas = dict.fromkeys(marks, "m")
        commas[marks[0]] = "L" if decimal == "." or literal else "m"  # L for lakhs
        whole = steps.let(self.translate(steps, _before(bare, rest), commas))
        m = "[mL]"
        faults = (
            f"*{D * 4}*",
            f"*{m}{m}*",
            f"*{m}{D}{m}*",
            f"*m{D * 2}{m}*",
            f"*{m}{D * 3}L{D * 2}{m}*",
            *(_NEW_LAKHS if literal else ()),
        )
        grouped = f"{whole} GLOB '[1-9]*{m}{D * 3}' AND NOT {self._like(whole, *faults)}"
        plain = f"replace(replace({whole}, 'm', ''), 'L', '') || replace({rest}, '{decimal}', '.')"
        plain = steps.let(case([(f"{whole} NOT GLOB '*{m}*' OR {grouped}", plain)]))
        value = f"iif({self._like(signed, '[-(]*', '*-')}, -1, 1) * CAST({plain} AS REAL)"
        sound = f"{plain} GLOB '[0-9.]*' AND {self.is_plain(plain)}"
        if literal:
            tight = steps.let(self.translate(steps, text, dict.fromkeys(forms.SPACES, "")))
            sound += f" AND NOT {self._like(text, *_NEW_SPACES)}"
            sound += f" AND NOT {self._like(tight, *_NEW_ENDS)}"
        return case([(sound, value)])

    def runs(self, steps: Steps, text: str, runs: list[Run]) -> list[str]:
        found, rest = self._taken(steps, text, runs)
        return [case([(f"{rest} = ''", each)]) for each in found]

    def iso_groups(self, steps: Steps, text: str) -> list[str]:
        mark, short = Run("-/", 1, 1), Run(digits, 1, 2)
        found, rest = self._taken(steps, text, [Run(digits, 4, 4), mark, short, mark, short])
        padded = f"iif({rest} GLOB '?{D}:*', '0', '') || substr({rest}, 2)"
        time = steps.let(case([(f"{rest} = ''", "'00:00'"), (f"{rest} GLOB '[ T]*'", padded)]))
        zone = steps.let(f"ltrim({time}, '{digits}:.')")
        clock = steps.let(_before(time, zone))
        offset = steps.let(f"substr({zone}, 1 + ({zone} GLOB ' *'))")
        minute, hours = f"{D * 2}:{D * 2}", f"[-+]{D * 2}"
        is_offset = self._like(offset, hours, hours + D * 2, f"{hours}:{D * 2}")
        tests = [
            f"{text} NOT GLOB '0*' AND substr({clock}, 10) NOT GLOB '*[:.]*'",
            self._like(clock, minute, f"{minute}:[0-5]{D}", f"{minute}:[0-5]{D}.{D}*"),
            f"({zone} IN ('', 'Z') OR {is_offset})",
        ]
        parts = [f"substr({clock}, {at})" for at in ("1, 2", "4, 2", "7")]
        parts += [f"substr(replace({offset}, ':', ''), {at})" for at in ("1, 1", "2, 2", "4, 2")]
        return [case([(" AND ".join(tests), found[0])]), found[2], found[4], *parts]

    def _taken(self, steps: Steps, text: str, runs: list[Run]) -> tuple[list[str], str]:
        """Each run in turn, and what is left; that is NULL if one was too short."""
        found = []
        for characters, fewest, most in runs:
            size = f"length({text}) - length(ltrim({text}, {self.literal(characters)}))"
            rest = case([(f"{size} >= {fewest}", f"substr({text}, 1 + min({size}, {most}))")])
            found.append(_before(text, text := steps.let(rest)))
        return found, text

    def _like(self, text: str, *patterns: str) -> str:
        return f"({' OR '.join(f'{text} GLOB {self.literal(each)}' for each in patterns)})"


def _before(text: str, rest: str) -> str:
    return f"substr({text}, 1, length({text}) - length({rest}))"
