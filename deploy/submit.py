"""Runs a Matchlake job through spark-submit, with the library, its packages and the JARs.

Options of spark-submit go to Spark, and all others to the job (see `matchlake run --help`).
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from bundles import library_archive, packages_archive, policy_archive

from matching.engines.jars import jar_paths, spark_home
from matching.engines.session import TEMPORARY_WAREHOUSE
from matching.errors import MatchlakeError

ROOT = Path(__file__).resolve().parents[1]

# These are settings by another name. They are read here since they decide what is shipped.
_SETTINGS = {
    "--master": "spark.master",
    "--deploy-mode": "spark.submit.deployMode",
    "--jars": "spark.jars",
    "--archives": "spark.archives",
    "--driver-java-options": "spark.driver.extraJavaOptions",
}
_PASSED_ON = """--name --packages --exclude-packages --repositories --py-files --files
    --driver-memory --driver-cores --driver-library-path --driver-class-path --executor-memory
    --executor-cores --num-executors --total-executor-cores --queue --principal --keytab
    --proxy-user --properties-file"""
_SHIPPED_PATH = "matchlake-library:matchlake-packages"


class Submission:
    """The settings to pass, on top of those that the cluster has already."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        options = vars(arguments)
        self.home = spark_home()
        self.conf_folder = Path(os.environ.get("SPARK_CONF_DIR") or self.home / "conf")
        defaults = options["--properties-file"] or self.conf_folder / "spark-defaults.conf"
        self.cluster = _properties(Path(defaults))
        self.ours = _properties(ROOT / "conf" / "spark-defaults.conf")
        self.settings = {key: value for key, value in self.ours.items() if key not in self.cluster}
        self.settings |= dict(arguments.conf)
        self.settings |= {key: options[flag] for flag, key in _SETTINGS.items() if options[flag]}

    def get(self, key: str) -> str:
        return self.settings.get(key, self.cluster.get(key, ""))

    def default(self, key: str, value: str) -> None:
        self.settings[key] = self.get(key) or value

    def extend(self, key: str, values: Iterable[object], separator: str = ",") -> None:
        items = [*self.get(key).split(separator), *map(str, values)]
        self.settings[key] = separator.join(dict.fromkeys(filter(None, items)))

    def add_jars(self) -> None:
        """A cluster that has its own Delta, GraphFrames or PostgreSQL driver keeps it."""
        present = " ".join(jar.name for jar in (self.home / "jars").iterdir())
        present += self.get("spark.jars") + self.get("spark.jars.packages")
        version = re.search(r"spark-core_[\d.]+-(\d+\.\d+)", present)
        if not version:
            raise MatchlakeError(f"{self.home} holds no Spark. Set SPARK_HOME to Spark's folder.")
        has_delta = "delta-spark" in present or "Delta" in self.cluster.get(
            "spark.sql.extensions", ""
        )
        for jar in jar_paths(version[1]):
            if jar.name.startswith("postgresql"):
                self.extend("spark.jars", [] if "postgresql" in present else [jar])
            elif not jar.name.startswith("graphframes"):
                self.extend("spark.jars", [] if has_delta else [jar])
            elif "graphframes" not in present:
                _require_wheel_of(jar)
                self.extend("spark.jars", [jar])
        self.extend("spark.sql.extensions", [self.ours["spark.sql.extensions"]])

    def add_python(self, scratch: Path) -> None:
        master = self.get("spark.master") or os.environ.get("MASTER", "local")
        if master.startswith("local"):
            self.default("spark.pyspark.python", sys.executable)
            self.default("spark.sql.shuffle.partitions", str(2 * (os.cpu_count() or 1)))
            self.default("spark.driver.host", "127.0.0.1")
            self.default("spark.ui.enabled", "false")
            if self.get("spark.sql.catalogImplementation") != "hive":
                # A catalog in memory ends with the job, so its folder can too.
                self.default("spark.sql.warehouse.dir", str(scratch / "warehouse"))
            return
        # The shipped packages hold compiled code, which fits only this version of Python.
        same_python = f"python{sys.version_info.major}.{sys.version_info.minor}"
        self.default("spark.pyspark.python", os.environ.get("PYSPARK_PYTHON", same_python))
        library, packages = library_archive(scratch), packages_archive()
        self.extend(
            "spark.archives", [f"{library}#matchlake-library", f"{packages}#matchlake-packages"]
        )
        self.extend("spark.executorEnv.PYTHONPATH", _SHIPPED_PATH.split(":"), ":")

    def place_driver(self, policy: Path, scratch: Path) -> str:
        """Returns the policy's path as the driver will see it."""
        if self.get("spark.submit.deployMode") == "cluster":
            self.extend("spark.archives", [f"{policy_archive(policy, scratch)}#matchlake-policy"])
            for prefix in ("spark.yarn.appMasterEnv", "spark.kubernetes.driverEnv"):
                self.extend(f"{prefix}.PYTHONPATH", _SHIPPED_PATH.split(":"), ":")
            return f"matchlake-policy/{policy.name}"
        self.settings["spark.pyspark.driver.python"] = sys.executable
        options = self.get("spark.driver.extraJavaOptions")
        if "log4j" not in options and not (self.conf_folder / "log4j2.properties").exists():
            log = f"-Dlog4j2.configurationFile={(ROOT / 'conf' / 'log4j2.properties').as_uri()}"
            self.settings["spark.driver.extraJavaOptions"] = f"{options} {log}".strip()
        return str(policy)


