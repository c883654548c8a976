"""All that stops a table being read, in one message, with settings that can be pasted."""

import json
from dataclasses import dataclass, field
from typing import Any

from logitpath.columns.column import Column
from logitpath.errors import UserError, listed
from logitpath.params.settings import Prepare
from logitpath.params.syntax import spelt
from logitpath.terminal import command

MOST_GAP_WORDS = 10  # More different stray words than this are not ways to say "not known".


def cure(**settings: Any) -> str:
    """Keys of `prepare`, as lines for params.yaml and as options."""
    lines = [f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
    # DVC's own -S takes a mapping's new keys only inside quotes.
    typed = {k: spelt(spelt(v) if isinstance(v, dict) else v) for k, v in settings.items()}
    options = (command("-S", f"prepare.{key}={value}") for key, value in typed.items())
    return "\n".join(["set under `prepare:`", *lines, f"or add {' '.join(options)}"])


@dataclass
class Problems:
    settings: Prepare
    lines: list[str] = field(default_factory=list)
    gaps: dict[str, list[str]] = field(default_factory=dict)
    drops: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)

    def add_strays(self, column: Column, row: str, words: list[str], needed: bool) -> None:
        kind = "dates" if column.date_format else "numbers"
        shown = listed([word[:60] for word in words], MOST_GAP_WORDS)
        self.lines.append(f'{row}: Column "{column.name}" holds {shown} among its {kind}.')
        if not needed and len(words) > MOST_GAP_WORDS:
            self.drops.append(column.name)
        elif not needed:
            self.gaps[column.name] = words

    def add_choice(self, line: str, key: str, options: dict[str, str]) -> None:
        """`options` maps each value of the setting to what it means."""
        self.lines.append(line)
        cures = (f"If {meaning}, {cure(**{key: value})}" for value, meaning in options.items())
        self.choices += [text for text in cures if text not in self.choices]

    def stop_if_any(self) -> None:
        changes: dict[str, Any] = {}
        for name, words in self.gaps.items():
            columns = changes.setdefault("columns", dict(self.settings.columns))
            own = columns.get(name, {})
            columns[name] = own | {"missing": [*own.get("missing", ()), *words]}
        if self.drops:
            changes["drop"] = [*self.settings.drop, *self.drops]
        if changes:
            does = ["take such cells for gaps"] * bool(self.gaps)
            does += [f"leave out {listed(self.drops)}"] * bool(self.drops)
            self.choices.append(
                "Correct the cells, or list a column of codes in prepare.categorical. "
                f"Or, to {' and '.join(does)}, {cure(**changes)}"
            )
        if self.lines:
            raise UserError("\n".join([*self.lines, *self.choices]))
