"""Names that MLflow accepts."""

import hashlib
import posixpath
import re
from typing import Any

LONGEST_KEY = 250
LONGEST_VALUE = 6000


def clean_key(name: str) -> str:
    """A name that had to change ends in a hash of the original, so that no two collide."""
    cleaned = re.sub(r"[^\w./ -]", "_", name)
    if posixpath.normpath(cleaned) != cleaned or cleaned.startswith((".", "/")):
        cleaned = re.sub(r"[./]", "_", cleaned)
    if cleaned == name and len(name) <= LONGEST_KEY:
        return name
    return f"{cleaned[: LONGEST_KEY - 7]}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def param_text(value: Any) -> str:
    """As it would be typed after `-S`."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{param_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(param_text, value)) + "]"
    return "null" if value is None else str(value)
