"""Random days of puts, deletions and lookups, each followed by a run and by one from scratch."""

import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession

import matching
from benchmarks.data import TRUTH, kept
from matching.demo.customers import generate_customers
from matching.policy.loading import Policy

SAME = "the night's"

Record = dict[str, Any]


def write_histories(
    records: int = 10_000,
    days: int = 2,
    puts: int = 1400,
    seed: int = 0,
    policy: Path | None = None,
) -> None:
    """Counts the keys that puts were given, by what the night made of them.

    By default the policy is learned.
    """
    spark = matching.embedded_session()
    rows = generate_customers(records + days * puts, seed).drop(columns=TRUTH)
    pool = rows.sample(frac=1, random_state=seed).drop(columns="record_id").to_dict("records")

    def learn(folder: Path) -> None:
        others = generate_customers(records).drop(columns=TRUTH)
        learned = matching.init(others, id="record_id", spark=spark)
        (folder / "policy.yaml").write_text(learned.text)

    policy = policy or kept(f"history-policy-{records}", learn) / "policy.yaml"
    loaded = matching.load_policy(policy)
    with tempfile.TemporaryDirectory() as folder:
        history = History(spark, loaded, Path(folder), pool[:records], pool[records:], seed)
        for day in range(days):
            history.day(puts)
            history.night(with_export=bool(day % 2))
    print(f"After each of {days} nights, the clusters were those of a run from scratch.")
    for outcome, count in (history.keys + history.lookups).most_common():
        print(f"{count:8,}  {outcome}")


@dataclass
class History:
    """`keys` counts the keys that were given, and `lookups` the lookups, by their outcome.

    Of the puts, `changes` change two values of a stored record. As many again delete one.
    """

    spark: SparkSession
    policy: Policy
    folder: Path
    first: Sequence[Record]
    later: list[Record]
    seed: int
    changes: float = 0.1
    keys: Counter[str] = field(default_factory=Counter)
    lookups: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._random, self._store = random.Random(self.seed), self.folder / "store"
        self._records = {f"r{number}": one for number, one in enumerate(self.first)}
        self._export = self._frame()
        matching.run(self.policy, self._export, self._store, spark=self.spark)
        self._lookup = matching.open_lookup(self._store)
        self._given: dict[str, str] = {}

    def day(self, puts: int) -> None:
        draw = self._random
        for _ in range(puts):
            if draw.random() < self.changes:
                name = draw.choice(list(self._records))
                assert self._lookup.delete("default", name).deleted
                del self._records[name]
                self._given.pop(name, None)
            name, values = f"w{len(self.later)}", self.later.pop()
            if draw.random() < self.changes:
                name, changed = draw.choice(list(self._records)), draw.sample(sorted(values), 2)
                values = self._records[name] | {column: values[column] for column in changed}
            self._put(name, values, looks_first=name not in self._records and draw.random() < 0.2)

    def night(self, with_export: bool) -> None:
        """The export is that of the first night, so it is older than every write."""
        given = self._given.items()
        evening = {name: self._lookup.record("default", name).match_key for name, _ in given}
        export = self._export if with_export else None
        matching.run(None, export, self._store, spark=self.spark, accept=True)
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        matching.run(self.policy, self._frame(), scratch, spark=self.spark)
        night = _keys(self.spark, self._store)
        assert _clusters(night) == _clusters(_keys(self.spark, scratch))
        for name, key in given:
            found = self._lookup.cluster(key)
            cause = "a later write" if evening[name] == night[name] else "the night"
            if key == night[name]:
                self.keys[SAME] += 1
            elif found and found.match_key == night[name]:
                self.keys[f"leads to the night's: {cause} joined its cluster to another"] += 1
            elif found:
                self.keys[f"stays with other records: {cause} split its cluster"] += 1
            else:
                self.keys["leads nowhere"] += 1
        self._given = {}

    def _put(self, name: str, values: Record, looks_first: bool) -> None:
        answer = self._lookup.find(values, "default") if looks_first else None
        written = self._lookup.put("default", name, values)
        self._records[name], self._given[name] = values, written.match_key
        if answer:
            foretold = answer.matches[0].match_key if answer.verdict == "match" else None
            agrees = foretold == (None if written.created else written.match_key)
            self.lookups[f"lookups that {'foretold' if agrees else 'differed from'} the put"] += 1

    def _frame(self) -> pd.DataFrame:
        named = ({self.policy.settings.record.id: n} | one for n, one in self._records.items())
        return pd.DataFrame(named)


def _keys(spark: SparkSession, store: Path) -> dict[str, str]:
    keys = matching.open_store(store, spark).table("match_keys").select("record_id", "match_key")
    return dict(keys.collect())


def _clusters(keys: dict[str, str]) -> set[frozenset[str]]:
    members: dict[str, set[str]] = {}
    for record, key in keys.items():
        members.setdefault(key, set()).add(record)
    return set(map(frozenset, members.values()))
