"""Tables with known entities, their harder variants, and the learner tried on them with no JVM."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.columns import DEFAULT_SOURCE, RECORD, RECORD_SEPARATOR, split_record_key
from matching.demo.customers import generate_customers
from matching.evaluation.grading import Accuracy, pairwise_accuracy
from matching.evaluation.sweep import sweep
from matching.learning.model import Hints, learn
from matching.learning.sample import Sample
from matching.learning.stage.sampling import in_fixed_order
from matching.learning.writer import write_policy
from matching.pipeline.in_memory import prepare_records, try_policy
from matching.policy.loading import Policy, parse_policy

_NOTES = "called about invoice late delivery asked for refund no answer left message next week"


@dataclass(frozen=True)
class Labelled:
    """`records` has record_id, maybe source, and data, all text. `entities` goes by record_id."""

    records: pd.DataFrame
    entities: pd.Series

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Labelled":
        records = table.drop(columns=["entity_id", "household_id"], errors="ignore")
        return cls(records, table.set_index("record_id")["entity_id"])

    @classmethod
    def read(cls, folder: Path) -> "Labelled":
        records, truth = (
            pd.read_csv(folder / name, dtype=str, keep_default_na=False, na_values="")
            for name in ("records.csv", "truth.csv")
        )
        return cls(records, truth.set_index("record_id")["entity_id"])

    @classmethod
    def generated(cls, count: int) -> "Labelled":
        return cls.of(generate_customers(count))

    @property
    def source(self) -> str | None:
        return "source" if "source" in self.records else None

    @property
    def columns(self) -> list[str]:
        return [name for name in self.records if name not in ("record_id", "source")]

    def without_headers(self) -> "Labelled":
        names = {name: f"c{number}" for number, name in enumerate(self.columns, 1)}
        return replace(self, records=self.records.rename(columns=names))

    def without_duplicates(self) -> "Labelled":
        again = self.records["record_id"].map(self.entities).duplicated()
        return replace(self, records=self.records[~again].reset_index(drop=True))

    def with_irrelevant_columns(self) -> "Labelled":
        rng, count = np.random.default_rng(0), len(self.records)
        moments = pd.Series(pd.to_datetime(rng.integers(16 * 10**8, 17 * 10**8, count), unit="s"))
        added = {
            "reference": [f"{number:012x}" for number in rng.integers(0, 2**48, count)],
            "created": moments.astype(str).to_numpy(),
            "last_order": rng.permutation(moments.dt.date.astype(str)),
            "balance": [f"{amount:.2f}" for amount in rng.lognormal(4, 1, count)],
            "batch": rng.integers(10_000, 100_000, count).astype(str),
            "segment": rng.choice(["gold", "silver", "bronze", "new"], count),
            "note": [" ".join(words) for words in rng.choice(_NOTES.split(), (count, 5))],
        }
        return replace(self, records=self.records.assign(**added))

    def with_disjoint_sources(self) -> "Labelled":
        """Half of the entities keep a record of the first source, the others one of another."""
        entities = pd.factorize(self.records["record_id"].map(self.entities))[0]
        is_first = self.records["source"] == self.records["source"].min()
        return replace(self, records=self.records[is_first == entities % 2]).without_duplicates()

    def sample(self, truth: bool = False) -> Sample:
        """As `init` draws it from a table that it can take whole."""
        sources = self.records.get("source", DEFAULT_SOURCE)
        keys = sources + RECORD_SEPARATOR + self.records["record_id"]
        rows = in_fixed_order(self.records.assign(**{RECORD: keys}))
        entities = pd.factorize(self.entities[rows["record_id"]])[0] if truth else None
        return replace(Sample.of(rows[self.columns], rows[RECORD]), entities=entities)

    def learn(self, hints: Hints | None = None, truth: bool = False) -> Policy:
        learned = learn(self.sample(truth), hints or Hints())
        return parse_policy(write_policy(*learned, "record_id", self.source))

    @staticmethod
    def stated_precision(policy: Policy) -> tuple[float, float]:
        """The range in the policy's opening comment; any figure, if it expects no merges."""
        stated = re.search(r"precision (\d\.\d+) to (\d\.\d+)", policy.text)
        return (float(stated[1]), float(stated[2])) if stated else (0, 1)

    def pivots(self, policy: Policy) -> pd.Series:
        """Each record's cluster, by record_id."""
        pivots = try_policy(policy, self._table()).pivots
        return pivots.rename(lambda key: split_record_key(key)[1])

    def accuracy(self, policy: Policy) -> Accuracy:
        pivots = self.pivots(policy)
        return pairwise_accuracy(pivots.to_numpy(), self.entities[pivots.index].to_numpy())

    def best_f1(self, policy: Policy) -> float:
        """At the best of the thresholds that `evaluate` sweeps, on all the records."""
        plan, prepared = prepare_records(policy, self._table())
        entities = self.records["record_id"].map(self.entities).to_numpy()
        return max((point.f1 for point in sweep(plan.main, prepared, entities)), default=0)

    def merged(self, policy: Policy) -> float:
        """The share of the records that are in a cluster with another."""
        return self.pivots(policy).duplicated(keep=False).mean()

    def _table(self) -> pa.Table:
        schema = pa.schema([(name, pa.string()) for name in self.records])
        return pa.Table.from_pandas(self.records, schema)
