"""Several people behind one proxy: who they are, what each may do, and the queue they share."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

import matching
from matching.errors import MatchlakeError
from matching.web.workbench import review_queue
from matching.web.workbench.access import SECRET_HEADER, ProxyGate, TokenGate
from matching.web.workbench.app import create_app
from tests.web import callers
from tests.web.browsing import click, enter, idle, pair_on_screen
from tests.web.client import Client
from tests.web.proxy import ROLES, SECRET, nginx_before, signed_in


@pytest.fixture
def roles(tmp_path):
    (tmp_path / "roles.yaml").write_text(ROLES)
    return tmp_path / "roles.yaml"


@pytest.fixture
def gate(roles):
    return ProxyGate("X-User", roles, SECRET, [])


@pytest.fixture
def team(caller_bench, serve, gate):
    return serve(caller_bench, gate)


@pytest.fixture
def visit(team, new_page, tmp_path):
    """Opens a page through nginx, under a path, for someone who signs in there."""

    def opened(name, page=""):
        own = new_page(http_credentials=signed_in(name))
        own.goto(f"{address}#{page}")
        pages.append(own)
        return own

    pages = []
    with nginx_before(team, tmp_path) as address:
        opened.address = address
        yield opened
        for own in pages:
            own.goto("about:blank")  # Or it would go on asking a proxy that has ended.


def as_user(address, name, secret=SECRET):
    return Client(address, **{"X-User": name, SECRET_HEADER: secret})


def ids(dealt):
    return [(one["left"][1], one["right"][1]) for one in dealt["pairs"]]


def test_whoever_may_only_look_is_refused_on_every_route_that_writes(warm_bench, serve, gate):
    paths = create_app(warm_bench, gate).openapi()["paths"]
    writes = [(how, path[1:]) for path, own in paths.items() for how in own if how != "get"]
    assert {("post", "api/decide"), ("post", "api/draft/publish")} < set(writes)
    address = serve(warm_bench, gate)
    looker, steward = as_user(address, "lou"), as_user(address, "ann")
    for how, path in writes:
        assert looker.status(how, path, json={}) == 403, path
        is_of_the_policy = path.startswith(("api/draft", "api/sample"))
        assert steward.status(how, path, json={}) == (403 if is_of_the_policy else 200), path
    assert looker.get("store")["roles"] == ["look"]
    assert looker.get("search")["records"]


def test_a_header_counts_only_from_the_proxy(warm_bench, serve, gate, roles):
    address = serve(warm_bench, gate)
    assert as_user(address, "quinn").get("store")["roles"][-1] == "policy"
    for stranger in (
        Client(address, **{"X-User": "pat"}),
        as_user(address, "pat", "a guess"),
        as_user(address, "nobody"),
        as_user(address, ""),
    ):
        assert {stranger.status("GET", path) for path in ("", "api/store", "static/app.js")} == {
            403
        }

    elsewhere = serve(warm_bench, ProxyGate("X-User", roles, "", ["192.0.2.0/24"]))
    claiming = Client(elsewhere, **{"X-User": "pat", "X-Forwarded-For": "192.0.2.1"})
    assert claiming.status("GET", "api/store") == 403
    here = serve(warm_bench, ProxyGate("X-User", roles, "", ["127.0.0.1"]))
    assert Client(here, **{"X-User": "pat"}).get("store")["user"] == "pat"
    assert as_user(serve(warm_bench, TokenGate("ann")), "pat").get("store")["user"] == "ann"

    pat, from_a_mail = as_user(address, "pat"), {"Sec-Fetch-Site": "cross-site"}
    assert pat.status("GET", "", headers=from_a_mail) == 200
    assert pat.status("POST", "api/undo", json={}, headers=from_a_mail) == 403
    roles.write_text("look: everyone")
    assert pat.get("store")["roles"] == ["look"]
    roles.write_text("look: [")
    assert pat.status("GET", "api/store") == 503
    assert pat.session.get(address).text.startswith("The file of roles has a mistake")


@pytest.mark.parametrize(
    ("text", "secret", "addresses", "message"),
    [
        (ROLES, "", [], "Anyone could send the header X-User"),
        (ROLES, "short", [], "16 characters"),
        (ROLES, "", ["proxy"], "--proxy-address"),
        ("decides: [ann]", SECRET, [], 'Did you mean "decide"'),
        ("look: []\ndecide: [bo]]", SECRET, [], "See line 2"),
        ("- ann", SECRET, [], "must list names by role"),
    ],
)
def test_an_unsafe_or_mistaken_start_is_refused(roles, text, secret, addresses, message):
    roles.write_text(text)
    with pytest.raises(MatchlakeError, match=message):
        ProxyGate("X-User", roles, secret, addresses)


def test_claims_hold_whole_clusters_and_end(team, monkeypatch):
    ann, bo = as_user(team, "ann"), as_user(team, "bo")

    def deal(who, **asked):
        return who.post("review/deal", desk="one", **asked)

    everything = [deal(ann, more=20, source=source) for source in ("shop", "crm")]
    assert [one["total"] for one in everything] == [callers.OF_THE_SHOP, callers.QUEUED]
    assert everything[0]["reasons"] == {"rule name": callers.QUEUED}
    tess = {"left": ["crm", "tess0"], "right": ["crm", "tess1"]}
    assert ids(deal(ann, kept=[tess])) == [("tess0", "tess1")]
    theirs = deal(bo, kept=[tess | {"right": ["crm", "tess2"]}])
    assert (ids(theirs), theirs["taken"], theirs["others"]) == ([], 3, ["ann"])
    assert ids(deal(ann, kept=[tess], more=3))[1:3] == [("tess0", "tess2"), ("tess1", "tess2")]
    ann.post("review/leave", desk="one")
    monkeypatch.setattr(review_queue, "CLAIM_SECONDS", 0)
    assert ids(deal(bo, kept=[tess])) == ids(deal(ann, kept=[tess])) == [("tess0", "tess1")]

    ann.decide("merge", "crm:tess0", "crm:tess1")
    refusal = bo.decide("merge", "crm:tess1", "crm:tess2")
    assert "ann has since stored decision 1: merge Tess Hart (tess0) and" in refusal["error"]
    assert bo.decide("merge", "crm:tess1", "crm:tess2", seen=1) == {"decision": 2}
    assert deal(ann)["total"] == callers.QUEUED - 3  # The two merges settle the third pair.


def test_nobody_is_asked_what_follows_from_decisions_or_is_left_to_another(team):
    ann, bo = as_user(team, "ann"), as_user(team, "bo")
    tess = [{"left": ["crm", f"tess{a}"], "right": ["crm", f"tess{b}"]} for a, b in ("01", "12")]

    def deal(who, **asked):
        return who.post("review/deal", desk="one", **asked)

    assert len(ids(deal(ann, kept=tess))) == 2
    ann.post("review/pass", run=1, seen=0, to="bo", **tess[0])
    hers = deal(ann, kept=tess)
    assert (ids(hers), hers["total"]) == ([], callers.QUEUED - 3)
    assert ids(deal(bo, more=1)) == [("tess0", "tess1")]
    bo.decide("merge", "crm:tess0", "crm:tess1")
    bo.decide("reject", "crm:tess0", "crm:tess2", seen=1)
    assert deal(bo)["total"] == callers.QUEUED - 3
    bo.post("undo", decision=1)
    assert deal(bo)["reasons"] == {"passed on": 1, "rule name": callers.QUEUED - 2}

    one, skipped = ({"left": ["crm", f"c{n}"], "right": ["shop", f"o{n}"]} for n in (0, 2))
    alike = ann.post("review/alike", desk="one", action="reject", skipped=[skipped], **one)
    assert (ids(alike), alike["leftOut"]) == ([("c0", "o0"), ("c4", "o4")], 1)


@pytest.mark.long
def test_a_queue_is_filtered_passed_on_and_decided_in_bulk(visit, caller_bench):
    ann, bo = visit("ann", "review"), visit("bo", "decisions")
    pair_on_screen(ann)
    ann.get_by_label("Filter by source").select_option("shop")
    expect(ann.locator(".remaining")).to_have_text("6 pairs waiting")
    ann.get_by_label("Filter by source").blur()
    passed = pair_on_screen(ann)
    ann.keyboard.press("p")
    ann.get_by_role("combobox", name="To", exact=True).select_option("bo")
    enter(ann, "Note", "<b>twins?</b>")
    pair_on_screen(ann, passed)
    idle(ann)

    ann.keyboard.press("a")
    reject = ann.get_by_role("button", name=re.compile(r"Reject \d pairs"))
    count = int(reject.inner_text().split()[1])
    assert count in (2, 3)  # Of the six, three agree on their town. One is with Bo.
    reject.click()
    expect(ann.locator(".log .entry")).to_have_count(count)
    expect(ann.locator(".remaining")).to_have_text(f"{5 - count} pairs waiting")
    pair_on_screen(ann)
    ann.keyboard.press("u")
    expect(ann.locator(".log .state")).to_have_text(["undone"] * count)

    click(bo, "Review", "link")
    assert pair_on_screen(bo) == passed
    expect(bo.locator(".referral")).to_have_text("ann passed this pair on to bo. <b>twins?</b>")
    expect(bo.locator(".company")).to_have_text("Also here: ann")
    bo.keyboard.press("m")
    expect(bo.locator(".log .entry").first).to_contain_text("mergeCaller")
    click(bo, "Overview", "link")
    rows = bo.locator(".stewards tbody tr")
    expect(rows).to_have_text(["bo1110", f"ann000{count}"])
    assert caller_bench.claims.stewards() == {"ann"}
    ann.goto("about:blank")
    while caller_bench.claims.stewards():
        bo.wait_for_timeout(20)


def test_a_large_merge_and_a_policy_need_a_second_person(visit, team, caller_store):
    ann = as_user(team, "ann")
    proposal = ann.decide("merge", "crm:desk00", "crm:c0", why="the clerk")
    assert proposal == {"referral": 1, "proposed": True}
    assert ann.decide("merge", "crm:desk00", "crm:c0", why="the clerk") == proposal
    both = [{"left": ["crm", "desk00"], "right": ["crm", one]} for one in ("c1", "c2")]
    in_bulk = ann.post("decide", run=1, seen=0, action="merge", pairs=both)
    assert "need a second steward" in in_bulk["error"]
    assert caller_store.table("decisions").count() == 0

    quinn = visit("Quinn", "review")
    assert pair_on_screen(quinn) == ["crm:c0", "crm:desk00"]
    expect(quinn.locator(".referral")).to_contain_text("ann proposes this merge")
    quinn.keyboard.press("m")
    expect(quinn.locator(".log .entry")).to_contain_text("ann · approved by Quinn")
    (stored,) = caller_store.table("decisions").collect()
    assert (stored.decided_by, stored.approved_by, stored.reason) == ("ann", "Quinn", "the clerk")

    pat = as_user(team, "pat")
    laxer = callers.POLICY.partition("approvals")[0]
    draft = pat.post("draft/text", revision=pat.get("draft")["revision"], text=laxer)
    for _ in range(2):
        assert "version" not in pat.post("draft/publish", revision=draft["revision"])
    click(quinn, "Tune", "link")
    expect(quinn.locator(".diff [data-mark='-']")).to_contain_text("approvals")
    assert caller_store.policies() == []
    click(quinn, "Approve and publish")
    expect(quinn.get_by_role("status")).to_contain_text("Published as version 1")
    assert caller_store.policies()[0].published_by == "pat, approved by Quinn"


def test_nginx_replaces_a_name_that_the_caller_sends_and_a_looker_gets_no_buttons(visit):
    client = Client(visit.address, **{"X-User": "pat"})
    assert client.status("GET", "api/store") == 401
    client.session.auth = tuple(signed_in("lou").values())
    assert client.get("store")["user"] == "lou"
    lou = visit("lou", "look?source=crm&id=ann1")
    expect(lou.locator(".golden")).to_contain_text("Leeds")
    idle(lou)
    links = lou.get_by_role("navigation").get_by_role("link")
    expect(links).to_have_text(["Overview", "Look", "Decisions"])
    expect(lou.get_by_role("button")).to_have_text(["Search", "Compare with another…"])
    lou.goto(f"{visit.address}#review")
    expect(lou.locator("main")).to_contain_text("needs the role “decide”")


# Presses a key whenever a pair can be answered, and notes the pair.
WORKING = """key => {
  window.answered = [];
  setInterval(() => {
    if (!document.querySelector(".sheet .decide .primary:enabled")) return;
    answered.push([...document.querySelectorAll(".values th .record")].map(one => one.textContent));
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  }, 100);
}"""


@pytest.mark.long
def test_three_stewards_work_one_queue_while_a_run_publishes(visit, caller_store, caller_bench):
    keys = {"ann": "r", "bo": "m", "cy": "r"}
    pages = {name: visit(name, "review") for name in keys}
    for name, page in pages.items():
        page.on("dialog", lambda question: question.accept())
        page.evaluate(WORKING, keys[name])
    pages["ann"].wait_for_function("() => answered.length > 10")
    moved = callers.records().query("source == 'web'")[::20].assign(town="Ely")
    run = matching.run(None, moved, caller_store.location, changes=True, spark=caller_store.spark)
    for page in pages.values():
        expect(page.get_by_text("The queue is empty")).to_be_visible(timeout=600_000)
        idle(page)
        expect(page.locator(".about")).to_contain_text("run 2")

    stored = caller_store.table("decisions").toPandas()
    assert stored["decided_at"].count() == len(stored) == stored["decision_id"].nunique()
    times = [one.time for one in caller_bench.store.decisions()]
    assert min(times) < run.finished_at < max(times)
    left, right = (stored[f"{end}_source"] + ":" + stored[f"{end}_id"] for end in ("left", "right"))
    decided = list(zip(left, right, strict=True))
    answered = {name: set(map(tuple, page.evaluate("answered"))) for name, page in pages.items()}
    assert max(Counter(decided).values()) == 1
    assert sum(map(len, answered.values())) == len(decided)  # No pair was shown to two.
    for pair, name, action in zip(decided, stored["decided_by"], stored["action"], strict=True):
        assert pair in answered[name] and action[0] == keys[name]
    assert min(map(len, answered.values())) > callers.QUEUED / 10
    # If Bo merges two of Tess's pairs, they settle the third.
    assert len(decided) >= callers.QUEUED - 1
    matching.run(None, None, caller_store.location, spark=caller_store.spark)
    assert caller_store.table("review").count() == 0
