"""Everything in a store, beside the tables that a run pins, that can hold something of a record.

`erase` reaches what is listed here and nothing else. `vacuum` and the store's checks cover the
tables among them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame

from matching.engine.delta.tables import DeltaTables
from matching.store import decisions, erased_records
from matching.store.labels import LABELS, SAMPLES
from matching.store.lookup_cache import LookupCache
from matching.store.runs import DECISIONS, find_run


@dataclass(frozen=True)
class Holder:
    """`forget` removes all that is held of the records with these keys, and may be called again.

    A holder that is a Delta table has its name in `table`, so that its old versions go too.
    `records` gives the keys that it names, in one column, where they can outlast their records.
    """

    forget: Callable[[DeltaTables, Sequence[str]], None]
    table: str | None = None
    records: Callable[[DeltaTables], DataFrame] | None = None


def _remove_lookup_indexes(tables: DeltaTables, _: Sequence[str]) -> None:
    """An index of the erase's own run may be there already, and has nothing to forget."""
    if tables.folder and (cache := LookupCache(tables.folder)).folder.exists():
        with cache.locked():
            cache.remove_all_but(find_run(tables))


HOLDERS = (
    # First, so that no night brings the records back if the rest fails.
    Holder(erased_records.remember, erased_records.ERASED_RECORDS),
    Holder(decisions.forget, DECISIONS, decisions.named_records),
    Holder(LABELS.forget, LABELS.name, LABELS.named_records),
    Holder(SAMPLES.forget, SAMPLES.name, SAMPLES.named_records),
    Holder(_remove_lookup_indexes),
)

HOLDER_TABLES = (*(one.table for one in HOLDERS if one.table), erased_records.ERASURE_KEY)
