"""The points of a grid: each one's params.yaml, and which of them are the same experiment."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from logitpath.errors import UserError
from logitpath.params.document import read_typed
from logitpath.params.load import load_params
from logitpath.params.quoting import check_quoting
from logitpath.params.settings import SECTIONS
from logitpath.project import overrides


@dataclass(frozen=True)
class Point:
    settings: list[str]  # as after -S
    params: bytes = b""
    identity: str = ""  # equal for equivalent points
    label: str = ""
    error: str = ""  # why its params are refused

    @classmethod
    def plan(cls, settings: Sequence[str], original: bytes, scratch: Path) -> "Point":
        path = scratch / "params.yaml"
        path.write_bytes(original)
        try:
            overrides.apply(path, settings)
            params = load_params(path)
            check_quoting(path)
        except UserError as error:
            return cls(list(settings), identity=repr(settings), error=str(error))
        content = read_typed(path)
        own_sections = {name: keys for name, keys in content.items() if name not in SECTIONS}
        effective = params.effective()
        identity = json.dumps([effective, own_sections, params.track.experiment], sort_keys=True)
        words = [params.train.penalty]
        for setting in settings:
            name, _, value = setting.partition("=")
            section, _, key = name.partition(".")
            in_effect = section in own_sections or f"{section}.{key.partition('.')[0]}" in effective
            if in_effect and name != "train.penalty":
                words.append(f"{key}_{value}")
        label = re.sub(r"[^\w.-]+|\.{2,}", "", "-".join(words), flags=re.ASCII)[:60]
        return cls(list(settings), path.read_bytes(), identity, label)

    def name(self, circumstances: str) -> str:
        """The same in every sweep over the same code and data, which lets a sweep resume."""
        digest = hashlib.sha256((self.identity + circumstances).encode()).hexdigest()
        return f"{self.label}-{digest[:5]}"

    def __str__(self) -> str:
        return " ".join(self.settings)
