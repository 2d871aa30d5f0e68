"""`matchlake serve` as a process of its own, on loopback.

MATCHLAKE_TEST_EFFORT multiplies the seconds of load and the generated requests: 20 is a minute.
"""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

import matching
from benchmarks.lookup_server import MATCHLAKE, TOKEN, WRITE_TOKEN, ask, serving
from matching.demo.customers import generate_customers
from tests.stores import contacts, files_of, keys_in, people
from tests.test_manual import ROOT, blocks

EFFORT = int(os.environ.get("MATCHLAKE_TEST_EFFORT", "1"))
HEADERS = {"Authorization": f"Bearer {TOKEN}"}
PEOPLE = "a ann 111 ann@x; b anne 111 -; c/1 bob 222 bob@x"


class Client:
    def __init__(self, server, store):
        self.server, self.store = server, store
        self.address = f"http://127.0.0.1:{server.port}"
        self.session = requests.Session()
        self.session.trust_env = False  # No proxy.

    def get(self, path, headers=HEADERS):
        return self.session.get(self.address + path, headers=headers)

    def post(self, headers=HEADERS, **body):
        return self.session.post(self.address + "/v1/match", headers=headers, **body)

    def wait_for(self, **health):
        for _ in range(600):
            if health.items() <= self.get("/healthz", {}).json().items():
                return
            time.sleep(0.1)
        raise AssertionError(f"The server never said {health}.")


@pytest.fixture(scope="module")
def client(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    matching.run(contacts(), people(spark, PEOPLE), folder / "store")
    with serving(folder / "store", folder / "cache") as server:
        yield Client(server, folder / "store")


def test_the_routes(client):
    before, keys = files_of(client.store), keys_in(client.store)
    answer = client.post(json={"phone": "111"}).json()
    assert (answer["run"], answer["verdict"], answer["invalid"]) == (1, "match", [])
    assert (
        "invalid"
        in client.get("/openapi.json").json()["components"]["schemas"]["Answer"]["required"]
    )
    assert answer["matches"][0]["match_key"] == keys["a"]
    listed = client.post(json=[{"name": "bob"}, {"name": "zed"}]).json()
    assert [one["verdict"] for one in listed] == ["review", "none"]
    cluster = client.get(f"/v1/keys/{keys['a']}").json()
    assert [one["record_id"] for one in cluster["members"]] == ["a", "b"]
    assert client.get("/v1/records/default/c%2F1").json()["match_key"] == keys["c/1"]
    assert client.post(json={"phone": "111"}, params={"sorce": "web"}).status_code == 422
    assert client.get("/v1/keys/none").status_code == 404
    assert client.get("/v1/records/default/z").status_code == 404
    assert 'matchlake_verdicts_total{verdict="review"} 1.0' in client.get("/metrics").text
    found = client.session.post(f"{client.address}/v1/search", json={"phone": 222}, headers=HEADERS)
    assert [one["match_key"] for one in found.json()["matches"]] == [keys["c/1"]]
    path = f"{client.address}/v1/records/default/a"
    assert client.session.delete(path, headers=HEADERS).status_code == 403
    assert files_of(client.store) == before


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer é"}, {"Authorization": TOKEN}])
def test_every_route_but_health_needs_the_token(client, headers):
    for path in ("/v1/keys/k", "/v1/records/default/a", "/openapi.json", "/metrics"):
        assert client.get(path, headers).status_code == 401
    assert client.post(headers, json={"phone": "111"}).status_code == 401
    assert client.get("/healthz", headers).json() == {"run": 1, "status": "ok", "detail": None}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"\xff", 400),
        (b"[" * 100_000, 400),
        (b'{"shoe": 38}', 422),
        (b'{"name": "a", "name": "b"}', 422),
        (b" " * (4 * 2**20 + 1), 413),
    ],
    ids=range(6),
)
def test_a_bad_body_gets_a_clear_refusal(client, body, status):
    response = client.post(data=body)
    assert (response.status_code, set(response.json())) == (status, {"run", "error"})


def test_requests_generated_from_the_document_get_documented_answers(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]

    @settings(max_examples=50 * EFFORT, suppress_health_check=list(HealthCheck), database=None)
    @given(schema.as_strategy() | schema.as_strategy(schemathesis.GenerationMode.NEGATIVE))
    def check(case):
        case.call_and_validate(client.address, client.session, headers=HEADERS, checks=checks)

    check()