def command(argv: list[str], scratch: Path) -> list[str]:
    arguments, job_arguments = _parser().parse_known_args(argv)
    policy = next((word for word in job_arguments if word.endswith((".yaml", ".yml"))), None)
    submission = Submission(arguments)
    submission.add_jars()
    submission.add_python(scratch)
    if policy:
        job_arguments[job_arguments.index(policy)] = submission.place_driver(Path(policy), scratch)
    elif submission.get("spark.submit.deployMode") != "cluster":
        submission.place_driver(Path(), scratch)
    given = {flag: vars(arguments)[flag] for flag in _PASSED_ON.split()}
    return [
        str(submission.home / "bin" / "spark-submit"),
        *(word for flag, value in given.items() if value for word in (flag, value)),
        *(word for pair in submission.settings.items() for word in ("--conf", "=".join(pair))),
        str(ROOT / "jobs" / f"{arguments.job}.py"),
        *job_arguments,
    ]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        usage="spark-submit.sh POLICY --input FILE --store STORE [options]",
        description=__doc__,
        allow_abbrev=False,
    )
    parser.add_argument("--job", choices=["match", "nightly"], default="match")
    parser.add_argument("--conf", action="append", default=[], type=_pair, metavar="KEY=VALUE")
    for flag in [*_SETTINGS, *_PASSED_ON.split()]:
        parser.add_argument(flag, dest=flag, metavar="VALUE")
    return parser


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as KEY=VALUE")
    return key, value


def _properties(path: Path) -> dict[str, str]:
    text = path.read_text() if path.is_file() else ""
    return dict(re.findall(r"^[ \t]*(spark\.[^\s=:]+)[ \t=:]+(.*?)[ \t]*$", text, re.MULTILINE))


def _require_wheel_of(jar: Path) -> None:
    wanted = jar.stem.rpartition("-")[2]
    for wheel in metadata.distributions(name="graphframes-py"):
        if wheel.version != wanted:
            raise MatchlakeError(
                f"This Spark takes GraphFrames {wanted}, but graphframes-py {wheel.version} is "
                f"installed. Run: {sys.executable} -m pip install graphframes-py=={wanted}"
            )


def main() -> int:
    with tempfile.TemporaryDirectory(prefix=TEMPORARY_WAREHOUSE) as scratch:
        try:
            words = command(sys.argv[1:], Path(scratch))
        except MatchlakeError as error:
            print(error, file=sys.stderr)
            return error.exit_status
        with subprocess.Popen(words) as spark:
            # A scheduler that stops this script means to stop the job.
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, lambda number, _: spark.send_signal(number))
            return spark.wait()


if __name__ == "__main__":
    sys.exit(main())
