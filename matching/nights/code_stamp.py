"""The stamp of the code behind a store's results, by which a run notices an upgrade.

A stamp is a digest of the files themselves, word lists included, and of the versions of the
libraries that supply words or measures. So no change can leave it behind. One that alters no
result costs a store one needless run, which is much the cheaper mistake.
"""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from hashlib import sha256
from importlib import metadata, resources
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.abc import Traversable

PREPARING, SCORING, CLUSTERING = "preparing_code", "scoring_code", "clustering_code"

# In the order of the pipeline. Each stamp covers its own files and libraries, and all before it.
FILES = {
    PREPARING: ("fields", "windows/keys.py", "columns.py", "engines/sql.py", "sources/mapping.py"),
    SCORING: ("scoring", "windows", "policy/plan.py", "policy/comparisons.py"),
    CLUSTERING: ("clusters", "golden"),
}
LIBRARIES = {
    PREPARING: (
        *("anyascii", "doublemetaphone", "jellyfish", "nicknames", "phonenumbers", "pycountry"),
        "python-dateutil",
    ),
    SCORING: ("rapidfuzz",),
    CLUSTERING: (),
}


@cache
def code_stamps() -> Mapping[str, str]:
    package, digest, stamps = resources.files("matching"), sha256(), {}
    for step, paths in FILES.items():
        digest.update(json.dumps([_version(name) for name in LIBRARIES[step]]).encode())
        for file in (file for path in paths for file in _files_in(package.joinpath(path))):
            digest.update(file.name.encode() + file.read_bytes().replace(b"\r\n", b"\n"))
        stamps[step] = digest.hexdigest()[:16]
    return stamps


def outdated_steps(stored: Mapping[str, str]) -> set[str]:
    """The steps that other code did. A store from before there were stamps has them all so."""
    return {step for step, stamp in code_stamps().items() if stored.get(step) != stamp}


def upgrade_notices(redone: set[str], left: set[str]) -> list[str]:
    """What a run tells of the outdated steps that it did again, and of those that it left."""
    words = {PREPARING: "prepared", SCORING: "scored", CLUSTERING: "clustered"}
    done = [word for step, word in words.items() if step in redone]
    if not done:
        return []
    listed = " and ".join(filter(None, [", ".join(done[:-1]), done[-1]]))
    notice = (
        "Matchlake or one of its libraries has changed since the last run, so the stored records "
        f"were {listed} again. Clusters keep their keys."
    )
    if SCORING in left:
        notice += " The stored links stay as they are until a run with --scope full."
    return [notice]


def explanation_notices(stored: Mapping[str, str]) -> tuple[str, ...]:
    """What an explanation tells of a run that other code made."""
    notice = (
        "This run was made by another version of Matchlake or of its libraries. The standard "
        "values, links and clusters are that run's, but the points are worked out by today's "
        "code, so they may disagree. `matchlake run --store STORE` brings the store up to date."
    )
    return (notice,) if outdated_steps(stored) else ()


def _files_in(place: "Traversable") -> Iterator["Traversable"]:
    if place.is_dir():
        for entry in sorted(place.iterdir(), key=lambda one: one.name):
            if entry.name != "__pycache__" and not entry.name.startswith("."):
                yield from _files_in(entry)
    else:
        yield place


def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
