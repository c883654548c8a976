"""Names that MLflow accepts."""

import hashlib
import os
import posixpath
import re
from typing import Any

LONGEST_KEY = 250
LONGEST_VALUE = 6000


def clean_key(name: str) -> str:
    """The `=` of `colour=red` becomes a colon. Any other change adds a hash of the original name,
    so that no two collide."""
    plain = name.replace("=", ":")
    cleaned = re.sub(r"[^\w./ :-]", "_", plain)
    if posixpath.normpath(cleaned) != cleaned or cleaned.startswith((".", "/")):
        cleaned = re.sub(r"[./]", "_", cleaned)
    if os.name == "nt":  # There MLflow refuses colons too.
        cleaned = cleaned.replace(":", "_")
    if cleaned == plain and ":" not in name and len(name) <= LONGEST_KEY:
        return plain
    return f"{cleaned[: LONGEST_KEY - 7]}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def readable_key(key: str) -> str:
    return key.replace(":", "=")


def param_text(value: Any) -> str:
    """As it would be typed after `-S`."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{param_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(param_text, value)) + "]"
    return "null" if value is None else str(value)
