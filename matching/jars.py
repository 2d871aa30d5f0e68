"""The JARs of Delta, GraphFrames and PostgreSQL: fetched once, checked, and kept."""

import hashlib
import os
import sys
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from filelock import FileLock
from platformdirs import user_cache_path

from matching.errors import MatchlakeError

MAVEN_CENTRAL = ""
_PINS = Path(__file__).with_name("jars.txt")


def cache_folder() -> Path:
    return Path(os.environ.get("MATCHLAKE_CACHE") or user_cache_path("matchlake")).absolute()


def jar_paths(spark_version: str) -> list[Path]:
    """Local files of every JAR that this Spark needs."""
    return [fetch_jar(coordinate, sha256) for coordinate, sha256 in _pins(spark_version)]


def fetch_jar(coordinate: str, sha256: str) -> Path:
    """One JAR, without its dependencies."""
    group, artifact, version = coordinate.split(":")
    folder = Path(os.environ.get("MATCHLAKE_JARS") or cache_folder() / "jars").absolute()
    path = folder / f"{artifact}-{version}.jar"
    if not path.is_file():
        location = f"{group.replace('.', '/')}/{artifact}/{version}/{path.name}"
        try:
            _download_once(location, path, sha256)
        except OSError as error:
            raise MatchlakeError(
                f"Cannot keep {path.name} in {folder}: {error.strerror}. "
                "Set MATCHLAKE_JARS to a folder that holds it, or that you can write to."
            ) from None
    return path


def _pins(spark_version: str) -> list[tuple[str, str]]:
    release = ".".join(spark_version.split(".")[:2])
    rows = [line.split() for line in _PINS.read_text().splitlines() if not line.startswith("#")]
    pins = [(name, sha256) for releases, name, sha256 in rows if release in releases.split(",")]
    if not pins:
        raise MatchlakeError(
            f"Matchlake has no Delta JARs for Spark {spark_version}. Install pyspark 4.1, 4.0 or "
            "3.5, or pass in a session of your own that has Delta."
        )
    return pins


def _download_once(location: str, path: Path, sha256: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        if path.is_file():
            return
        content = _read(location, path)
        if hashlib.sha256(content).hexdigest() != sha256:
            raise MatchlakeError(
                f"The download of {path.name} does not match its checksum and was discarded. "
                "Try again, or set MATCHLAKE_MAVEN_REPOSITORY to another mirror."
            )
        partial = path.with_suffix(".part")
        partial.write_bytes(content)
        partial.replace(path)


def _read(location: str, path: Path) -> bytes:
    repository = os.environ.get("MATCHLAKE_MAVEN_REPOSITORY") or MAVEN_CENTRAL
    if "@" in repository:
        raise MatchlakeError(
            "MATCHLAKE_MAVEN_REPOSITORY cannot hold a password. Fetch the JARs with your own "
            "tools, and set MATCHLAKE_JARS to their folder."
        )
    try:
        with urlopen(f"{repository.rstrip('/')}/{location}", timeout=30) as response:
            return response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise MatchlakeError(
            f"Cannot fetch {path.name} from {repository}: {getattr(error, 'reason', error)}. "
            "Set MATCHLAKE_MAVEN_REPOSITORY to a mirror. With no network, run "
            "`python -m matching.jars` on a connected machine, copy the files that it lists, "
            "and set MATCHLAKE_JARS to their folder."
        ) from None


if __name__ == "__main__":
    import pyspark

    try:
        print(*jar_paths(pyspark.__version__), sep="\n")
    except MatchlakeError as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(refusal.exit_status)
