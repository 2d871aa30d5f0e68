"""A store on a real S3 server, SeaweedFS on loopback. `make test-s3` installs it."""

import json
import os
import shutil
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from pyarrow import fs

import matching
from benchmarks.lookup_server import MATCHLAKE
from matching.engine.delta.tables import DeltaTables
from matching.lookup import following
from matching.store import local_copy, tidying
from tests.groupings.homes import Town, on_disk
from tests.processes import finish, free_port, is_listening, running, wait_until
from tests.store.nights import FIRST, SECOND, THIRD_CHANGES, traces
from tests.stores import CONTACTS, command, contacts, groups, people

KEY, SECRET, REGION = "test-key", "test-secret", "us-east-1"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """The server's files. Meanwhile the environment leads every client there, and nowhere else."""
    assert shutil.which("weed"), "SeaweedFS is not on the PATH. Use `make test-s3`."
    folder, port = tmp_path_factory.mktemp("s3"), free_port()
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    user = {
        "name": "test",
        "credentials": credentials,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    ports = [f"-s3.port={port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0"]
    for part in ("master", "volume", "filer"):
        ports += [f"-{part}.port={free_port()}", f"-{part}.port.grpc={free_port()}"]
    server = ["weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    server += [f"-dir={folder}", "-master.volumeSizeLimitMB=64", "-s3", "-s3.config=users.json"]
    endpoint = f"http://127.0.0.1:{port}"
    environment = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": REGION,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "MATCHLAKE_ENGINE": "embedded",
        "MATCHLAKE_CACHE": str(folder / "cache"),
    }
    with (
        running(*server, *ports, log=folder / "log") as process,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        wait_until(lambda: is_listening(process, port), process, folder / "log", 120)
        files = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region=REGION,
            endpoint_override=endpoint,
            allow_bucket_creation=True,
        )
        files.create_dir("stores")
        yield files


@pytest.fixture
def store(s3, spark):
    location = f"s3://stores/{uuid.uuid4().hex}"
    matching.run(contacts(), people(spark, FIRST), location)
    return location


def keys_of(store, run=None):
    keys = matching.open_store(store).table("match_keys", run)
    return dict(keys.select("record_id", "match_key").collect())


def downloaded(s3, store, folder):
    folder.mkdir()
    fs.copy_files(store.removeprefix("s3://"), str(folder), source_filesystem=s3)
    return folder


def test_nights_decisions_a_rollback_and_an_erase(s3, spark, store, tmp_path):
    opened, first = matching.open_store(store), keys_of(store)
    opened.unmerge("private-13", "a", why="why-i-asked")
    priced = people(spark, SECOND).selectExpr("*", "cast(1.5 AS decimal(9, 2)) AS `paid in`")
    matching.run(contacts(), priced, store)
    matching.run(contacts(), people(spark, THIRD_CHANGES), store, changes=True)
    assert groups(keys_of(store)) == "a b | c d | e f"
    assert opened.table("golden_records").collect()[0]["paid in"] == Decimal("1.5")
    assert not matching.run(None, None, store).published
    assert traces(downloaded(s3, store, tmp_path / "before"))
    assert command("erase", store, "private-13") == 0
    assert traces(downloaded(s3, store, tmp_path / "after")) == []
    opened.rollback(1)
    del first["private-13"]
    assert keys_of(store) == keys_of(store, 1) == first
    assert command("vacuum", store) == command("verify", store) == 0


def test_households(s3, spark, tmp_path):
    town = Town(spark, f"s3://stores/{uuid.uuid4().hex}")
    town.night("a ann 1elm - 1; b bob 1elm - 1; c cy 2private - 1")
    town.night("c cy 1elm - 2")
    assert (town.households(1), town.households()) == ("a b | c", "a b c")
    found = matching.open_lookup(town.location, spark).record("default", "c")
    assert found.groupings == {"household_key": town.homes()["a"]}
    assert on_disk(downloaded(s3, town.location, tmp_path / "before"), "2private")
    town.store.erase("c")
    assert not on_disk(downloaded(s3, town.location, tmp_path / "after"), "2private")
    town.store.verify()


def test_a_night_vacuums_now_and_then(s3, spark, store, monkeypatch):
    def files():
        return s3.get_file_info(fs.FileSelector(store.removeprefix("s3://") + "/records"))

    monkeypatch.setattr(tidying, "_RUNS_BETWEEN_VACUUMS", 2)
    monkeypatch.setattr(tidying, "KEPT_RUNS", 1)
    first = {one.path for one in files() if one.is_file}
    assert not matching.run(contacts(), people(spark, SECOND), store).warnings
    assert first and not first & {one.path for one in files()}
    matching.open_store(store).verify()


def test_a_place_that_is_no_store_is_refused(s3, spark, monkeypatch):
    with s3.open_output_stream("stores/theirs/notes.txt") as file:
        file.write(b"?")
    with pytest.raises(matching.MatchlakeError, match="not a Matchlake store"):
        matching.run(contacts(), people(spark, FIRST), "s3://stores/theirs")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(matching.MatchlakeError, match="cannot be reached"):
        matching.open_store("s3://stores/any").runs()


def test_of_writers_under_one_number_one_wins(spark, store):
    tables = DeltaTables(spark, store)
    with ThreadPoolExecutor(6) as pool:
        for number in range(1, 9):
            won = pool.map(lambda _, n=number: tables.append_once("t", spark.range(1), n), range(6))
            assert sum(won) == 1
    assert tables.read("t").count() == 8


DRIVER = """
import pathlib, sys, time, matching
from matching.store import locks
policy, night, store, start, has_lease = sys.argv[1:]
spark = matching.embedded_session()
if has_lease == "False":  # As if each took the other for dead.
    locks._Lease.take = locks._Lease.renew = locks._Lease.release = lambda _: None
pathlib.Path(night + ".ready").touch()
while len(list(pathlib.Path(start).glob("*.ready"))) < 2:
    time.sleep(0.001)
try:
    print(matching.run(policy, night, store, spark=spark, changes=True).run_id)
except matching.MatchlakeError:
    print(0)
"""


@pytest.mark.parametrize("has_lease", [True, True, False])
def test_two_drivers_never_both_publish_a_run(spark, store, tmp_path, has_lease):
    (policy := tmp_path / "policy.yaml").write_text(CONTACTS)

    def drive(name):
        (night := tmp_path / f"{name}.csv").write_text(f"id,name,phone,email\n{name},{name},1,\n")
        done = finish(sys.executable, "-c", DRIVER, policy, night, store, tmp_path, has_lease)
        return int(done.stdout)

    with ThreadPoolExecutor() as pool:
        runs = dict(zip("xy", pool.map(drive, "xy"), strict=True))
    published = {name for name, run in runs.items() if run}
    assert len({runs[name] for name in published}) == len(published) >= has_lease
    assert set(keys_of(store)) & {"x", "y"} == published
    matching.run(None, None, store)
    matching.open_store(store).verify()


def test_a_lookup_follows_the_store_and_stops_when_it_cannot(spark, store, monkeypatch, tmp_path):
    monkeypatch.setenv("MATCHLAKE_CACHE", str(tmp_path))
    monkeypatch.setattr(local_copy, "_SECONDS_BETWEEN_LOOKS", 0)
    lookup, opened = matching.open_lookup(store), matching.open_store(store)
    assert lookup.record("default", "private-13")
    opened.merge("a", "c")
    matching.run(contacts(), people(spark, THIRD_CHANGES), store, changes=True)
    assert lookup.find({"phone": "3"}).matches[0].match_key == keys_of(store)["a"]
    opened.erase("private-13")
    assert traces(tmp_path) == []
    assert lookup.record("default", "private-13") is None

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert lookup.record("default", "a")
    monkeypatch.setattr(following, "_MAX_SECONDS_BLIND", 0)
    with pytest.raises(matching.StoreBusyError, match="may have been erased"):
        lookup.record("default", "a")


def test_serve_follows_the_store(spark, store, tmp_path):
    port, log = free_port(), tmp_path / "log"

    def knows(record):
        address = f"http://127.0.0.1:{port}/v1/records/default/{record}"
        with (
            suppress(OSError),
            build_opener(ProxyHandler({})).open(
                Request(address, headers={"Authorization": "Bearer " + "t" * 32})
            ),
        ):
            return True
        return False

    with running(
        *MATCHLAKE, "serve", store, "--port", port, log=log, MATCHLAKE_TOKEN="t" * 32
    ) as server:
        wait_until(lambda: knows("a"), server, log, 120)
        assert not knows("f")
        matching.run(contacts(), people(spark, THIRD_CHANGES), store, changes=True)
        wait_until(lambda: knows("f"), server, log, 120)
