"""What the records of a few clusters offer to their golden columns: all that an override hides."""

from collections.abc import Collection

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import MATCH_KEY, RECORD
from matching.pipeline.golden_records.recipes import RecipeWriter
from matching.policy.loading import Policy


class Offers:
    """The clusters of the `named` records, on the driver. People name these, so they are few."""

    def __init__(
        self, policy: Policy, records: DataFrame, named: Collection[str], columns: Collection[str]
    ) -> None:
        self.match_keys: dict[str, str] = {}
        self._values: dict[tuple[str, str], dict[str, str]] = {}
        if not named:
            return
        writer = RecipeWriter(policy, records, has_sources=False)
        read = [name for name in writer.origins if name in columns]
        wanted = records.sparkSession.createDataFrame(pd.DataFrame({RECORD: sorted(named)}))
        keys = records.join(F.broadcast(wanted), RECORD, "left_semi").select(MATCH_KEY)
        texts = (writer.source_text(name).alias(f"text_{n}") for n, name in enumerate(read))
        members = records.join(keys, MATCH_KEY, "left_semi").select(RECORD, MATCH_KEY, *texts)
        for record, key, *values in sorted(members.collect(), key=lambda row: row[0]):
            self.match_keys[record] = key
            for name, value in zip(read, values, strict=True):
                if value is not None:
                    self._values.setdefault((key, name), {}).setdefault(value, record)

    def beside(self, record: str, column: str) -> dict[str, str]:
        """Each distinct value in a record's cluster, with the lowest record that holds it."""
        return self._values.get((self.match_keys.get(record, ""), column), {})
