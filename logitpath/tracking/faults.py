"""What went wrong in MLflow: whether waiting will cure it and, if not, what will."""

import re

from logitpath.errors import UserError
from logitpath.tracking.location import Location

# MLflow wraps the errors of databases and servers in one class, so only their words are left.
FULL = "disk is full|disk I/O error|No space left|quota exceeded|File too large|not enough space"
DAMAGED = "not a database|image is malformed|no such table"
FORBIDDEN = (
    "PERMISSION_DENIED|UNAUTHENTICATED|code 40[13]|40[13] Client Error"
    "|Permission denied|readonly|Access ?Denied"
)
WEB_PAGE = re.compile(r" Response (text|body): '?<.*")  # such as a proxy answers with
PASSING = re.compile(
    f"{FULL}|{DAMAGED}|OperationalError|Connection ?(Error|refused|reset|aborted)|timeout|timed out"
    "|TEMPORARILY_UNAVAILABLE|too many (408|429|50[234])|Max retries exceeded(?!.*too many 500)",
    re.IGNORECASE,
)
CAUSES = {
    FULL: "the disk is full or failing. Free some space.",
    DAMAGED: "the store is damaged. Put back a copy of it, or rename it to start an empty one.",
    "out-of-date database schema": "another version of MLflow made the store. If that was a newer "
    'one, upgrade MLflow. If not, keep a copy of the store and run `mlflow db upgrade "{uri}"`.',
}
CURES = {
    "ModuleNotFound|No module named": "Install the client of the store that holds the artifacts.",
    FORBIDDEN: "Check who you are logged in as, and that they may write there.",
    "maximum length": "If that is the experiment's name, shorten track.experiment.",
}


def will_pass(error: Exception) -> bool:
    """Whether it is the store's trouble, which no other parcel would escape, not this parcel's."""
    words = _words(error)
    return not isinstance(error, UserError) and bool(PASSING.search(words))


def explain(error: Exception, location: Location) -> str:
    """Whole sentences, with no password in them."""
    if isinstance(error, UserError):
        return str(error)
    words = _words(error)
    for pattern, cause in CAUSES.items():
        if re.search(pattern, words):
            return cause.format(uri=location.without_secrets(location.uri))
    said = location.without_secrets(WEB_PAGE.sub("", " ".join(str(error).split())))
    said = said[:300].rstrip(".")
    cures = [cure for pattern, cure in CURES.items() if re.search(pattern, words)]
    return " ".join([f"{said}.", *cures[:1]])


def _words(error: Exception) -> str:
    return f"{type(error).__name__} {getattr(error, 'error_code', '')} {error}"
