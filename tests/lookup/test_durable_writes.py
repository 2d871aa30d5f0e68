"""No acknowledged write is lost. MATCHLAKE_TEST_EFFORT=5 kills the server twenty times."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import count
from json import loads

import psutil
import pytest

import matching
from benchmarks.lookup_server import ask, serving
from tests.lookup.test_server import EFFORT
from tests.stores import keys_in

pytestmark = pytest.mark.long

FILL_THE_DISK = """
import json, os, shutil, sys
import matching

source, disk, target = sys.argv[1:]
lookup = matching.open_lookup(shutil.copytree(source, f"{disk}/store"))
given = {"first": lookup.put("web", "first", {"phone": "555"}).match_key}
room = shutil.disk_usage(disk).free
with open(f"{disk}/ballast", "wb") as ballast:
    ballast.write(bytes(room - 300_000))
refused = []
for number in range(60):
    try:
        given[f"n{number}"] = lookup.put("web", f"n{number}", {"phone": f"9{number}"}).match_key
    except matching.MatchlakeError as error:
        refused.append(str(error))
seen = {name: lookup.record("web", name).match_key for name in given}
shutil.copytree(f"{disk}/store", target)
os.remove(f"{disk}/ballast")
print(json.dumps([given, seen, refused, lookup.put("web", "last", {"phone": "555"}).match_key]))
"""


def test_kills_under_load_lose_no_acknowledged_write(store, cache):
    numbers, given, deleted, draw = count(), {}, set(), random.Random(0)

    def load():
        with server.connect() as connection, suppress(OSError, HTTPException):
            for number in numbers:
                path, values = f"/v1/records/web/n{number}", {"phone": f"9{number // 2}"}
                key = loads(ask(connection, path, values, "PUT"))["match_key"]
                if number % 7:
                    given[f"n{number}"] = key
                else:
                    ask(connection, path, write="DELETE")
                    deleted.add(f"n{number}")

    for _ in range(4 * EFFORT):
        with serving(store, cache, workers=2, writes=True) as server, ThreadPoolExecutor(8) as pool:
            before, parent = len(given), psutil.Process(server.process.pid)
            clients, processes = [pool.submit(load) for _ in range(8)], parent.children()
            while len(given) < before + 20 and not all(one.done() for one in clients):
                time.sleep(0.01)
            time.sleep(draw.random() / 4)
            for process in (parent, *processes):
                process.kill()
        assert len(given) >= before + 20
    lookup = matching.open_lookup(store)
    assert {name: lookup.record("web", name).match_key for name in given} == given
    matching.run(None, None, store)
    keys = keys_in(store)
    assert given.items() <= keys.items() and deleted and not deleted & set(keys)


def test_a_full_disk_refuses_writes_and_loses_none(store, tmp_path):
    disk, copy = tmp_path / "disk", tmp_path / "copy"
    disk.mkdir()
    mount = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size=16m tmpfs {disk} && "$@"', "-"]
    try:
        subprocess.run([*mount, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("It needs a small disk of its own, which this user may not mount.")
    command = [*mount, "env", f"MATCHLAKE_CACHE={disk}/cache", sys.executable, "-c", FILL_THE_DISK]
    ended = subprocess.run([*command, store, disk, copy], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    given, seen, refused, last = loads(ended.stdout)
    assert seen == given and len(given) > 1 and last == given["first"]
    assert refused and all("a disk with room" in one for one in refused)
    matching.run(None, None, copy)
    assert {name: key for name, key in keys_in(copy).items() if len(name) > 1} == given
