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
from pathlib import Path

from outcome import kubernetes_status, yarn_status
from submission import FLAG_SETTINGS, ROOT, Submission, log_option

from matching.engine.session import TEMPORARY_WAREHOUSE
from matching.errors import MatchlakeError
from matching.sources.passwords import PASSWORD_VARIABLE

_PASSED_ON = """--name --exclude-packages --repositories --py-files --files
    --driver-memory --driver-cores --driver-library-path --driver-class-path --executor-memory
    --executor-cores --num-executors --total-executor-cores --queue --principal --keytab
    --proxy-user --properties-file"""


def submit(argv: list[str], scratch: Path) -> int:
    arguments, job_arguments = _parser().parse_known_args(argv)
    submission = Submission(arguments)
    if submission.driver_is_remote:
        submission.set_up_remote_driver()
        submission.ship_passwords(_password_variables(job_arguments), scratch)
        policy = next((word for word in job_arguments if word.endswith((".yaml", ".yml"))), None)
        if policy:
            shipped = submission.ship_policy(Path(policy), scratch)
            job_arguments[job_arguments.index(policy)] = shipped
    else:
        submission.set_up_local_driver()
    submission.add_jars()
    submission.add_python(scratch)
    given = {flag: vars(arguments)[flag] for flag in _PASSED_ON.split()}
    command = [
        str(submission.home / "bin" / "spark-submit"),
        *(word for flag, value in given.items() if value for word in (flag, value)),
        *(word for pair in submission.settings.items() for word in ("--conf", "=".join(pair))),
        str(ROOT / "jobs" / f"{arguments.job}.py"),
        *job_arguments,
    ]
    return _run_remotely(command, submission) if submission.driver_is_remote else _run(command)


def _run(command: list[str]) -> int:
    with subprocess.Popen(command) as spark:
        _pass_signals_to(spark)
        return spark.wait()


def _run_remotely(command: list[str], submission: Submission) -> int:
    """The exit status of the driver, where that of spark-submit would hide it."""
    options = f"{os.environ.get('SPARK_SUBMIT_OPTS', '')} {log_option('log4j2-submit.properties')}"
    environment = os.environ | {"SPARK_SUBMIT_OPTS": options.strip()}
    log = []
    with subprocess.Popen(
        command, env=environment, stderr=subprocess.PIPE, errors="replace"
    ) as spark:
        _pass_signals_to(spark)
        for line in spark.stderr or ():
            print(line, end="", file=sys.stderr, flush=True)
            log.append(line)
    if spark.returncode:
        return yarn_status(log) or spark.returncode
    waited = submission.get("spark.kubernetes.submission.waitAppCompletion").lower() == "true"
    if submission.is_kubernetes and waited:
        named = submission.get("spark.kubernetes.driver.podTemplateContainerName")
        return kubernetes_status(log, named or "spark-kubernetes-driver")
    return 0


def _pass_signals_to(spark: subprocess.Popen) -> None:
    """A scheduler that stops this script means to stop the job."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: spark.send_signal(number))


def _password_variables(job_arguments: list[str]) -> list[str]:
    words = " ".join(job_arguments)
    named = re.findall(r"password_env=(\w+)", words)
    return [PASSWORD_VARIABLE, *named] if "jdbc:" in words else []


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        usage="spark-submit.sh POLICY --input FILE --store STORE [options]",
        description=__doc__,
        allow_abbrev=False,
    )
    parser.add_argument("--job", choices=["match", "nightly"], default="match")
    parser.add_argument("--conf", action="append", default=[], type=_pair, metavar="KEY=VALUE")
    for flag in [*FLAG_SETTINGS, *_PASSED_ON.split()]:
        parser.add_argument(flag, dest=flag, metavar="VALUE")
    return parser


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as KEY=VALUE")
    return key, value


def main() -> int:
    with tempfile.TemporaryDirectory(prefix=TEMPORARY_WAREHOUSE) as scratch:
        try:
            return submit(sys.argv[1:], Path(scratch))
        except MatchlakeError as error:
            print(error, file=sys.stderr)
            return error.exit_status


if __name__ == "__main__":
    sys.exit(main())
