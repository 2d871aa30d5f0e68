"""Random nights on one store, each held to a run from scratch. NIGHT_SEEDS=1,2,3 plays others."""

import os
import random
from collections import Counter

import pytest

import matching
from matching.clusters.decisions import decided_pairs
from matching.engine.delta.tables import DeltaTables
from matching.engine.scratch import Scratch
from matching.engine.session import spark_session
from matching.pipeline.flow import compute
from matching.pipeline.job import Job
from matching.pipeline.measures.statistics import TALLIED, tally
from matching.pipeline.records.arrival import Arrival
from matching.sources.intake import Input
from matching.store.decisions import pairs_frame, read_decisions
from matching.store.publishing import snapshot_of
from matching.store.review import open_links
from matching.store.runs import find_run
from tests.stores import (
    contents,
    first_quick,
    frame_of,
    index_as_if_large,
    join_as_if_large,
    keys_in,
    read,
)

SEEDS = os.environ.get("NIGHT_SEEDS")
SEEDS = [int(seed) for seed in SEEDS.split(",")] if SEEDS else range(20)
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
MORE_COUNTS = ["rules.person.compare.1.term_frequency=1", "fields.phone={max_names: 1}"]
TERMS = ["rules.person.compare.0.using=tfidf", "rules.person.compare.0.grams=2"]
OVERSIZED = ["max_window=12", "neighbours=3"]
PROFILES = ["clustering={method: profile, rule: person, margin: 3}"]
SURVIVAL = ["golden.pick=[longest]"]
FINAL = ["final={rules: [person], guards: {max_size: 2}}"]
RETYPED = ["fields.name=text"]
# A night with the policy of the night before is the one that reuses most.
POLICIES = [
    GUARDS + FREQUENCIES + OVERSIZED,
    GUARDS + PROFILES + FINAL,
    FREQUENCIES + MORE_COUNTS + TERMS,
    OVERSIZED + RETYPED,
]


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


def decide(chance, opened, keys):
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


def check_figures(spark, store):
    """A night updates the last run's counts, and must arrive at those of the whole."""
    tables = DeltaTables(spark, str(store))
    snapshot = snapshot_of(tables, run := find_run(tables))
    decided = pairs_frame(tables, decided_pairs(read_decisions(tables)))
    whole = {name: rows for name in TALLIED if (rows := snapshot.read(name)) is not None}
    counted, kept = tally(snapshot.plan, whole, decided), run.state.tally
    assert all(counted.get(group, {}) == kept.get(group, {}) for group in {*counted, *kept})
    assert run.statistics["to_review"] == open_links(snapshot, decided).count()


def check_keys(nights, successors, after):
    """A key goes to the part with most of its original records, then of all that claim it.

    A cluster keeps the key that most of its records have had, then a living one, then the oldest.
    """
    before, born, since = nights[-1], {}, {}
    for night, keys in enumerate(nights):
        for record, key in keys.items():
            born.setdefault(key, night)
            since.setdefault(record, {}).setdefault(key, night)
    parts, holders = {}, Counter()
    for record in sorted(set(before) & set(after)):
        for key, night in since[record].items():
            holders[key, after[record]] += 1
            if before[record] in (key, successors.get(key)):
                is_original = night <= max(born[key], min(since[record].values()))
                parts.setdefault((key, after[record]), {})[record] = is_original

    def for_the_key(part):
        return -sum(parts[part].values()), -len(parts[part]), min(parts[part])

    def for_the_cluster(part):
        return -holders[part], part[0] in successors, born[part[0]], min(parts[part]), part[0]

    claims = dict(sorted(parts, key=for_the_key, reverse=True))
    heirs = {new: old for old, new in sorted(claims.items(), key=for_the_cluster, reverse=True)}
    assert heirs
    for key in set(after.values()):
        assert key == heirs[key] if key in heirs else key not in born


def play(seed, store, engines, policies, **options):
    """Runs a night on each engine with each policy's overrides, and yields after each."""
    warehouse = Warehouse(seed)
    for _ in range(45):
        warehouse.record()
    for night, (engine, overrides) in enumerate(zip(engines, policies, strict=True)):
        spark, policy = spark_session(engine), matching.parse_policy(POLICY, overrides=overrides)
        changed = warehouse.change()
        if night and warehouse.chance.random() < 0.4:
            decide(warehouse.chance, matching.open_store(store, spark), keys_in(store))
        everything = list(warehouse.rows.values())
        if night and warehouse.chance.random() < 0.6:
            changes = frame_of(spark, changed, [*COLUMNS, "gone"])
            matching.run(policy, changes, store, changes=True, **options)
        else:
            matching.run(policy, frame_of(spark, everything, COLUMNS), store, **options)
        yield policy, everything


@pytest.mark.parametrize("seed", first_quick(SEEDS))
def test_every_night_equals_a_run_from_scratch(spark, tmp_path, monkeypatch, seed):
    if seed % 3:
        index_as_if_large(monkeypatch)
    if seed % 5 == 1:
        join_as_if_large(monkeypatch)
    usual, other = (POLICIES[n % len(POLICIES)] for n in (seed, seed + seed // len(POLICIES)))
    # Half of the seeds go on to a night with a changed policy.
    policies = [usual, usual] + [other + SURVIVAL] * (seed % 5 == 0 or seed >= 12)
    nights, successors = [], {}
    for night, (policy, rows) in enumerate(play(seed, tmp_path, [spark] * len(policies), policies)):
        keys = keys_in(tmp_path)
        if night:
            expected = without_keys(from_scratch(spark, policy, rows, tmp_path))
            assert without_keys(lambda name: read(tmp_path, name)) == expected, f"night {night}"
            check_keys(nights, successors, keys)
            check_figures(spark, tmp_path)
        nights.append(keys)
        if (tmp_path / "redirects").exists():
            successors = {
                row["retired_key"]: row["match_key"] for row in read(tmp_path, "redirects")
            }


@pytest.mark.long
def test_the_engine_of_a_night_changes_nothing(jvm, tmp_path, monkeypatch):
    index_as_if_large(monkeypatch)
    embedded = matching.embedded_session()
    policies = [POLICIES[0], POLICIES[0], POLICIES[1]]
    orders = {"spark": [jvm] * 3, "embedded": [embedded] * 3, "both": [embedded, jvm, embedded]}
    tables = {name: [] for name in orders}
    for name, engines in orders.items():
        resolver = "graphframes" if name == "spark" else "auto"
        for night in play(1, tmp_path / name, engines, policies, resolver=resolver):
            tables[name].append(contents(tmp_path / name))
            policy, rows = night
    assert tables["spark"] == tables["embedded"] == tables["both"]
    for name, other in (("spark", embedded), ("embedded", jvm)):
        quiet = matching.run(policy, frame_of(spark_session(other), rows, COLUMNS), tmp_path / name)
        assert not quiet.published
