"""The records of a batch that have too little to decide, and need a search."""

import logging
from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import functions as F

from matching.fields.nesting import plain_table
from matching.pipeline.records.index import Index
from matching.windows.layout import are_enough_to_match
from matching.wording import counted

logger = logging.getLogger(__name__)


def warn_of_too_little(index: Index) -> None:
    """Of the arriving records that would not even match their own copy."""
    linking = index.plan.main.linking

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in (plain_table(pa.Table.from_batches([one])) for one in batches if len(one)):
            yield pa.record_batch({"count": [int((~are_enough_to_match(linking, table)).sum())]})

    records = index.weighed(index.changed_rows).select(*linking.columns)
    if found := records.mapInArrow(count, "count long").agg(F.sum("count")).collect()[0][0]:
        logger.warning(
            "%s too little to match anyone, known or not. To find who holds their values, use "
            "`matchlake search`.",
            counted(found, "record has", "records have"),
        )
