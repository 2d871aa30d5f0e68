"""Names of the columns that Matchlake keeps beside a user's own. They are part of the store."""

import re
from functools import lru_cache

PREFIX = "_ml_"

# Source and record id in one text that sorts as the pair (source, record id) does.
RECORD = f"{PREFIX}record"
RECORD_SEPARATOR = "\x01"
DEFAULT_SOURCE = "default"

DIGEST = f"{PREFIX}digest"
# What tells one name from another where the names that hold a value are counted.
NAME_KEY = f"{PREFIX}name_key"
MATCH_KEY = f"{PREFIX}match_key"
FINAL_KEY = f"{PREFIX}final_key"
CHANGED_RUN = f"{PREFIX}changed_run"
# The record has pairs that a narrower scope left uncompared.
PENDING = f"{PREFIX}pending"
COMPONENT = f"{PREFIX}component"
PIVOT = f"{PREFIX}pivot"
CLUSTER_SIZE = f"{PREFIX}cluster_size"

# A version of a row stood from one run, and until another replaced or deleted it.
FROM_RUN, TO_RUN = f"{PREFIX}from_run", f"{PREFIX}to_run"
# An erased record had a part in this version of a golden record, which has lost its values.
ERASED = f"{PREFIX}erased"

# Where a policy maps its sources, these columns hold each row as it came.
OWN_PREFIX = f"{PREFIX}own_"

# Joins the values of a multi-valued field, and the parts of a window key.
VALUE_SEPARATOR = "\x1f"


def record_key(source: str, record_id: str) -> str:
    return f"{source}{RECORD_SEPARATOR}{record_id}"


def split_record_key(key: str) -> tuple[str, str]:
    source, _, record_id = key.partition(RECORD_SEPARATOR)
    return source, record_id


def born_in(key: str) -> str:
    """The column of the run that created a record's key."""
    return f"{key}_run"


def own_column(name: str) -> str:
    """In hex, so that `own_name` can give back any name exactly."""
    return f"{OWN_PREFIX}{name.encode().hex()}"


def own_name(column: str) -> str:
    return bytes.fromhex(column.removeprefix(OWN_PREFIX)).decode()


def raw_column(field: str) -> str:
    """The text that a field reads, before standardizing. Never stored."""
    return f"{PREFIX}raw_{_plain(field)}"


def value_column(field: str, part: str | None = None) -> str:
    """A field's standard value, or a part of it; null when blank or invalid."""
    return f"{PREFIX}value_{_plain(field)}" + (f"__{part}" if part else "")


def shared_column(field: str) -> str:
    """All of a record's standard values where one is left out as shared; otherwise null."""
    return f"{PREFIX}shared_{_plain(field)}"


def state_column(field: str) -> str:
    """Whether a field is valid, blank or invalid: see `fields.State`."""
    return f"{PREFIX}state_{_plain(field)}"


def window_column(position: int) -> str:
    """A record's window keys in one pass: a text, or a list where it has several."""
    return f"{PREFIX}window_{position}"


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    # Spark folds case and gives dots a meaning, so anything unusual is spelled in hex.
    return re.sub(r"[^a-z0-9_]|__", lambda found: f"_{found[0].encode().hex()}x", name)
