"""Takes records out of every run, and leaves all other history as it is."""

import secrets
from collections.abc import Sequence
from functools import partial

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from matching.columns import (
    CLUSTER_SIZE,
    COMPONENT,
    ERASED,
    FROM_RUN,
    MATCH_KEY,
    PIVOT,
    PREFIX,
    RECORD,
    TO_RUN,
)
from matching.engine.frames import Hold, Selection, joinable, together, union
from matching.engine.sql import record_of
from matching.store.draft import Draft
from matching.store.table_names import ENDS, GOLDEN_RECORDS, RECORDS, VERSIONED

_KEY, _START, _END, _LABEL = (f"{PREFIX}span_{name}" for name in ("key", "start", "end", "label"))


def erase_versions(draft: Draft, records: Sequence[str], hold: Hold) -> None:
    """Each run then reads as if it had never had these records, but that its keys stay.

    The golden records that they had a part in keep only their keys, marked `ERASED`.
    """
    # A component is named after its lowest record.
    labels = pd.DataFrame({_KEY: records, _LABEL: [secrets.token_hex(16) for _ in records]})
    labelled = joinable(draft.tables.spark.createDataFrame(labels), len(records))
    erased, index = Selection.counted(labelled.select(_KEY), len(records)), VERSIONED[RECORDS]
    memberships = (
        erased.keep(draft.versions(index, number)).select(MATCH_KEY, FROM_RUN, TO_RUN)
        for number in draft.generations(index)
    )
    spans = hold(union(memberships).toDF(_KEY, _START, _END))
    keys = Selection.of(spans.select(_KEY).distinct(), hold)

    def of_records(versions: DataFrame) -> DataFrame:
        others = erased.drop(versions)
        mates = _cut(hold(keys.keep(others, MATCH_KEY)), MATCH_KEY, spans)
        cluster = Window.partitionBy(MATCH_KEY, FROM_RUN)
        counted = {PIVOT: F.min(RECORD).over(cluster), CLUSTER_SIZE: F.count("*").over(cluster)}
        rows = union([keys.drop(others, MATCH_KEY), hold(mates.withColumns(counted))])
        rows = rows.join(labelled, F.col(COMPONENT) == F.col(_KEY), "left")
        return rows.withColumn(COMPONENT, F.coalesce(_LABEL, COMPONENT)).drop(_KEY, _LABEL)

    def of_links(versions: DataFrame) -> DataFrame:
        for source, record_id in (ENDS[:2], ENDS[2:]):
            versions = erased.drop(versions, record_of(F.col(source), F.col(record_id)))
        return versions

    mends = {name: of_links for name, table in VERSIONED.items() if table.key == ENDS}
    mends |= {
        RECORDS: of_records,
        GOLDEN_RECORDS: partial(without_golden_values, spans=spans, hold=hold),
    }
    together(*(partial(draft.rewrite, VERSIONED[name], mend) for name, mend in mends.items()))


def without_golden_values(versions: DataFrame, spans: DataFrame, hold: Hold) -> DataFrame:
    """Blanks versions of golden records in some spans: each a key, a first run and an end."""
    spans = spans.toDF(_KEY, _START, _END)
    keys = Selection.of(spans.select(_KEY).distinct(), hold)
    pieces = hold(_cut(hold(keys.keep(versions, "match_key")), "match_key", spans))
    had_part = F.expr(f"match_key = {_KEY} AND {FROM_RUN} >= {_START} AND {FROM_RUN} < {_END}")
    blanked = pieces.join(spans, had_part, "left_semi").select("match_key", FROM_RUN, TO_RUN)
    kept = [keys.drop(versions, "match_key"), pieces.join(spans, had_part, "left_anti")]
    return union([*kept, blanked.withColumn(ERASED, F.lit(True))])


def _cut(versions: DataFrame, key: str, spans: DataFrame) -> DataFrame:
    """Cuts versions wherever a version or a span of their key begins or ends."""
    every = union([versions.select(key, FROM_RUN, TO_RUN).toDF(_KEY, _START, _END), spans])
    points = every.select(_KEY, F.explode(F.array(_START, _END)).alias(_START)).distinct()
    pieces = points.withColumn(_END, F.lead(_START).over(Window.partitionBy(_KEY).orderBy(_START)))
    within = F.expr(f"{key} = {_KEY} AND {_START} >= {FROM_RUN} AND {_START} < {TO_RUN}")
    cut = versions.join(pieces, within).withColumns({FROM_RUN: F.col(_START), TO_RUN: F.col(_END)})
    return cut.drop(_KEY, _START, _END)
