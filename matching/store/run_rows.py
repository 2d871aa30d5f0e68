"""What a row of the `runs` table says, whichever engine read it, or none."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from matching.errors import MatchlakeError
from matching.store.table_names import (
    GOLDEN_RECORDS,
    LINKS,
    MATCH_KEYS,
    RECORDS,
    VERSIONED,
    Versioned,
)

# Raise it in each release that adds to a table, to `RunState` or to a run's figures: older code
# must refuse such a store in plain words.
STORE_FORMAT = 2


@dataclass(frozen=True)
class RunState:
    """What the next run needs to know. `batch` is the mark of the stream's batch that it took.

    The runs from `history_from` on can be read, but for the `abandoned_runs`, which were damaged.
    `table_rows` has the rows of each pinned table, and `generations` the first run of each
    generation of each versioned table. Format 1 has no generations, as each of its runs pinned
    whole tables, and only it counts `recent_records`.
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
    generations: dict[str, list[int]] | None = None
    last_erase: int = 0
    # The run of each grouping that the store has ever had, as `Run.as_part` gives it.
    groupings: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The counts behind the run's figures, which the next run updates. Without them it counts anew.
    tally: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def purged_before(self) -> int:
        """A copy of an earlier run may hold records that have been erased since."""
        return max(self.last_erase, self.history_from)


@dataclass(frozen=True)
class Run:
    """`latest` is the store's newest run, if that is another and holds this one's rows."""

    run_id: int
    kind: str
    policy_fingerprint: str
    statistics: dict[str, Any]
    state: RunState
    table_versions: dict[str, int] = field(default_factory=dict)
    finished_at: datetime | None = None
    latest: "Run | None" = field(default=None, compare=False, repr=False)

    @property
    def keeps_versions(self) -> bool:
        return self.state.generations is not None

    @property
    def is_before_an_erase(self) -> bool:
        return bool(self.latest and self.run_id < self.latest.state.last_erase)

    @property
    def folder_name(self) -> str:
        """With the time, as a store that is made anew numbers its runs from 1 again."""
        return f"run-{self.run_id}-{self.finished_at:%Y%m%d%H%M%S%f}"

    @property
    def groupings(self) -> list[str]:
        """Those that have keys. One that has left the policy has none."""
        return [name for name, one in self.state.groupings.items() if one["statistics"]["records"]]

    def within(self, grouping: str) -> "Run":
        """A grouping's part in this run. Its tables are those of `DeltaTables.within`."""
        part = self.state.groupings[grouping]
        latest = self.latest and self.latest.within(grouping)
        own: dict[str, Any] = part | {"state": RunState(**part["state"])}
        return replace(self, **own, latest=latest)

    def as_part(self) -> dict[str, Any]:
        own = ("policy_fingerprint", "statistics", "table_versions")
        return {name: getattr(self, name) for name in own} | {"state": asdict(self.state)}

    def base_of(self, table: Versioned) -> str:
        """The table that has this run's standing rows."""
        return table.base if self.keeps_versions else table.name

    def rows_of(self, table: str) -> int | None:
        """A run of the first release did not count its tables, but its figures tell of some."""
        counted = self.state.table_rows
        return counted[table] if table in counted else self.rows_by_figures().get(table)

    def rows_by_figures(self) -> dict[str, int]:
        rows = {
            MATCH_KEYS: self.statistics["records"],
            GOLDEN_RECORDS: self.statistics["keys"],
            LINKS: sum(self.statistics["links"].values()),
        }
        has_recent = VERSIONED[RECORDS].recent in self.table_versions
        return rows if has_recent else rows | {RECORDS: rows[MATCH_KEYS]}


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
