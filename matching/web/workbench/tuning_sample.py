"""A sample of prepared records in which a rule still finds its pairs."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.columns import PIVOT, PREFIX, RECORD, window_column

_LUCK, _GROUP = f"{PREFIX}luck", f"{PREFIX}group"


def tuning_sample(records: DataFrame, passes: int, size: int, seed: int) -> DataFrame:
    """Whole windows, drawn by lot, and the whole clusters of their records where those are known.

    A uniform sample of a large table would hold hardly any two records that belong together.
    """
    lots = [_lot(records, window_column(position), seed) for position in range(passes)]
    luck = F.coalesce(F.array_min(F.array(*lots)), F.xxhash64(F.lit(seed), RECORD))
    group = F.col(PIVOT if PIVOT in records.columns else RECORD).alias(_GROUP)
    luckiest = records.select(group, luck.alias(_LUCK)).orderBy(_LUCK, _GROUP).limit(size)
    groups = luckiest.groupBy(_GROUP).agg(F.min(_LUCK).alias(_LUCK))
    drawn = records.select("*", group).join(F.broadcast(groups), _GROUP)
    return drawn.orderBy(_LUCK, _GROUP, RECORD).limit(size).drop(_LUCK, _GROUP)


def _lot(records: DataFrame, window: str, seed: int) -> Column:
    def of(key: Column) -> Column:
        return F.when(key.isNotNull(), F.xxhash64(F.lit(seed), F.lit(window), key))

    if isinstance(records.schema[window].dataType, T.ArrayType):
        return F.array_min(F.transform(window, of))
    return of(F.col(window))
