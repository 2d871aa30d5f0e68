import shutil
from contextlib import ExitStack, contextmanager
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect, sync_playwright

import matching
from matching.engine.delta.tables import DeltaTables
from matching.store.policies import current_policy
from matching.web.workbench.access import TokenGate
from matching.web.workbench.app import listen
from matching.web.workbench.bench import Bench, open_bench
from matching.web.workbench.draft import Draft
from matching.web.workbench.live_store import LiveStore
from tests.web import callers
from tests.web.people import POLICY, people

PATIENCE = 30_000


@pytest.fixture(scope="package")
def store(spark, tmp_path_factory):
    """After one run. A test that changes a store takes `own_store`."""
    location = tmp_path_factory.mktemp("workbench") / "store"
    matching.run(matching.parse_policy(POLICY), people(), location, spark=spark)
    return matching.open_store(location, spark)


@pytest.fixture(scope="package")
def links(store):
    return store.table("links").toPandas()


@pytest.fixture
def own_store(store, tmp_path):
    return matching.open_store(shutil.copytree(store.location, tmp_path / "store"), store.spark)


@pytest.fixture(scope="package")
def first_callers(spark, tmp_path_factory):
    location = tmp_path_factory.mktemp("callers") / "store"
    matching.run(matching.parse_policy(callers.POLICY), callers.records(), location, spark=spark)
    return location


@pytest.fixture
def caller_store(spark, first_callers, tmp_path):
    return matching.open_store(shutil.copytree(first_callers, tmp_path / "callers"), spark)


@pytest.fixture
def policy_file(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    return tmp_path / "policy.yaml"


@pytest.fixture(scope="package")
def warm_bench(store):
    with open_bench(store.spark, store.location) as bench:
        bench.open_run().warmed.wait()
        yield bench


@contextmanager
def bench_of(store):
    """As `open_bench`, but with no sample until a page asks for one."""
    live = LiveStore(DeltaTables(store.spark, store.location))
    live.may_warm.set()
    with Bench(Draft(current_policy(live.tables, live.latest().run), None), live, []) as bench:
        bench.open_run().warmed.wait()
        yield bench
        bench.open_run().warmed.wait()


@pytest.fixture
def own_bench(own_store):
    with bench_of(own_store) as bench:
        yield bench


@pytest.fixture
def caller_bench(caller_store):
    with bench_of(caller_store) as bench:
        yield bench


@pytest.fixture
def serve():
    """Starts a workbench on loopback, by default for Ann alone, and gives its address."""

    def serving(bench, gate=None):
        server, address = listen(bench, gate or TokenGate("ann"))
        servers.enter_context(server.in_background())
        return address

    with ExitStack() as servers:
        yield serving


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    no_network = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[no_network])


@pytest.fixture
def new_page(browser, serve):
    """Each page has a browser's state of its own, and the credentials that it is given.

    The test fails on a console error, a request off loopback, or a record's script running.
    This names `serve` so as to close before any server does.
    """
    faults, pages = [], []

    def note_request(request):
        address = urlparse(request.url)
        if address.scheme not in ("file", "blob") and address.hostname != "127.0.0.1":
            faults.append(request.url)

    def note_message(message):
        # ERR_FAILED is how the browser logs a request that the test itself makes fail.
        if message.type == "error" and "ERR_FAILED" not in message.text:
            faults.append(message.text)

    def opened(**settings):
        context = browser.new_context(viewport={"width": 1400, "height": 900}, **settings)
        contexts.enter_context(context).set_default_timeout(PATIENCE)
        context.on("request", note_request)
        context.on("console", note_message)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        pages.append(context.new_page())
        return pages[-1]

    with ExitStack() as contexts:
        yield opened
        assert not any(one.evaluate("window.harmed") for one in pages if not one.is_closed())
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
