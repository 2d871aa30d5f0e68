"""For tests that run whole programs: their output, their ports, and the tables they wrote."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

ROOT = Path(__file__).resolve().parents[1]


def finish(*command, cwd=None, status=0, **environment):
    """Runs a program to its end, and checks its exit status."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=_environment(environment),
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-6000:]
    return done


@contextmanager
def running(*command, log, cwd=None, **environment):
    """A program in the background, which ends with its children when the block does."""
    with open(log, "w") as output:
        process = psutil.Popen(
            [str(word) for word in command],
            cwd=cwd or log.parent,
            env=_environment(environment),
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            kill_with_children(process)


def kill_with_children(process):
    family = [process, *process.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    psutil.wait_procs(family, timeout=3)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, process, log, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, log.read_text()[-6000:]
        assert time.monotonic() < deadline, log.read_text()[-6000:]
        time.sleep(0.2)


def is_listening(process, port):
    return any(c.status == "LISTEN" and c.laddr.port == port for c in process.net_connections())


def delta_rows(table):
    """What a plain Delta client reads, with no Spark and no Matchlake."""
    query = QueryBuilder().register("t", DeltaTable(table)).execute("select * from t")
    return sorted(pa.table(query.read_all()).to_pylist(), key=repr)


def _environment(changes):
    merged = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", **changes}
    return {name: str(value) for name, value in merged.items() if value is not None}
