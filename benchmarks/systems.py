"""Known entities in files with unlike columns, which only the real `init` and `run` can map."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import matching
from benchmarks.labelled import Labelled
from matching.learning.model import Hints
from matching.policy.loading import Policy

# The sets that come as several files, with each file's column of ids.
ID_COLUMNS = {
    "three_systems": {"crm": "contact_id", "web": "user_id", "billing": "ACCT_NO"},
    "retailer": {"crm": "Id", "shop": "Customer ID", "news": "Subscriber", "donors": "Donor No"},
    "suppliers": {"erp": "LIFNR", "purchasing": "Vendor ID"},
}


@dataclass(frozen=True)
class Systems(Labelled):
    """`records` has the columns of every file. The files share ids, so record_id has the source."""

    headers: dict[str, list[str]]
    ids: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> "Systems":
        ids = ID_COLUMNS[folder.name]
        files = {
            name: pd.read_csv(
                folder / f"{name}.csv", dtype=str, keep_default_na=False, na_values=""
            )
            for name in ids
        }
        named = (
            table.assign(source=name, record_id=name + table[ids[name]])
            for name, table in files.items()
        )
        truth = pd.read_csv(folder / "truth.csv", dtype=str)
        entities = truth["entity_id"].set_axis(truth["source"] + truth["record_id"])
        headers = {name: list(table) for name, table in files.items()}
        return cls(pd.concat(named, ignore_index=True), entities, headers, ids)

    def learn(self, hints: Hints | None = None, truth: bool = False) -> Policy:
        known = self._truth() if truth else None
        return matching.init(
            self._inputs(), id=self.ids, truth=known, spark=matching.embedded_session()
        )

    def pivots(self, policy: Policy) -> pd.Series:
        with self._run(policy) as store:
            keys = store.table("match_keys").toPandas()
        return keys["match_key"].set_axis(keys["source"] + keys["record_id"])

    def best_f1(self, policy: Policy) -> float:
        with self._run(policy) as store:
            return max(point.f1 for point in store.evaluate(self._truth()).sweep)

    def _inputs(self) -> dict[str, pd.DataFrame]:
        return {name: own[self.headers[name]] for name, own in self.records.groupby("source")}

    def _truth(self) -> pd.DataFrame:
        records = self.records
        own_ids = records[list(self.ids.values())].bfill(axis=1).iloc[:, 0]
        entities = records["record_id"].map(self.entities)
        return records[["source"]].assign(record_id=own_ids, entity_id=entities)

    @contextmanager
    def _run(self, policy: Policy) -> Iterator[matching.Store]:
        spark = matching.embedded_session()
        with tempfile.TemporaryDirectory() as location:
            matching.run(policy, self._inputs(), location, spark=spark)
            yield matching.open_store(location, spark)
