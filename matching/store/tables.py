"""The store's tables as frames, and their public shapes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.code_stamp import code_stamps
from matching.columns import CLUSTER_SIZE, FINAL_KEY, MATCH_KEY
from matching.engine.layers import Layers
from matching.engine.sql import id_of, record_of, source_of
from matching.golden.overrides import Override
from matching.policy.loading import Policy
from matching.policy.plan import Plan
from matching.sources.readers import plan_for
from matching.store.table_names import (
    ENDS,
    FINAL_LINKS,
    GOLDEN_RECORDS,
    KEY_EVENTS,
    LINKS,
    MATCH_KEYS,
    NEAR_LINKS,
    RECORDS,
    REDIRECTS,
)

# The tables that a snapshot can have.
RESULT_TABLES = (
    RECORDS,
    MATCH_KEYS,
    GOLDEN_RECORDS,
    LINKS,
    NEAR_LINKS,
    FINAL_LINKS,
    KEY_EVENTS,
    REDIRECTS,
)


@dataclass(frozen=True)
class Snapshot:
    """The tables of one run. `read` gives None for a table that the run did not need.

    `input_run` is the last run that took input: its records are the new ones. `overrides` gives
    those that the run applied. `stamps` are those of the code that made the tables. `past` gives
    the earlier versions of records, in a frame for each generation. `layers` gives the standing
    versions of a table, where this is a store's latest run and has them.
    """

    read: Callable[[str], DataFrame | None]
    policy: Policy
    input_run: int
    overrides: Callable[[], list[Override]] = list
    stamps: Mapping[str, str] = field(default_factory=code_stamps)
    past: Callable[[], list[DataFrame]] = list
    layers: Callable[[str], Layers | None] = lambda _: None

    def table(self, name: str) -> DataFrame:
        found = self.read(name)
        assert found is not None, name
        return found

    @cached_property
    def records(self) -> DataFrame:
        """The index: users' columns, prepared columns, and the columns of `matching.columns`."""
        return self.table(RECORDS)

    @cached_property
    def links(self) -> DataFrame:
        """With record keys as left and right."""
        return keyed_pairs(self.table(LINKS))

    @cached_property
    def plan(self) -> Plan:
        return plan_for(self.policy, self.records)


def identity(record: str, prefix: str) -> list[Column]:
    return [source_of(record).alias(f"{prefix}_source"), id_of(record).alias(f"{prefix}_id")]


def public_pairs(pairs: DataFrame) -> DataFrame:
    """left and right become left_source, left_id, right_source and right_id."""
    rest = [name for name in pairs.columns if name not in ("left", "right")]
    return pairs.select(*identity("left", "left"), *identity("right", "right"), *rest)


def keyed_pairs(pairs: DataFrame) -> DataFrame:
    ends = [
        record_of(F.col(f"{end}_source"), F.col(f"{end}_id")).alias(end)
        for end in ("left", "right")
    ]
    return pairs.select(*ends, *(name for name in pairs.columns if name not in ENDS))


def key_columns(records: DataFrame) -> list[Column]:
    keys = [F.col(MATCH_KEY).alias("match_key"), F.col(CLUSTER_SIZE).alias("cluster_size")]
    return keys + [F.col(FINAL_KEY).alias("final_key")] * (FINAL_KEY in records.columns)


def match_keys(records: DataFrame) -> DataFrame:
    return records.select(
        source_of().alias("source"), id_of().alias("record_id"), *key_columns(records)
    )
