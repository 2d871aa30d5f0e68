"""The workbench's server: whom it answers, and that it says what the pipeline said."""

import socket

import networkx as nx
import pytest

from matching.columns import CLUSTER_SIZE, MATCH_KEY, RECORD, record_key
from matching.errors import MatchlakeError
from matching.lookup.stage.browser import Browser
from matching.web.workbench import listings
from matching.web.workbench.access import TokenGate
from matching.web.workbench.app import listen
from matching.web.workbench.review_queue import waiting_pairs
from matching.web.workbench.tuning_sample import tuning_sample
from tests.stores import snapshot_in
from tests.web.client import Client
from tests.web.people import HOSTILE_IDS


def key(record_id):
    return record_key("default", record_id)


@pytest.fixture(scope="module")
def client(warm_bench):
    server, address = listen(warm_bench, TokenGate("ann"))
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
    server, address = listen(warm_bench, TokenGate("ann"))
    with server.in_background():
        host, port = server.listener.getsockname()
        assert (host, server.listener.family) == ("127.0.0.1", socket.AF_INET)
        assert address.startswith(f"http://127.0.0.1:{port}/?token=")
        with pytest.raises(MatchlakeError, match="Change --host or --port"):
            listen(warm_bench, TokenGate("ann"), port)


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


def test_the_queue_is_the_review_table_with_the_likeliest_first(store, warm_bench):
    review = store.table("review").toPandas()
    pairs = zip(review["left_id"].map(key), review["right_id"].map(key), strict=True)
    waiting = waiting_pairs(warm_bench.open_run(), [], {})
    assert sorted(waiting["pair"]) == sorted(pairs) != []
    assert waiting["score"].iloc[0] == review["score"].max()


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


def test_a_least_score_shows_no_link_to_a_hidden_record(warm_bench):
    outcome = warm_bench.sample().outcome(warm_bench.draft.policy, "person")
    least = outcome.needed["score"].median()
    listing = listings.clusters(outcome, least)
    groups = [listing.group(n).members for n in range(listing.count)]
    assert sum(len(one) - 1 for one in groups) == (outcome.needed["score"] >= least).sum()
    for members in groups:
        assert {one.linked_to for one in members[1:]} <= {one.record for one in members}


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


def merging(left, right):
    return {"action": "merge", "pairs": [{"left": left, "right": right}]}


def names(*positions):
    return [["default", HOSTILE_IDS[position]] for position in positions]


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("decide", {"action": "erase"}, "action: Input should be 'merge' or 'reject'"),
        (
            "decide",
            merging(names(0)[0], ["a", "b"]),
            'no record "a:b"',
        ),
        ("decide", merging(*names(0, 0)), "two different"),
        ("split", {"records": names(*range(8))}, "but not all of them"),
        ("undo", {"decision": 7}, "no standing decision 7"),
        ("sample", {"size": 10**9}, "size: Input should be less than"),
        ("draft/text", {"revision": "old", "text": ""}, "changed in another tab"),
        ("draft/text", {"text": "\ud800"}, "text: Input should be a valid string"),
        ("draft/publish", {"revision": "old"}, "changed in another tab"),
        ("draft/undo", {}, "no earlier version"),
        ("split", {"run": 0, "records": names(0)}, "run 1 has finished since"),
        ("apply", {"version": 4}, "Someone has published a policy since"),
        ("draft/version", {"version": 3}, "no published version 3"),
        ("draft/save", {}, "came from the store"),
    ],
)
def test_a_request_that_cannot_be_met_gets_its_reason(client, path, body, message):
    shown = {"run": 1, "seen": 0, "revision": client.get("draft")["revision"]}
    assert message in client.post(path, **shown | body)["error"]
