import pandas as pd
import pytest

import matching
from matching import MatchlakeError
from matching.demo.customers import generate_customers
from matching.lookup import searching
from tests.stores import command, frame_of, keys_in

POLICY = """\
version: 1
record: {id: id}
fields:
  name: {type: full_name, from: "concat_ws(' ', first, last)"}
  born: date
  email: {type: email, max_names: 2}
  home: phone
  mobile: {type: phone, region: GB}
rules:
  same:
    compare: [{field: name, weight: 50}, {field: born, weight: 25}, {field: email, weight: 25}]
    thresholds: [{at: 75, action: merge}]
passes: {name: {window: [name]}, email: {window: [email]}}
"""
COLUMNS = ["id", "first", "last", "born", "email", "home", "mobile"]
PEOPLE = [
    ["a", "Ann", "Lee", "1980-04-03", "Ann <ANN@lee.org>", "(617) 555-0142", None],
    ["a2", "Ann", "Lee", "1980-04-03", "a@work.org; ann@old.org", None, "07911 123456"],
    ["b", "Bo", "Lee", "1980-04-03", "ann@lee.org", "+49 30 9182736", None],
    ["c", "Cy", "Ray", None, "till@shop.org; c.ray@gmail.com", "030 5647382", None],
    ["d", "Di", "Moss", None, "till@shop.org", None, None],
    ["e", "Ed", "van Kim", None, "till@shop.org", None, None],
]
# Each with the clusters that it finds, by their first record, and what agrees.
SEARCHES = [
    ({"email": " mailto:Ann+news@Lee.org"}, {"a": "email", "b": "email"}),
    ({"email": "ann@old.org"}, {"a": "email"}),
    ({"email": "a.nn@old.org"}, {}),
    ({"email": "CRay@googlemail.com"}, {"c": "email"}),
    ({"email": "till@shop.org"}, dict.fromkeys("cde", "email")),
    ({"phone": "+1 617.555.0142 x12"}, {"a": "phone"}),
    ({"mobile": "617 555 0142"}, {"a": "mobile"}),
    ({"home": "07911 123456"}, {"a": "home"}),
    ({"phone": "0044 (0)7911 123456"}, {"a": "phone"}),
    ({"phone": "030/9182736"}, {"b": "phone"}),
    ({"phone": "+49 30 5647382"}, {"c": "phone"}),
    ({"phone": "+43 30 9182736"}, {}),
    ({"born": "3/4/1980"}, {"a": "born", "b": "born"}),
    ({"first": "bo", "last": "LEE", "born": "1980-04-03"}, {"b": "name, born"}),
    ({"last": "Lee", "born": "1980-04-03"}, {"a": "name, born", "b": "name, born"}),
    ({"last": "Van Kim"}, {"e": "name"}),
    ({"first": "Cy"}, {"c": "name"}),
    ({"first": "Cy", "last": "Lee"}, {}),
    ({"first": "Bo", "last": "Lee", "born": "garbage"}, {}),
    ({"first": "Zed", "last": "Lee", "email": "ann@old.org"}, {"a": "email"}),
    ({"email": "ann@old.org", "phone": "0309182736"}, {"a": "email", "b": "phone"}),
]


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched") / "store"
    matching.run(matching.parse_policy(POLICY), frame_of(spark, PEOPLE, COLUMNS), folder)
    return folder


def by_key(store, expected):
    keys = keys_in(store)
    return {keys[record]: agreed for record, agreed in expected.items()}


def test_it_finds_who_holds_all_the_values_or_an_identifying_one(store):
    lookup = matching.open_lookup(store)
    for values, expected in SEARCHES:
        found = {one.match_key: ", ".join(one.agreed) for one in lookup.search(values).matches}
        assert found == by_key(store, expected), values


