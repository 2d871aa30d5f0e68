"""Everything in a store, beside the tables that a run pins, that can hold something of a record.

`erase` reaches what is listed here, the log of live writes, and nothing else. `vacuum` and the
store's checks cover the tables among them.
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame

from matching.engine.delta.tables import DeltaTables
from matching.store import decisions, erased_records, stops
from matching.store.labels import LABELS, SAMPLES
from matching.store.lookup_cache import LookupCache, copy_folder
from matching.store.referrals import REFERRALS
from matching.store.runs import DECISIONS, find_run


@dataclass(frozen=True)
class Holder:
    """`forget` removes all that is held of the records with these keys, and may be called again.

    A holder is a Delta `table`, whose old versions go too.
    `records` gives the keys that it names, in one column, where they can outlast their records.
    """

    forget: Callable[[DeltaTables, Sequence[str]], None]
    table: str
    records: Callable[[DeltaTables], DataFrame] | None = None


def remove_lookup_copies(tables: DeltaTables) -> None:
    """An index of the erase's own run may be there already, and has nothing to forget."""
    folder, run = tables.folder or copy_folder(tables.location), find_run(tables)
    if (cache := LookupCache(folder)).folder.exists():
        with cache.locked():
            cache.remove_all_but(run)
    for copy in () if tables.folder else set(folder.glob("run-*")) - {folder / run.folder_name}:
        shutil.rmtree(copy, ignore_errors=True)  # A server may be removing it too.


HOLDERS = (
    # First, so that no night brings the records back if the rest fails.
    Holder(erased_records.remember, erased_records.ERASED_RECORDS),
    Holder(decisions.forget, DECISIONS, decisions.named_records),
    Holder(LABELS.forget, LABELS.name, LABELS.named_records),
    Holder(lambda tables, _: stops.forget_examples(tables), stops.STOPS),
    Holder(SAMPLES.forget, SAMPLES.name, SAMPLES.named_records),
    Holder(REFERRALS.forget, REFERRALS.name, REFERRALS.named_records),
)

HOLDER_TABLES = (*(one.table for one in HOLDERS), erased_records.ERASURE_KEY)
