"""Ctrl-C stops the work, and not the embedded engine."""

import subprocess
import sys

INTERRUPTED = """
import signal, time
import matching
signal.signal(signal.SIGINT, signal.default_int_handler)
spark = matching.embedded_session()
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    time.sleep(0.5)
    print(spark.range(3).count())
"""


def test_the_session_outlives_an_interrupt():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "3\n"), done.stderr
