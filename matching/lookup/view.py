"""The records as one request sees them: a run's index, with the waiting writes over it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from matching.columns import RECORD
from matching.fields.frequencies import Frequency
from matching.fields.preparation import one_batch
from matching.keys.heirs import Claim
from matching.lookup.index import LookupIndex
from matching.lookup.mapped_tables import KEY
from matching.lookup.overlay import GONE, Overlay, Place
from matching.scoring.overlaps import expand_ranges
from matching.store.write_log import Journal, Promise

LINKS = pa.schema(
    {"left": "int32", "right": "int32", "rule": "string", "score": "float64", "action": "string"}
)


class View:
    """Records are known by their rows, and clusters by their match keys."""

    def __init__(
        self, index: LookupIndex, overlay: Overlay | None = None, journal: Journal | None = None
    ) -> None:
        self.index, self.served = index, index.served
        self.overlay, self._journal = overlay or Overlay(), journal
        self._golden_rows: dict[str, int | None] = {}

    @property
    def next_row(self) -> int:
        return len(self.index.values) + self.overlay.totals.rows

    @property
    def record_count(self) -> int:
        return len(self.index.values) + self.overlay.totals.records

    def values(self, rows: np.ndarray, names: Sequence[str] | None = None) -> pa.RecordBatch:
        is_put = rows >= len(self.index.values)
        stored = self.index.values.take(rows[~is_put], names)
        if not is_put.any():
            return stored
        put = pa.RecordBatch.from_pylist(self.overlay.values(rows[is_put].tolist()), stored.schema)
        both = one_batch([stored, put])
        is_in_order = is_put[len(stored) :].all()
        return both if is_in_order else both.take(np.argsort(np.argsort(is_put, kind="stable")))

    def components(self, rows: np.ndarray) -> np.ndarray:
        """`GONE` for a row that a write has deleted or replaced."""
        found = np.full(len(rows), GONE, np.int64)
        is_stored = rows < len(self.index.values)
        found[is_stored] = self.index.places.numbers("component")[rows[is_stored]]
        wanted = rows.tolist()
        if here := {one.row: one.component for one in self.overlay.places("row", wanted)}:
            found[:] = list(map(here.get, wanted, found.tolist()))
        return found

    def places(self, rows: np.ndarray) -> list[Place]:
        wanted = rows.tolist()
        here = {one.row: one for one in self.overlay.places("row", wanted)}
        stored = self.stored_places([row for row in wanted if row not in here])
        here |= {one.row: one for one in stored}
        return [here[row] for row in wanted]

    def stored_places(self, rows: list[int]) -> list[Place]:
        """As the run left them, but for the pivot."""
        if not rows:
            return []
        component, cluster, born = (
            self.index.places.numbers(name)[rows].tolist()
            for name in ("component", "cluster", "born")
        )
        records = self.index.values.take(rows, [RECORD]).column(0).to_pylist()
        keys = self.index.golden.take(cluster, ["match_key"]).column(0).to_pylist()
        self._golden_rows.update(zip(keys, cluster, strict=True))
        return list(map(Place, rows, records, component, rows, keys, keys, born))

    def places_of(self, records: Sequence[str]) -> dict[str, Place]:
        """Of those that exist."""
        here = self.overlay.places("record", records)
        others = set(records) - {one.record for one in here}
        rows = (self.index.values.row_of(RECORD, record) for record in others)
        found = here + self.stored_places([row for row in rows if row is not None])
        return {one.record: one for one in found if one.component != GONE}

    def holders(self, kind: int, digests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows under some digests, gone ones too, and for each the number of its digest."""
        table = self.index.postings[kind]
        owners, places = expand_ranges(*table.ranges(digests))
        put = self.overlay.postings(np.full(len(digests), kind), digests)
        return joined_with(owners, table.numbers("row")[places], put)

    def component_sizes(self, components: np.ndarray) -> np.ndarray:
        """Members and links together."""
        sizes = self.index.components.ranges(components)[1] + self.index.links.ranges(components)[1]
        here = self.overlay.component_sizes(components.tolist())
        return np.array(list(map(here.get, components.tolist(), sizes.tolist())), np.int64)

    def contents(
        self, components: np.ndarray
    ) -> tuple[tuple[np.ndarray, np.ndarray], tuple[np.ndarray, pa.Table]]:
        """The rows, and the `LINKS`, each with the number of its component among those given."""
        wanted = components.tolist()
        links = self.overlay.links(wanted)
        is_stored = np.array([one not in links for one in wanted])
        members: dict[int, list[int]] = {one: [] for one in wanted}
        for place in self.overlay.places("component", links):
            members[place.component].append(place.row)

        starts, sizes = self.index.components.ranges(components)
        owners, places = expand_ranges(starts, sizes * is_stored)
        stored = self.index.components.numbers("row")[places]
        rows = joined_with(owners, stored, [members[one] for one in wanted])

        starts, sizes = self.index.links.ranges(components)
        owners, places = expand_ranges(starts, sizes * is_stored)
        table = pa.table(self.index.links.take(places, LINKS.names))
        if more := [(n, *link) for n, one in enumerate(wanted) for link in links.get(one, ())]:
            numbers, *columns = map(list, zip(*more, strict=True))
            owners = np.r_[owners, numbers]
            table = pa.concat_tables([table, pa.table(columns, schema=LINKS)])
        return rows, (owners, table)

    def counts(self, kinds: np.ndarray, digests: np.ndarray) -> np.ndarray:
        """How many records hold each value or term. A kind is a frequency's position."""
        counts = np.zeros(len(digests), np.int64)
        for kind, table in enumerate(self.index.counts):
            (own,) = (kinds == kind).nonzero()
            if len(own) and len(table):
                held, wanted = table.numbers(KEY), digests[own]
                places = np.minimum(held.searchsorted(wanted), len(held) - 1)
                counts[own] = table.numbers("count")[places] * (held[places] == wanted)
        return counts + self.overlay.count_changes(kinds, digests)

    def count_sums(self, frequency: Frequency) -> np.ndarray:
        """The total of all counts, and that of their squares."""
        changes = self.overlay.totals.sums.get(frequency.column, 0)
        return np.asarray(np.add(self.index.count_sums[frequency], changes))

    def promises(self, **among: Sequence[str]) -> list[Promise]:
        """Those that no run has settled yet."""
        after = self.index.run.state.writes_seen
        return self._journal.promises(after, **among) if self._journal else []

    def claims(self, places: Sequence[Place]) -> list[Claim]:
        """The keys that these records have had, with their pivots as clusters."""
        promised = defaultdict(list)
        for promise in self.promises(record=[one.record for one in places]):
            promised[promise.record].append((promise.key, True, promise.number))
        claims = []
        for place in places:
            had = [(place.published, False, place.born)] if place.published else []
            had += promised[place.record]
            for key, is_promised, born in {one[0]: one for one in reversed(had)}.values():
                ends = key == had[-1][0], key == had[0][0]
                claims.append(Claim(place.record, place.pivot, key, *ends, is_promised, born))
        return claims

    def is_taken(self, key: str) -> bool:
        """Whether the run gave a key to records that no write has touched, or a successor."""
        if self._golden_row(key) is None:
            return bool(self._redirect(key))
        return not self.overlay.places("published", [key])

    def golden(self, keys: Sequence[str]) -> list[dict[str, Any]]:
        """As published, but for the refusals that writes have brought. Empty for a new key."""
        found = self._published_golden(keys)
        if not (self.overlay.totals.writes and self._journal and self.index.refusals.columns):
            return found
        members = [one for one in self.overlay.places("key", keys) if one.component != GONE]
        for key, golden in zip(keys, found, strict=True):
            if golden and (own := [one for one in members if one.key == key]):
                seen = self.index.run.state.writes_seen
                writes = self._journal.writes_of([one.record for one in own], seen)
                joined = self._published_golden(sorted({one.published or key for one in own}))
                rows = [golden, *joined, *(one.columns or {} for one in writes)]
                golden |= self.index.refusals.among(rows)
        return found

    def _published_golden(self, keys: Sequence[str]) -> list[dict[str, Any]]:
        rows = [self._golden_row(key) for key in keys]
        found = self.index.golden.take([row for row in rows if row is not None]).to_pylist()
        by_key = {one.pop("match_key"): one for one in found}
        return [dict(by_key.get(key, ())) for key in keys]

    def groupings(self, key: str) -> dict[str, str | None]:
        """Such as its household_key. A key that no run has published has none yet."""
        table = self.index.groupings
        if table is None or (row := self._golden_row(key)) is None:
            return dict.fromkeys(table.rows.schema.names if table else ())
        return dict(table.take([row]).to_pylist()[0])

    def cluster(self, key: str) -> tuple[str, np.ndarray] | None:
        """The key or its successor, with its rows."""
        published = self.published_rows(key)
        taken_over = self.overlay.places("published", [key])
        rows = [one.row for one in self.overlay.places("key", [key]) if one.component != GONE]
        if len(members := np.array(rows if taken_over else [*published, *rows], np.int64)):
            return key, members
        successor = (
            _commonest(one.key for one in taken_over if one.component != GONE)
            or self._redirect(key)
            or self._key_of(list({one.record for one in self.promises(key=[key])}))
        )
        return self.cluster(successor) if successor else None

    def published_rows(self, key: str) -> np.ndarray:
        if (row := self._golden_row(key)) is None:
            return np.zeros(0, np.int32)
        (start,), (size,) = self.index.members.ranges([row])
        return self.index.members.numbers("row")[start : start + size]

    def _key_of(self, records: list[str]) -> str | None:
        return _commonest(one.key for one in self.places_of(records).values())

    def _redirect(self, key: str) -> str | None:
        row = self.index.redirects.row_of("retired_key", key)
        return None if row is None else self.index.redirects.rows["match_key"][row].as_py()

    def _golden_row(self, key: str) -> int | None:
        if key not in self._golden_rows:
            self._golden_rows[key] = self.index.golden.row_of("match_key", key)
        return self._golden_rows[key]


def joined_with(
    owners: np.ndarray, rows: np.ndarray, more: Iterable[Sequence[int]]
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their owners, and after them each owner's further rows."""
    if not any(more := list(more)):
        return owners, rows.astype(np.int64)
    more_owners = np.repeat(np.arange(len(more)), list(map(len, more)))
    return np.r_[owners, more_owners], np.r_[rows, np.fromiter(chain(*more), np.int64)]


def _commonest(keys: Iterable[str]) -> str | None:
    """As for a run's events, the lowest key wins a tie."""
    counts = Counter(keys)
    return min(counts, key=lambda key: (-counts[key], key), default=None)
