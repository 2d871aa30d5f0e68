"""Some windows by their keys, for a message. Keys are made of record values."""

from dataclasses import dataclass

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD
from matching.engine.collecting import collect
from matching.fields.window_keys import keys_of_record, show_key
from matching.pipeline.pairs.window_counts import memberships
from matching.pipeline.records.window_numbers import window_numbers
from matching.windows.passes import Matching


@dataclass(frozen=True)
class NamedWindow:
    pass_name: str
    key: str
    records: int


def name_windows(
    records: DataFrame, matching: Matching, windows: DataFrame, most: int
) -> list[NamedWindow]:
    """The largest of some counted windows. One member of each gives its key."""
    if not (largest := windows.orderBy(F.desc("size"), "window").limit(most).collect()):
        return []
    is_wanted = F.col("window").isin([one["window"] for one in largest])
    members = memberships(records, matching, RECORD).where(is_wanted)
    witnesses: dict[int, str] = dict(members.groupBy("window").agg(F.min(RECORD)).collect())
    numbers = (window_numbers(records, n).alias(str(n)) for n in range(len(matching.windows)))
    chosen = records.where(F.col(RECORD).isin(list(witnesses.values())))
    found = collect(chosen.select(*dict.fromkeys([RECORD, *matching.key_columns]), *numbers))
    rows = {row[RECORD]: row for row in found.to_pylist()}

    def key_of(window: int, position: int) -> str:
        row = rows[witnesses[window]]
        place = np.ravel(row[str(position)]).tolist().index(window)
        return show_key(keys_of_record(matching.windows[position], row)[place])

    return [
        NamedWindow(matching.pass_names[position], key_of(window, position), size)
        for window, position, size in ((one["window"], one["pass"], one["size"]) for one in largest)
    ]
