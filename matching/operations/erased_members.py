"""Takes erased records out of the history of each grouping, whose records are their clusters."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import (
    CHANGED_RUN,
    CLUSTER_SIZE,
    COMPONENT,
    DEFAULT_SOURCE,
    DIGEST,
    ERASED,
    FROM_RUN,
    MATCH_KEY,
    PENDING,
    PIVOT,
    RECORD,
    TO_RUN,
    born_in,
    record_key,
    state_column,
)
from matching.engine.frames import Selection, union
from matching.engine.sql import null
from matching.fields.spec import State
from matching.store import decisions
from matching.store.draft import Draft
from matching.store.erased_versions import erase_versions, without_golden_values
from matching.store.history import NEVER
from matching.store.table_names import DECISIONS, GOLDEN_RECORDS, RECORDS, VERSIONED
from matching.store.writing import Writing

_WITHOUT_VALUES = (
    *(RECORD, CHANGED_RUN, PENDING, COMPONENT, PIVOT, CLUSTER_SIZE, MATCH_KEY, born_in(MATCH_KEY)),
    *(FROM_RUN, TO_RUN, ERASED),
)


def erase_from_groupings(store: Writing, versions: DataFrame, records: Sequence[str]) -> None:
    """Before the erase's run. `versions` has the key and match key of every version of a record.

    A cluster that never had another record goes whole. Any other keeps its past memberships, but
    not its past values, as the erased may have given them.
    """
    if not (groupings := store.groupings()):
        return
    erased = _selection(store, records)
    theirs = erased.keep(versions).select(MATCH_KEY).distinct()
    shared = erased.drop(versions).join(F.broadcast(theirs), MATCH_KEY, "left_semi")
    every, lasting = (
        {record_key(DEFAULT_SOURCE, key) for (key,) in one.select(MATCH_KEY).distinct().collect()}
        for one in (theirs, shared)
    )
    for one in groupings.values():
        one.draft.writes_whole = True
        one.finish = partial(_forget, one, sorted(every - lasting), sorted(lasting))


def _forget(store: Writing, gone: list[str], lasting: list[str], draft: Draft) -> None:
    tables = store.tables
    if gone:
        erase_versions(draft, gone, store.scratch.hold)
    if lasting:
        _blank_past(store, _selection(store, lasting))
    for name in list(draft.run.table_versions):
        draft.restore(name)
    if tables.exists(DECISIONS):
        with tables.appending():
            decisions.forget(tables, gone)
            tables.write_receipt(DECISIONS)
            tables.vacuum([DECISIONS], 0)


def _blank_past(store: Writing, members: Selection) -> None:
    draft, index, is_past = store.draft, VERSIONED[RECORDS], F.col(TO_RUN) != NEVER
    every = (members.keep(draft.versions(index, one)) for one in draft.generations(index))
    spans = union(one.where(is_past).select(MATCH_KEY, FROM_RUN, TO_RUN) for one in every)
    spans = store.scratch.hold(spans)
    if spans.isEmpty():
        return

    def of_records(versions: DataFrame) -> DataFrame:
        theirs, blanks = members.keep(versions), {}
        for one in versions.schema:
            if one.name == DIGEST or one.name.startswith(state_column("")):
                # With no digest at all, a rollback would take the record for a deleted one.
                blanks[one.name] = F.lit(int(State.BLANK)).cast(one.dataType)
            elif one.name not in _WITHOUT_VALUES:
                blanks[one.name] = null(one.dataType)
        blanked = theirs.where(is_past).withColumns(blanks)
        return union([members.drop(versions), theirs.where(~is_past), blanked])

    draft.rewrite(index, of_records)
    of_golden = partial(without_golden_values, spans=spans, hold=store.scratch.hold)
    draft.rewrite(VERSIONED[GOLDEN_RECORDS], of_golden)


def _selection(store: Writing, records: Sequence[str]) -> Selection:
    frame = store.tables.spark.createDataFrame(pd.DataFrame({RECORD: records}))
    return Selection.counted(frame, len(records))
