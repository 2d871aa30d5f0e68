import shutil
from contextlib import ExitStack
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect, sync_playwright

import matching
from matching.web.workbench.app import listen
from matching.web.workbench.bench import open_bench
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


@pytest.fixture
def policy_file(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    return tmp_path / "policy.yaml"


@pytest.fixture(scope="package")
def warm_bench(store):
    with open_bench(store.spark, store.location) as bench:
        bench.open_run().warmed.wait()
        yield bench


@pytest.fixture
def own_bench(own_store):
    with open_bench(own_store.spark, own_store.location, steward="ann") as bench:
        bench.open_run().warmed.wait()
        yield bench
        bench.open_run().warmed.wait()


@pytest.fixture
def serve():
    """Starts a workbench on loopback, and gives its address."""

    def serving(bench):
        server, address = listen(bench, 0)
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
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, serve):
    """Fails its test on a console error, a request off loopback, or a record's script running.

    It names `serve` so as to close before any server does.
    """
    faults = []

    def admit(route):
        if (
            route.request.url.startswith("file:")
            or urlparse(route.request.url).hostname == "127.0.0.1"
        ):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    def listen_to(message):
        # ERR_FAILED is how the browser logs a request that the test itself makes fail.
        if message.type == "error" and "ERR_FAILED" not in message.text:
            faults.append(message.text)

    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(PATIENCE)
        context.route("**/*", admit)
        context.on("console", listen_to)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        opened = context.new_page()
        yield opened
        assert opened.evaluate("window.harmed") is None
    assert faults == []
