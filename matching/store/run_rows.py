"""What a row of the `runs` table says, whichever engine read it, or none."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from matching.errors import MatchlakeError
from matching.store.table_names import GOLDEN_RECORDS, LINKS, MATCH_KEYS, RECENT_RECORDS, RECORDS

# Raise it in each release that adds to a table, to `RunState` or to a run's figures: older code
# must refuse such a store in plain words.
STORE_FORMAT = 2


@dataclass(frozen=True)
class RunState:
    """What the next run needs to know. `history_from` is the oldest run that can still be read.

    `recent_records` is at least the number of rows in that table. `table_rows` has the exact rows
    of each pinned table. `abandoned_runs` are those that a rollback from a damaged run left behind.
    `batch` is the mark of the stream's batch that the run took.
    """

    policy: str
    fingerprints: dict[str, str]
    conventions: dict[str, dict[str, bool]]
    input_run: int
    decisions_seen: int = 0
    has_irregular_windows: bool = False
    history_from: int = 1
    recent_records: int = 0
    table_rows: dict[str, int] = field(default_factory=dict)
    abandoned_runs: list[int] = field(default_factory=list)
    batch: str | None = None
    # The last number in the log of live writes that the run took in.
    writes_seen: int = 0


@dataclass(frozen=True)
class Run:
    run_id: int
    kind: str
    policy_fingerprint: str
    statistics: dict[str, Any]
    state: RunState
    table_versions: dict[str, int] = field(default_factory=dict)
    finished_at: datetime | None = None

    def rows_of(self, table: str) -> int | None:
        """A run of the first release did not count its tables, but its figures tell of some."""
        return self.state.table_rows.get(table, self.rows_by_figures().get(table))

    def rows_by_figures(self) -> dict[str, int]:
        rows = {
            MATCH_KEYS: self.statistics["records"],
            GOLDEN_RECORDS: self.statistics["keys"],
            LINKS: sum(self.statistics["links"].values()),
        }
        return rows if RECENT_RECORDS in self.table_versions else rows | {RECORDS: rows[MATCH_KEYS]}


def run_of(row: Mapping[str, Any], finished_at: datetime) -> Run:
    return Run(
        row["run_id"],
        row["kind"],
        row["policy_fingerprint"],
        json.loads(row["statistics"]),
        RunState(**json.loads(row["state"])),
        dict(row["table_versions"]),
        finished_at,
    )


def check_format(store: object, version: int) -> None:
    if version > STORE_FORMAT:
        raise MatchlakeError(
            f"The store {store} has format version {version}; this "
            f"Matchlake reads version {STORE_FORMAT}. Upgrade Matchlake."
        )
