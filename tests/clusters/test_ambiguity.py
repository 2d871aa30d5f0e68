import pytest

import matching
from matching.pipeline.in_memory import try_policy
from tests.stores import keys_in
from tests.trials import clusters_of, points_rule, policy_of, table_of

FIELDS = dict.fromkeys(["first", "home", "mail"], "text")
RULE = points_rule(
    {"field": "first", "levels": {"exact": 2, "else": -30}},
    {"field": "home", "levels": {"exact": 20}},
    {"field": "mail", "levels": {"exact": 22}},
    at=15,
)
METHODS = {
    "guard": {"guards": {"no_conflict": ["first"]}},
    "profile": {"clustering": {"method": "profile"}},
    "average": {"clustering": {"method": "average"}},
}
# Records as first/home/mail, and the cluster of each.
CASES = {
    "a tie": ("john/h/ jane/h/ /h/", "abc"),
    "two torn alike": ("john/h/ jane/h/ /h/ /h/", "abcc"),
    "clusters of two": ("john/h/ john/h/ jane/h/ jane/h/ /h/", "aabbc"),
    "evidence for one": ("john/h/m jane/h/ /h/m", "aba"),
    "not by way of a record that has evidence": ("john/h/m jane/h/ /h/m /h/", "abac"),
    "no rival": ("john/h/ /h/", "aa"),
}


def found(records, rule=RULE, **sections):
    columns = zip(*(record.split("/") for record in records), strict=True)
    table = table_of(**dict(zip(FIELDS, map(list, columns), strict=True)))
    return try_policy(policy_of(FIELDS, {"rule": rule}, **sections), table)


def grouped(letters):
    ids = {one: [str(n + 1) for n, own in enumerate(letters) if own == one] for one in letters}
    return sorted(map(sorted, ids.values()))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", CASES)
def test_a_record_that_fits_two_clusters_joins_neither(case, method):
    records, letters = CASES[case]
    for step in (1, -1):
        trial = found(records.split()[::step], **METHODS[method])
        assert clusters_of(trial) == grouped(letters[::step])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("chosen", ["1", "2"])
def test_a_stewards_choice_of_one_cluster_does_not_bring_in_the_other(
    spark, tmp_path, method, chosen
):
    policy = policy_of(FIELDS, {"rule": RULE}, **METHODS[method])
    table = table_of(first=["john", "jane", ""], home=["h"] * 3, mail=[""] * 3)
    matching.run(policy, table, tmp_path, spark=spark)
    matching.open_store(tmp_path, spark).merge("3", chosen)
    matching.run(None, None, tmp_path, spark=spark)
    keys = keys_in(tmp_path)
    assert keys["3"] == keys[chosen]
    assert keys["1"] != keys["2"]


def test_a_crowd_that_fits_two_clusters_stays_together():
    trial = found(["john/h/", "jane/h/", *["/h/"] * 120], **METHODS["guard"])
    assert clusters_of(trial) == grouped("ab" + "c" * 120)


def test_its_links_go_to_review_unless_nothing_keeps_the_two_apart():
    records = ["john/h/", "jane/h/", "/h/"]
    links = found(records, **METHODS["guard"]).links
    assert links[["action", "reason"]].to_numpy().tolist() == [["cut", "ambiguous"]] * 2
    assert clusters_of(found(records)) == grouped("aaa")


@pytest.mark.parametrize(("lead", "letters"), [(1, "abb"), (2, "abc")])
def test_a_link_must_beat_the_rival_by_more_than_the_lead(lead, letters):
    trial = found(["john/h/", "jane//m", "/h/m"], clustering={"lead": lead}, **METHODS["guard"])
    assert clusters_of(trial) == grouped(letters)


def test_the_doubt_of_one_record_does_not_part_those_it_fits():
    rule = RULE | {"compare": RULE["compare"][1:]}
    records = ["jane//m", "/x/m", "john/h/m", "john/h/"]
    assert clusters_of(found(records, rule, **METHODS["guard"])) == grouped("abcc")


@pytest.mark.parametrize(
    ("sources", "records", "letters"),
    [
        ("abb", "/h/ /h/ /h/", "abc"),
        ("aabb", "/h/ /h/ /h/ /h/", "abcd"),
        ("abb", "/h/m /h/m /h/", "aab"),
        # The second record of a does not get a candidate that fits the first better.
        ("aabb", "//m /h/ /h/m //m", "abcd"),
    ],
)
def test_equal_candidates_of_a_duplicate_free_source(sources, records, letters):
    columns = zip(*(record.split("/") for record in records.split()), strict=True)
    table = table_of(**dict(zip(FIELDS, map(list, columns), strict=True)), source=list(sources))
    sections = {"record": {"id": "id", "source": "source"}, "guards": {"duplicate_free": [*"ab"]}}
    trial = try_policy(policy_of(FIELDS, {"rule": RULE}, **sections), table)
    assert clusters_of(trial) == grouped(letters)
