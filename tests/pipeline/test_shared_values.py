import pytest

import matching
from matching.errors import PolicyError
from matching.pipeline.in_memory import try_policy
from tests.stores import groups, index_as_if_large, keys_in, people, read
from tests.trials import clusters_of, points_rule, policy_of, table_of

STRANGERS = ["Adams", "Baker", "Chen", "Diaz", "Evans", "Fox", "Gupta"]
BY_EMAIL = {"rule": points_rule({"field": "email", "weight": 1}, at=1)}
EMAIL = {"email": {"window": ["email"]}}


@pytest.mark.parametrize(
    ("fields", "names", "is_evidence"),
    [
        ({"name": "surname"}, STRANGERS, False),
        ({"name": "surname"}, [*STRANGERS[1:], "", "Fox"], True),
        ({"name": "company"}, STRANGERS, False),
        ({"name": "name"}, [f"Ann {one}" for one in STRANGERS], False),
        ({"name": "full_name"}, [f"{one} Lee" for one in STRANGERS], True),
        ({"name": "surname"}, ["Meyer", "Maier", "Mayer", "Meier", "Myer", "Meyr", "Neyer"], True),
        ({"name": "text"}, STRANGERS, True),
        ({"name": "surname", "email": {"type": "email", "max_names": "off"}}, STRANGERS, True),
        ({"name": "surname", "email": {"max_names": 1}}, STRANGERS[:2], False),
    ],
)
def test_whose_address_is_evidence(fields, names, is_evidence):
    policy = policy_of({"email": "email"} | fields, BY_EMAIL, EMAIL)
    trial = try_policy(policy, table_of(name=names, email=["till@shop.example"] * len(names)))
    assert len(clusters_of(trial)) == (1 if is_evidence else len(names))
    assert bool(trial.pairs["email"]) == is_evidence


def test_a_limit_needs_names_to_count():
    with pytest.raises(PolicyError, match="`max_names` needs a field of type surname"):
        policy_of({"email": {"max_names": 3}}, BY_EMAIL, EMAIL)


def test_a_value_stops_being_evidence_on_one_night_and_is_again_on_another(
    engine, tmp_path, monkeypatch
):
    index_as_if_large(monkeypatch)
    fields = {"name": "surname", "email": {"max_names": 2, "split": ","}}
    record, store = {"id": "id", "deleted": "gone"}, tmp_path / "store"
    golden = {"columns": {"email": {"method": "first_non_empty"}}}
    policy = policy_of(fields, BY_EMAIL, EMAIL, record=record, golden=golden)

    def night(text):
        rows = people(engine, text, ["id", "name", "email", "gone"])
        matching.run(policy, rows, store, changes=store.exists())
        return groups(keys_in(store))

    assert night("a Adams till -; b Baker till,bo -; c Baker bo -") == "a b c"
    asked = [{"name": name, "email": "till"} for name in ("Adams", "Chen")]
    answers = matching.open_lookup(store).find(asked)
    assert [(one.verdict, "shared_value" in one.flags) for one in answers] == [
        ("match", False),
        ("none", True),
    ]

    assert night("d Chen till -") == "a | b c | d"
    assert [one.verdict for one in matching.open_lookup(store).find(asked)] == ["none"] * 2
    assert "till" not in [row["email"] for row in read(store, "golden_records")]
    shown = {one.field: one.left for one in matching.open_store(store).explain("a", "d").fields}
    assert (shown["email"].given, shown["email"].state) == ("till", "shared")

    assert night("d - - true") == "a b c"