def test_with_the_store_gone_it_goes_on_and_says_so(client):
    away = client.store.rename(client.store.with_name("away"))
    try:
        client.wait_for(status="stale", run=1)
        assert client.post(json={"phone": "111"}).json()["verdict"] == "match"
    finally:
        away.rename(client.store)
    client.wait_for(status="ok")


@pytest.mark.long
def test_workers_that_cannot_start_give_one_plain_message(tmp_path):
    command = [*MATCHLAKE, "serve", tmp_path, "--port", "0", "--workers", "2"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    message = f"There is no finished run in the store {tmp_path}. Check its location.\n"
    assert (ended.returncode, ended.stdout, ended.stderr) == (2, "", message)


@pytest.mark.long
def test_the_routes_that_write_and_the_manuals_examples(spark, cache, tmp_path, monkeypatch):
    customers = generate_customers(20)[["record_id", "first_name", "last_name", "email", "phone"]]
    policy = contacts("record={id: record_id}", "fields.name={type: text, column: last_name}")
    matching.run(policy, customers, tmp_path / "store")
    matching.open_store(tmp_path / "store").erase(erased := customers["record_id"][0])
    monkeypatch.chdir(tmp_path)
    in_python, sign_up = blocks(ROOT / "docs/lookup.md", "python")
    exec(in_python, first := {})
    with serving(tmp_path / "store", cache, writes=True) as server:
        own = Client(server, tmp_path / "store")
        monkeypatch.setenv("MATCHLAKE_URL", own.address)
        monkeypatch.setenv("MATCHLAKE_WRITE_TOKEN", WRITE_TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        exec(sign_up, form := {})
        account = form["sign_up"](first["bob"])["account"]
        assert form["accounts"] == {account: first["key"]}

        def put(name, values, token=WRITE_TOKEN):
            path, headers = f"/v1/records/default/{name}", {"Authorization": f"Bearer {token}"}
            return own.session.put(own.address + path, json=values, headers=headers).status_code

        bob = first["bob"]
        assert (put("x", bob, TOKEN), put("x", {"shoe": 1}), put(erased, bob)) == (401, 422, 409)
        assert 'matchlake_writes_total{outcome="found"} 1.0' in own.get("/metrics").text


@pytest.mark.long
def test_workers_end_with_a_parent_that_is_killed(client, cache):
    with serving(client.store, cache, workers=2) as server:
        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        _, alive = psutil.wait_procs(workers, timeout=10)
        left = [one for one in alive if one.status() != psutil.STATUS_ZOMBIE]
        for one in left:
            one.kill()
    assert len(workers) >= 2 and not left
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port))


@pytest.mark.long
def test_workers_under_load_take_up_a_run_a_rollback_and_an_erase(spark, client, cache, tmp_path):
    store, ended = shutil.copytree(client.store, tmp_path / "store"), threading.Event()

    def load():
        seen = set()
        with server.connect() as connection:
            while not ended.wait(0.02):
                answer = json.loads(ask(connection, "/v1/match", {"phone": "555"}))
                seen.add((answer["run"], answer["verdict"]))
        return seen

    with serving(store, cache, workers=2) as server, ThreadPoolExecutor(2) as pool:
        own, loads = Client(server, store), [pool.submit(load) for _ in range(2)]
        try:
            matching.run(None, people(spark, "f fay 555 -"), store, changes=True)
            own.wait_for(run=2)
            memory = server.megabytes().own
            time.sleep(3 * (EFFORT - 1))
            matching.open_store(store).rollback(1)
            own.wait_for(run=3)
            assert server.megabytes().own < memory * 1.2
            matching.open_store(store).erase("c/1")
            after = own.post(json={"phone": "222"}).json()
        finally:
            ended.set()
        seen = set().union(*(one.result() for one in loads))
        assert (after["run"], after["verdict"]) == (4, "none")
        assert {(1, "none"), (2, "match"), (3, "none")} <= seen
        assert all((verdict == "match") == (run == 2) for run, verdict in seen)
        assert "matchlake_run 4.0" in own.get("/metrics").text
