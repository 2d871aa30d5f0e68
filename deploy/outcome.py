"""How a driver on the cluster ended, which spark-submit tells only in its log.

On Kubernetes spark-submit exits 0 whatever became of the driver. On YARN it exits 1 for every
failure, so a scheduler would retry a refusal, or a failed action after which nothing is left to do.
"""

import re
import sys
from collections.abc import Iterable

_CONTAINER = re.compile(r"^\s*container name: (\S+)", re.IGNORECASE)
_EXIT_CODE = re.compile(r"^\s*exit code: (\d+)", re.IGNORECASE)
_PHASE = re.compile(r"\bphase: (\w+)")
_YARN_EXIT = re.compile(r"User application exited with (?:status )?(\d+)")


def yarn_status(log: Iterable[str]) -> int | None:
    """The driver's exit status, if it failed with one."""
    statuses = [int(found[1]) for line in log if (found := _YARN_EXIT.search(line))]
    return statuses[-1] if statuses else None


def kubernetes_status(log: Iterable[str], driver: str) -> int:
    """The exit status of the container named `driver`. An end that was not seen is a failure."""
    container, phase, status = None, None, None
    for line in log:
        if found := _CONTAINER.search(line):
            container = found[1]
        elif (found := _EXIT_CODE.search(line)) and container == driver:
            status = int(found[1])
        elif found := _PHASE.search(line):
            phase = found[1]
    if status is not None:
        return status
    if phase == "Succeeded":
        return 0
    print(
        f"The driver's pod was not seen to succeed (its last phase: {phase or 'unknown'}). "
        "Read its log, or ask `matchlake runs` whether it published.",
        file=sys.stderr,
    )
    return 1
