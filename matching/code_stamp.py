"""The stamp of the code behind a store's results, by which a run notices an upgrade.

A stamp is a digest of the code itself, without its comments, of the word lists, and of the versions
of the libraries that supply words or measures. A file counts for the first step unless it is listed
here, so a new one cannot be missed. A needless run is much the cheaper mistake.
"""

import json
import re
from collections.abc import Iterator, Mapping, Set
from functools import cache
from hashlib import sha256
from importlib import metadata, resources
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.abc import Traversable

PREPARING, SCORING, CLUSTERING = "preparing_code", "scoring_code", "clustering_code"
STALE = "stale"

# Each stamp covers its own files and libraries, and those of the steps before it.
LATER_STEPS = {
    SCORING: ("scoring", "windows", "pipeline/link.py", "pipeline/pairs"),
    CLUSTERING: (
        *("clusters", "keys", "golden", "pipeline/components", "pipeline/golden_records"),
        *("pipeline/resolve.py", "pipeline/identify.py", "pipeline/match_keys.py"),
        *("pipeline/survive.py", "pipeline/former_keys.py"),
    ),
}
# The layers above the pipeline, and what only stores or measures a result.
WITHOUT_EFFECT = (
    *("cli", "web", "api", "demo", "report", "lookup", "learning", "labels", "evaluation"),
    *("profiling", "operations", "outputs", "store", "checks", "engine/delta", "policy/importers"),
    *("pipeline/check.py", "pipeline/publish.py", "pipeline/measures"),
)
LIBRARIES = {
    PREPARING: (
        *("anyascii", "doublemetaphone", "jellyfish", "nicknames", "phonenumbers", "pycountry"),
        "python-dateutil",
    ),
    SCORING: ("rapidfuzz",),
    CLUSTERING: (),
}

# Python's tokenizer would add half a second to every command. A test holds this to its parser.
_DOCSTRING_STRING_OR_COMMENT = re.compile(
    r'(?:\A|(?<=:)\n +)"""(?s:.*?)"""'
    r"""|("{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
    r"|#.*"
)


@cache
def code_stamps() -> Mapping[str, str]:
    files, digest, stamps = list(files_in(resources.files("matching"))), sha256(), {}
    for step, libraries in LIBRARIES.items():
        digest.update(json.dumps([_version(name) for name in libraries]).encode())
        for path, file in (one for one in files if step_of(one[0]) == step):
            text = file.read_text(encoding="utf-8")
            digest.update((without_comments(text) if path.endswith(".py") else text).encode())
        stamps[step] = digest.hexdigest()[:16]
    return stamps


def files_in(folder: "Traversable", prefix: str = "") -> Iterator[tuple[str, "Traversable"]]:
    """The files that can affect a result, each with its path in the package."""
    for entry in sorted(folder.iterdir(), key=lambda one: one.name):
        path = prefix + entry.name
        if not (path in WITHOUT_EFFECT or entry.name == "__pycache__" or entry.name[0] == "."):
            yield from files_in(entry, f"{path}/") if entry.is_dir() else [(path, entry)]


def step_of(path: str) -> str:
    for step, places in LATER_STEPS.items():
        if any(f"{path}/".startswith(f"{place}/") for place in places):
            return step
    return PREPARING


def without_comments(source: str) -> str:
    """Also without docstrings and blank lines."""
    code = _DOCSTRING_STRING_OR_COMMENT.sub(lambda found: found[1] or "", source)
    return "\n".join(filter(None, map(str.rstrip, code.split("\n"))))


def stale_stamps() -> dict[str, str]:
    """Stamps that make the next run do every step again, though the code is the same."""
    return dict.fromkeys(LIBRARIES, STALE)


def outdated_steps(stored: Mapping[str, str]) -> set[str]:
    """The steps that other code did. A store from before there were stamps has them all so."""
    return {step for step, stamp in code_stamps().items() if stored.get(step) != stamp}


def upgrade_notices(redone: Set[str], left: Set[str]) -> list[str]:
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


def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
