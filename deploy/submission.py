"""The settings that spark-submit is given: JARs, Python, and what a remote driver needs."""

import argparse
import os
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from bundles import library_archive, packages_archive, passwords_archive, policy_archive

from matching.engine.jars import jar_paths, spark_home
from matching.errors import MatchlakeError
from matching.sources.passwords import FILE_SUFFIX, find_password

ROOT = Path(__file__).resolve().parents[1]

# These are settings by another name. They are read here since they decide what is shipped.
FLAG_SETTINGS = {
    "--master": "spark.master",
    "--deploy-mode": "spark.submit.deployMode",
    "--jars": "spark.jars",
    "--packages": "spark.jars.packages",
    "--archives": "spark.archives",
    "--driver-java-options": "spark.driver.extraJavaOptions",
}
_SHIPPED_PATH = "matchlake-library:matchlake-packages"
# These overrule the cluster's defaults. After a failed custom action, a second attempt would
# find nothing to do and succeed; and a launcher that does not wait succeeds at once.
_FAILURES_STAY_FAILURES = {
    "spark.yarn.maxAppAttempts": "1",
    "spark.yarn.submit.waitAppCompletion": "true",
    "spark.kubernetes.submission.waitAppCompletion": "true",
}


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
        self.settings |= _FAILURES_STAY_FAILURES | dict(arguments.conf)
        self.settings |= {
            key: options[flag] for flag, key in FLAG_SETTINGS.items() if options[flag]
        }

    def get(self, key: str) -> str:
        return self.settings.get(key, self.cluster.get(key, ""))

    @property
    def master(self) -> str:
        return self.get("spark.master") or os.environ.get("MASTER", "local")

    @property
    def driver_is_remote(self) -> bool:
        return (self.get("spark.submit.deployMode") or os.environ.get("DEPLOY_MODE")) == "cluster"

    @property
    def is_kubernetes(self) -> bool:
        return self.master.startswith("k8s:")

    def default(self, key: str, value: str) -> None:
        self.settings[key] = self.get(key) or value

    def extend(self, key: str, values: Iterable[object], separator: str = ",") -> None:
        items = [*self.get(key).split(separator), *map(str, values)]
        self.settings[key] = separator.join(dict.fromkeys(filter(None, items)))

    def add_jars(self) -> None:
        """A cluster that has its own Delta, GraphFrames or PostgreSQL driver keeps it."""
        present = " ".join(jar.name for jar in (self.home / "jars").iterdir())
        present += self.get("spark.jars") + self.get("spark.jars.packages")
        version = re.search(r"spark-core_[\d.]+-(\d+\.\d+\.\d+)", present)
        if not version:
            raise MatchlakeError(f"{self.home} holds no Spark. Set SPARK_HOME to Spark's folder.")
        extensions = self.cluster.get("spark.sql.extensions", "")
        has_delta = "delta-spark" in present or "Delta" in extensions
        for jar in jar_paths(version[1], with_delta=not has_delta):
            library = jar.name.partition("-")[0]
            if library in ("postgresql", "graphframes") and library in present:
                continue
            if library == "graphframes":
                _require_wheel_of(jar)
            self.extend("spark.jars", [jar])
        self.extend("spark.sql.extensions", [self.ours["spark.sql.extensions"]])

    def add_python(self, scratch: Path) -> None:
        if self.master.startswith("local"):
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

    def set_up_local_driver(self) -> None:
        self.settings["spark.pyspark.driver.python"] = sys.executable
        options = self.get("spark.driver.extraJavaOptions")
        if "log4j" not in options and not (self.conf_folder / "log4j2.properties").exists():
            log = log_option("log4j2.properties")
            self.settings["spark.driver.extraJavaOptions"] = f"{options} {log}".strip()

    def set_up_remote_driver(self) -> None:
        if self.is_kubernetes and not self.get("spark.kubernetes.file.upload.path"):
            raise MatchlakeError(
                "A driver on Kubernetes fetches Matchlake from a folder that the pods can read. "
                "Name one with --conf spark.kubernetes.file.upload.path=URI."
            )
        for prefix in ("spark.yarn.appMasterEnv", "spark.kubernetes.driverEnv"):
            self.extend(f"{prefix}.PYTHONPATH", _SHIPPED_PATH.split(":"), ":")

    def ship_policy(self, policy: Path, scratch: Path) -> str:
        """Returns the policy's path as a remote driver will see it."""
        self.extend("spark.archives", [f"{policy_archive(policy, scratch)}#matchlake-policy"])
        return f"matchlake-policy/{policy.name}"

    def ship_passwords(self, variables: Iterable[str], scratch: Path) -> None:
        """As files, since a setting would show in process lists and in the container's log."""
        passwords = {
            name: password
            for name in variables
            if not self._driver_has(name) and (password := find_password(name)) is not None
        }
        if passwords and self.is_kubernetes:
            raise MatchlakeError(
                "A password cannot be sent safely to a driver on Kubernetes. Put it in a secret, "
                f"and add --conf spark.kubernetes.driver.secretKeyRef.{min(passwords)}=SECRET:KEY."
            )
        if passwords:
            archive = passwords_archive(passwords, scratch)
            self.extend("spark.archives", [f"{archive}#matchlake-passwords"])
        for name in passwords:
            setting = f"spark.yarn.appMasterEnv.{name}{FILE_SUFFIX}"
            self.settings[setting] = f"matchlake-passwords/{name}"

    def _driver_has(self, variable: str) -> bool:
        prefixes = ("yarn.appMasterEnv", "kubernetes.driverEnv", "kubernetes.driver.secretKeyRef")
        names = (variable, variable + FILE_SUFFIX)
        return any(self.get(f"spark.{prefix}.{name}") for prefix in prefixes for name in names)


def log_option(name: str) -> str:
    return f"-Dlog4j2.configurationFile={(ROOT / 'conf' / name).as_uri()}"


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
