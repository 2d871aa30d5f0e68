"""The workbench's server: whom it answers, and that it says what the pipeline said."""

import socket

import networkx as nx
import pytest

from matching.columns import CLUSTER_SIZE, MATCH_KEY, RECORD, record_key
from matching.errors import MatchlakeError
from matching.lookup.stage.browser import Browser
from matching.web.workbench import listings
from matching.web.workbench.app import listen
from matching.web.workbench.tuning_sample import tuning_sample
from tests.stores import snapshot_in
from tests.web.client import Client
from tests.web.people import HOSTILE_IDS


def key(record_id):
    return record_key("default", record_id)


@pytest.fixture(scope="module")
def client(warm_bench):
    server, address = listen(warm_bench, 0)
    with server.in_background():
        yield Client(address)


@pytest.mark.parametrize("path", ["", "api/draft", "api/search", "static/app.js", "?token=é"])
def test_nothing_is_served_without_the_token(client, path):
    assert Client(client.root).status("GET", path) == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://localhost:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "elsewhere.invalid"},
    ],
)
def test_other_sites_are_refused_even_with_the_token(client, headers):
    own = {"Cookie": "; ".join(map("=".join, client.session.cookies.items()))}
    assert client.status("GET", "api/draft", headers=own) == 200
    assert client.status("GET", "api/draft", headers=own | headers) == 403


def test_a_form_cannot_post_and_a_body_has_a_limit(client):
    assert client.status("POST", "api/draft/publish", data={"a": "b"}) == 415
    assert client.status("POST", "api/draft/text", json={"text": " " * 8_000_000}) == 413


def test_it_listens_on_loopback_and_says_when_its_port_is_taken(warm_bench):
    server, address = listen(warm_bench, 0)
    with server.in_background():
        host, port = server.listener.getsockname()
        assert (host, server.listener.family) == ("127.0.0.1", socket.AF_INET)
        assert address.startswith(f"http://127.0.0.1:{port}/?token=")
        with pytest.raises(MatchlakeError, match="Change --host or --port"):
            listen(warm_bench, port)


def test_every_score_equals_the_pipelines(client, warm_bench, links):
    tried = warm_bench.sample().outcome(warm_bench.draft.policy, None).links
    tried = tried.query("action != 'near'").set_index(["left", "right"])
    assert len(tried) == len(links) > 100
    for position, link in enumerate(links.itertuples()):
        pair = {"left": key(link.left_id), "right": key(link.right_id)}
        expected = [link.rule, link.score, link.action]
        assert tried.loc[tuple(pair.values()), ["rule", "score", "action"]].tolist() == expected
        for path in ("pair", "trial/pair") if position % 10 == 0 else ():
            found = client.get(path, **pair)
            best = next(rule for rule in found["rules"] if rule["rule"] == found["best"])
            assert [best["rule"], best["score"], best["reached"]["action"]] == expected


def test_the_queue_is_the_review_table_less_what_is_decided(client, store, warm_bench):
    waiting = store.table("review").toPandas()
    waiting = waiting.sort_values(["score", "left_id", "right_id"], ascending=[False, True, True])
    pairs = list(zip(waiting["left_id"].map(key), waiting["right_id"].map(key), strict=True))
    assert client.get("review")["total"] == len(pairs) > 5
    decided = {pairs[0], pairs[2], (pairs[1][0], key("not queued"))}
    total, found = warm_bench.open_run().browser.waiting(decided, 2)
    assert (total, [(one["left"], one["right"]) for one in found]) == (len(pairs) - 2, pairs[1:4:2])


def test_paging_meets_every_record_once(client):
    found, more = [], True
    while more:
        answer = client.get("search", q="default:", page=len(found) // 25)
        found += [(-one["size"], one["record"][1]) for one in answer["records"]]
        more = answer["more"]
    assert len(found) == len(set(found)) == 408
    assert [size for size, _ in found] == sorted(size for size, _ in found)


def test_spark_and_the_working_copy_give_the_same_answers(store, warm_bench):
    def answers(browser):
        found = browser.search("A @", 7, 3)
        return found, browser.links([found[0][RECORD]], 5), browser.golden(found[0][MATCH_KEY])

    copied = answers(warm_bench.open_run().browser)
    assert all(copied)
    assert answers(Browser(snapshot_in(store))) == copied


def test_a_sample_keeps_clusters_whole_and_changes_with_its_seed(store):
    records = snapshot_in(store).records
    one, other = (tuning_sample(records, 3, 100, seed).toPandas() for seed in (0, 1))
    assert len(one) == 100
    assert set(one[RECORD]) != set(other[RECORD])
    drawn = one.groupby(MATCH_KEY)[CLUSTER_SIZE].agg(["size", "max"])
    assert (drawn["size"] != drawn["max"]).sum() <= 1 < drawn["size"].max()


def test_clusters_are_listed_by_the_weakest_link_that_they_need(warm_bench):
    outcome = warm_bench.sample().outcome(warm_bench.draft.policy, "person")
    links = nx.from_pandas_edgelist(outcome.merges, "left", "right", "score")
    tree = nx.maximum_spanning_tree(links, "score")
    clusters = map(tree.subgraph, nx.connected_components(tree))
    weakest = sorted(min(score for *_, score in one.edges(data="score")) for one in clusters)
    listing = listings.clusters(outcome, 0)
    assert [listing.group(n).members[1].score for n in range(listing.count)] == weakest


def test_the_charts_and_the_summary_count_the_queue(client, store):
    trial = client.get("trial")
    counts = [one for rule in trial["scores"] for one in rule["counts"]]
    to_review = sum(one["count"] for one in counts if one["action"] == "notify")
    assert to_review == store.runs()[0].to_review == store.table("review").count()
    assert to_review < store.runs()[0].links["notify"]


def test_a_small_sample_leaves_larger_ones_on_offer(client, warm_bench):
    client.post("sample", size=100)
    assert client.get("trial")["sizes"] == [100, 408]
    warm_bench.reload_sample(408)


def names(*positions):
    return [["default", HOSTILE_IDS[position]] for position in positions]


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("decide", {"action": "erase"}, "action: Input should be 'merge' or 'reject'"),
        (
            "decide",
            {"action": "merge", "left": names(0)[0], "right": ["a", "b"]},
            'no record "a:b"',
        ),
        ("decide", {"action": "merge", "left": names(0)[0], "right": names(0)[0]}, "two different"),
        ("split", {"records": names(*range(8))}, "but not all of them"),
        ("undo", {"decision": 7}, "no standing decision 7"),
        ("sample", {"size": 10**9}, "size: Input should be less than"),
        ("draft/text", {"revision": "old", "text": ""}, "changed in another tab"),
        ("draft/text", {"text": "\ud800"}, "text: Input should be a valid string"),
        ("draft/publish", {"revision": "old"}, "changed in another tab"),
        ("draft/undo", {}, "no earlier version"),
        ("split", {"run": 0, "records": names(0)}, "run 1 has finished since"),
        ("apply", {"decision": 4, "version": None}, "Someone has decided or published since"),
        ("draft/version", {"version": 3}, "no published version 3"),
        ("draft/save", {}, "came from the store"),
    ],
)
def test_a_request_that_cannot_be_met_gets_its_reason(client, path, body, message):
    shown = {"run": 1, "revision": client.get("draft")["revision"]}
    assert message in client.post(path, **shown | body)["error"]
