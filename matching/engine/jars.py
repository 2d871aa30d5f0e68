"""The JARs of Delta, GraphFrames and PostgreSQL: fetched once, checked, and kept."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from xml.sax.saxutils import quoteattr

from filelock import FileLock
from platformdirs import user_cache_path

from matching.errors import MatchlakeError, NoSparkError

_PINS = Path(__file__).with_name("jars.txt")
_GROUPS_OF_DELTA = ("io.delta:", "io.unitycatalog:")
_TOO_OLD_FOR_DELTA = re.compile(r"3\.5\.[012]\b")

# With no root, Ivy goes to Maven Central. With no POMs, it fetches no dependencies.
_IVY_SETTINGS = """<ivysettings>
  <settings defaultResolver="maven"/>
  <timeout-constraints>
    <timeout-constraint name="patience" connectionTimeout="30000" readTimeout="30000"/>
  </timeout-constraints>
  <resolvers>
    <ibiblio name="maven" m2compatible="true" usepoms="false" useMavenMetadata="false"
             checksums="" timeoutConstraint="patience" {root}/>
  </resolvers>
</ivysettings>"""


def cache_folder() -> Path:
    return Path(os.environ.get("MATCHLAKE_CACHE") or user_cache_path("matchlake")).absolute()


def require_java() -> str:
    """The `java` that Spark would run."""
    home = os.environ.get("JAVA_HOME")
    if java := shutil.which("java", path=Path(home, "bin") if home else None):
        return java
    if home:
        raise NoSparkError(
            f"JAVA_HOME is {home}, which has no bin/java. Install Java 17 or 21 and point it "
            "there, or unset it."
        )
    raise NoSparkError(
        "Spark needs Java, and there is none on PATH. Install Java 17 or 21 (on Debian: "
        "apt install openjdk-17-jre-headless), or set JAVA_HOME."
    )


def spark_home() -> Path:
    if home := os.environ.get("SPARK_HOME"):
        folder = Path(home)
    else:
        pyspark = find_spec("pyspark")
        folder = Path(pyspark.origin).parent if pyspark and pyspark.origin else Path()
    if not (folder / "bin" / "spark-submit").is_file() or not (folder / "jars").is_dir():
        raise MatchlakeError("Cannot find spark-submit. Set SPARK_HOME to Spark's folder.")
    return folder


def jar_paths(spark_version: str, with_delta: bool = True) -> list[Path]:
    """Local files of every JAR that this Spark needs."""
    if with_delta and _TOO_OLD_FOR_DELTA.match(spark_version):
        raise MatchlakeError(
            "The Delta that Matchlake supplies needs Spark 3.5.3 or later, and this is Spark "
            f"{spark_version}. Upgrade Spark, or give it a Delta of its own: with spark-submit.sh, "
            "add --packages io.delta:delta-spark_2.12:3.2.0."
        )
    return [
        fetch_jar(coordinate, sha256)
        for coordinate, sha256 in _pins(spark_version)
        if with_delta or not coordinate.startswith(_GROUPS_OF_DELTA)
    ]


def fetch_jar(coordinate: str, sha256: str) -> Path:
    """One JAR, without its dependencies."""
    _, artifact, version = coordinate.split(":")
    folder = Path(os.environ.get("MATCHLAKE_JARS") or cache_folder() / "jars").absolute()
    path = folder / f"{artifact}-{version}.jar"
    if not path.is_file():
        try:
            _download_once(coordinate, path, sha256)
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


def _download_once(coordinate: str, path: Path, sha256: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        if path.is_file():
            return
        content = _read(coordinate, path.name)
        if hashlib.sha256(content).hexdigest() != sha256:
            raise MatchlakeError(
                f"The download of {path.name} does not match its checksum and was discarded. "
                "Try again, or set MATCHLAKE_MAVEN_REPOSITORY to another mirror."
            )
        partial = path.with_suffix(".part")
        partial.write_bytes(content)
        partial.replace(path)


def _read(coordinate: str, name: str) -> bytes:
    mirror = os.environ.get("MATCHLAKE_MAVEN_REPOSITORY", "")
    if "@" in mirror:
        raise MatchlakeError(
            "MATCHLAKE_MAVEN_REPOSITORY cannot hold a password. Fetch the JARs with your own "
            "tools, and set MATCHLAKE_JARS to their folder."
        )
    with tempfile.TemporaryDirectory() as scratch:
        printed = _run_ivy(coordinate, mirror, scratch)
        for jar in Path(scratch).rglob("*.jar"):
            return jar.read_bytes()
    raise MatchlakeError(
        f"Cannot fetch {name} from {mirror or 'Maven Central'}: {_reason(printed)}. "
        "Set MATCHLAKE_MAVEN_REPOSITORY to a mirror. With no network, run "
        "`python -m matching.jars` on a connected machine, copy the files that it lists, "
        "and set MATCHLAKE_JARS to their folder."
    )


def _run_ivy(coordinate: str, mirror: str, scratch: str) -> str:
    """Has Spark's own Ivy fetch into `scratch`, and returns what it printed."""
    settings = Path(scratch, "settings.xml")
    root = f"root={quoteattr(mirror)}" if mirror else ""
    settings.write_text(_IVY_SETTINGS.format(root=root), encoding="utf-8")
    java = require_java()
    class_path = os.pathsep.join(map(str, spark_home().glob("jars/ivy-*.jar")))
    ivy = [java, "-cp", class_path, "org.apache.ivy.Main"]
    options = ["-settings", str(settings), "-cache", scratch, "-dependency", *coordinate.split(":")]
    try:
        done = subprocess.run([*ivy, *options], capture_output=True, errors="replace", check=False)
    except OSError:
        raise MatchlakeError(
            f"Cannot run {java} to fetch Spark's JARs. Install Java 17 or 21, or set JAVA_HOME."
        ) from None
    return done.stderr + done.stdout


def _reason(printed: str) -> str:
    """Ivy says "not found" of an unreachable repository too, so its errors come first."""
    found = re.search(r":::: ERRORS\s+(.+)", printed) or re.search(r":: \S+#\S+: (.+)", printed)
    return found[1].strip() if found else printed.strip().partition("\n")[0]