def test_a_list_finds_the_same_on_either_engine(engine, store):
    names = ["first", "last", "born", "email", "phone", "home", "mobile"]
    rows = [[str(n), *map(values.get, names)] for n, (values, _) in enumerate(SEARCHES)]
    with matching.open_store(store, engine) as opened:
        found = opened.search(frame_of(engine, rows, ["agreed", *names])).collect()
    for number, (values, expected) in enumerate(SEARCHES):
        own = [row for row in found if row["input_agreed"] == str(number)]
        agreed = {row["match_key"]: row["agreed"] for row in own}
        assert agreed == (by_key(store, expected) or {None: None}), values
        assert own[0]["invalid"] == ("born" if values.get("born") == "garbage" else None)


def test_the_command_writes_a_file(spark, store, tmp_path):
    (tmp_path / "list.csv").write_text("Email\nANN@OLD.ORG\nnobody@old.org\n")
    target = tmp_path / "found.csv"
    assert command("search", store, "--input", tmp_path / "list.csv", "--to", target) == 0
    found = pd.read_csv(target, dtype=str).fillna("")
    assert found["match_key"].tolist() == [keys_in(store)["a"], ""]


def test_the_answer_names_a_member_and_what_was_not_used(store, monkeypatch):
    monkeypatch.setattr(searching, "MAX_FOUND", 1)
    values = {
        "email": ["ann@lee.org", "ann@old.org"],
        "phone": "07911 123456",
        "born": "?x",
        "z": 1,
    }
    answer = matching.open_lookup(store).search(values)
    assert (answer.total, answer.ignored, answer.invalid) == (2, ["z"], ["born"])
    (best,) = answer.matches
    assert (best.record_id, best.agreed, best.golden["last"]) == ("a2", ["email", "phone"], "Lee")


@pytest.mark.parametrize(
    ("values", "words"),
    [({"shoe": 38}, "no column to search by"), ({"email": "n/a"}, "no value"), ([], "an object")],
)
def test_what_cannot_be_searched_for_is_refused(store, values, words):
    with pytest.raises(MatchlakeError, match=words):
        matching.open_lookup(store).search(values)


def test_a_match_with_too_little_says_so_and_points_to_search(store):
    asked = [{"email": "ann@old.org"}, {"first": "Zed", "last": "Fox", "born": "1990-01-01"}]
    little, enough = matching.open_lookup(store).find(asked)
    assert (little.verdict, little.flags) == ("none", ["too_little"])
    assert "search" in little.advice
    assert (enough.verdict, enough.flags, enough.advice) == ("none", [], None)


def test_every_stored_address_and_phone_is_found_however_it_is_typed(spark, tmp_path):
    customers = generate_customers(150).rename(columns={"record_id": "id", "phone": "home"})
    customers = customers.rename(columns={"first_name": "first", "last_name": "last"})
    customers = customers.assign(born="1980-01-01", mobile="")[COLUMNS]
    matching.run(matching.parse_policy(POLICY), customers, tmp_path / "store")
    lookup, keys = matching.open_lookup(tmp_path / "store"), keys_in(tmp_path / "store")
    tried = 0
    for row in customers.fillna("").itertuples():
        digits = "".join(filter(str.isdigit, row.home))[-10:]
        phones = [row.home, digits, f"+1 ({digits[:3]}) {digits[3:]}", f"001.{digits} ext. 7"]
        emails = [row.email, row.email.upper(), f"Someone <{row.email}>"]
        typed = [{"phone": one} for one in phones if digits.strip("0")]
        for values in typed + [{"email": one} for one in emails if "@" in row.email]:
            assert keys[row.id] in [one.match_key for one in lookup.search(values).matches], values
            tried += 1
    assert tried > 700


def test_a_batch_with_too_little_says_so_too(spark, store, caplog):
    rows = [["x", None, None, None, "ann@old.org", None, None], ["y", *PEOPLE[0][1:]]]
    matching.open_store(store).match(frame_of(spark, rows, COLUMNS))
    assert "1 record has too little" in caplog.text and "matchlake search" in caplog.text
