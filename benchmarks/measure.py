"""The time and the peak memory of a whole process, with its JVM and its Python workers."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: dict[str, int]  # peak resident size of the driver, the JVM and the largest worker

    def __str__(self) -> str:
        peaks = ", ".join(f"{role} {size:,}" for role, size in self.megabytes.items())
        return f"{self.seconds:7.1f} s   peak MB: {peaks}"


def measure(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Measurement:
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=log,
            stderr=log,
            env={**os.environ, **(environment or {})},
        )
        watch = _Watch(process.pid)
        watch.start()
        status = process.wait()
        seconds = time.perf_counter() - began
        watch.finish()
        log.seek(0)
        if status:
            raise SystemExit(f"{command[1]} ended with status {status}:\n{log.read()[-4000:]}")
        return Measurement(seconds, watch.peaks)


class _Watch(threading.Thread):
    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.peaks: dict[str, int] = {}
        self._driver = psutil.Process(pid)
        self._children: list[psutil.Process] = []
        self._done = threading.Event()

    def run(self) -> None:
        while not self._done.wait(0.25):
            with suppress(psutil.Error):
                self._note("driver", self._driver)
                self._children = self._driver.children(recursive=True)
                for child in self._children:
                    if child.name().startswith(("java", "python")):
                        self._note("JVM" if child.name() == "java" else "worker", child)

    def finish(self) -> None:
        """A JVM outlives its driver by a moment, which the next measurement must not pay for."""
        self._done.set()
        self.join()
        psutil.wait_procs(self._children, timeout=3)

    def _note(self, role: str, process: psutil.Process) -> None:
        self.peaks[role] = max(self.peaks.get(role, 0), process.memory_info().rss // 2**20)
