"""Random nights on one store, each held to a run from scratch. NIGHT_SEEDS=1,2,3 plays others."""

import os
import random
from collections import Counter

import pytest

import matching
from matching.clusters.decisions import decided_pairs
from matching.engines.scratch import Scratch
from matching.nights.stage.index import Arrival
from matching.nights.stage.job import Job
from matching.pipeline import compute
from matching.sources.intake import Input
from matching.store.decisions import pairs_frame, read_decisions
from matching.store.delta import DeltaTables
from tests.stores import frame_of, index_as_if_large, keys_in, read

COLUMNS = ["id", "name", "town", "phone", "ssn", "amount"]
NAMES = ["smith"] * 6 + ["smyth", "jones", "jonas", "brown", "braun", "okafor", "li", "nowak"]

POLICY = """\
version: 1
record: {id: id, deleted: gone}
fields: {name: surname, town: text, phone: text, ssn: text}
rules:
  person:
    scoring: points
    compare:
      - {field: name, using: levenshtein, levels: {1.0: 5, 0.6: 3, else: -2}}
      - {field: town, weight: 2}
      - {field: phone, weight: 5}
      - {field: ssn, weight: 6}
    thresholds: [{at: 8, action: merge}, {at: 6, action: notify}]
passes:
  town: {window: [town]}
  phone: {window: [phone]}
  ssn: {window: [ssn]}
golden:
  pick: [most_complete]
  columns: {amount: {method: add}, phone: {method: most_frequent}}
"""
GUARDS = ["guards={no_conflict: [ssn], max_size: 5}"]
FREQUENCIES = ["rules.person.compare.0.term_frequency=1"]
OVERSIZED = ["max_window=12", "neighbours=3"]
PROFILES = ["clustering={method: profile, rule: person, margin: 3}"]
SURVIVAL = ["golden.pick=[longest]"]
FINAL = ["final={rules: [person], guards: {max_size: 2}}"]
RETYPED = ["fields.name=text"]
# A night with the policy of the night before is the one that reuses most.
POLICIES = [GUARDS + FREQUENCIES + OVERSIZED, GUARDS + PROFILES + FINAL, [], OVERSIZED + RETYPED]


class Warehouse:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.rows = {}
        self.made = 0

    def record(self, name=None):
        choice, self.made = self.chance.choice, self.made + 1
        name = name or f"r{self.chance.randrange(100):02}{self.made}"
        phone, ssn = (
            choice([None, *map(str, range(14))]),
            choice([None] * 20 + list("abcdefghijkl")),
        )
        self.rows[name] = [
            name,
            choice(NAMES),
            choice("xxxyyz"),
            phone,
            ssn,
            choice(["1", "2.5", None]),
        ]
        return name

    def change(self):
        """The rows of a --changes file."""
        touched = self.chance.sample(sorted(self.rows), 3)
        written = [self.record(), self.record(), self.record(touched[0]), touched[1]]
        return [[*self.rows[name], "no"] for name in written] + [
            [*self.rows.pop(touched[2]), "yes"]
        ]


def decide(chance, store):
    opened, keys = matching.open_store(store), keys_in(store)
    largest = Counter(keys[name] for name in sorted(keys)).most_common(1)[0][0]
    mates = sorted(name for name in keys if keys[name] == largest)
    others = sorted(set(keys) - set(mates))
    try:
        made = [opened.unmerge(*chance.sample(mates, 2)), opened.merge(*chance.sample(others, 2))]
    except matching.MatchlakeError as error:
        assert "contradicts" in str(error)
    else:
        if made[0] > 1:
            opened.undo(made[0] - 2)


def from_scratch(spark, policy, rows, store):
    tables = DeltaTables(spark, str(store))
    arrival = Arrival([Input(frame_of(spark, rows, COLUMNS), "all")], 1)
    decided = pairs_frame(tables, decided_pairs(read_decisions(tables)))
    frames = compute(Job(policy, arrival, Scratch(spark, None).hold, decided=decided)).tables
    return lambda name: [row.asDict() for row in frames[name].collect()]


def without_keys(table):
    """Keys depend on history, so each stands here as the lowest record that holds it."""
    keys = sorted(table("match_keys"), key=lambda row: row["record_id"], reverse=True)
    lowest = {row[key]: row["record_id"] for row in keys for key in row if key.endswith("_key")}
    found = {"match_keys": keys, "golden_records": table("golden_records"), "links": table("links")}
    return {
        name: sorted(str([lowest.get(value, value) for value in row.values()]) for row in rows)
        for name, rows in found.items()
    }


def check_keys(before, after, births):
    """A key goes to its largest part; a cluster keeps its largest key, then its oldest."""
    parts = {}
    for record in sorted(set(before) & set(after)):
        parts.setdefault((before[record], after[record]), []).append(record)
    ranked = sorted(parts, key=lambda part: (-len(parts[part]), births[part[0]], parts[part][0]))
    claims = dict(reversed(ranked))
    heirs = {new: old for old, new in reversed(ranked) if claims[old] == new}
    assert heirs
    for key in set(after.values()):
        assert key == heirs[key] if key in heirs else key not in births


@pytest.mark.parametrize("seed", [int(n) for n in os.environ.get("NIGHT_SEEDS", "0").split(",")])
def test_every_night_equals_a_run_from_scratch(spark, tmp_path, monkeypatch, seed):
    index_as_if_large(monkeypatch)
    warehouse, store = Warehouse(seed), tmp_path / "store"
    for _ in range(45):
        warehouse.record()
    first, second = (POLICIES[(seed + n) % len(POLICIES)] for n in (0, 1))
    keys, births = {}, {}
    for night, overrides in enumerate([first, first, first, second, second, second + SURVIVAL]):
        policy = matching.parse_policy(POLICY, overrides=overrides)
        changed = warehouse.change()
        if night in (2, 4):
            decide(warehouse.chance, store)
        everything = list(warehouse.rows.values())
        if night and warehouse.chance.random() < 0.6:
            matching.run(policy, frame_of(spark, changed, [*COLUMNS, "gone"]), store, changes=True)
        else:
            matching.run(policy, frame_of(spark, everything, COLUMNS), store)

        expected = without_keys(from_scratch(spark, policy, everything, store))
        assert without_keys(lambda name: read(store, name)) == expected, f"night {night}"
        before, keys = keys, keys_in(store)
        if night:
            check_keys(before, keys, births)
        births = dict.fromkeys(keys.values(), night) | births
