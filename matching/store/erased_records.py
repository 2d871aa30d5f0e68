"""Keeps erased records out of later runs. The store holds only a keyed digest of each one's name.

The key is random, and has a table of its own so that readers of the digests can be denied it.
"""

import secrets
from collections.abc import Collection, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import DEFAULT_SOURCE, RECORD, record_key
from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError, StoreDamagedError
from matching.store.erased_digests import ERASED_RECORDS, ERASURE_KEY, digest_of
from matching.store.record_names import RecordName, only_record, show_record, spelled


def remember(tables: DeltaTables, records: Sequence[str]) -> None:
    if not tables.existing([ERASED_RECORDS, ERASURE_KEY]):
        key = tables.spark.createDataFrame([(secrets.token_hex(32),)], "key string")
        tables.append(ERASURE_KEY, key.coalesce(1))
    tables.append(ERASED_RECORDS, _digests(tables, records).select("digest").coalesce(1))


def keyed_digest(tables: DeltaTables) -> Column:
    """Of each record's key, as the table of erased records has it."""
    return F.sha2(F.concat(F.lit(_key(tables)), F.col(RECORD)), 256).alias("digest")


def readmit(tables: DeltaTables, names: Sequence[RecordName], sources: Collection[str]) -> None:
    """An id alone is tried with each of `sources`. All the names are let in, or none."""
    readings = erased_called(tables, [spelled(name) for name in names], sources)
    erased = set().union(*readings.values())
    for name, records in readings.items():
        if not records:
            raise MatchlakeError(
                f'No erased record is named "{show_record(name)}". Name one as SOURCE:ID.'
            )
        only_record(name, {name: records})
    if erased:
        kept = tables.read(ERASED_RECORDS).join(_digests(tables, erased), "digest", "left_anti")
        tables.append(ERASED_RECORDS, kept.coalesce(1), "overwrite")
        tables.write_receipt(ERASED_RECORDS)


def erased_called(
    tables: DeltaTables, names: Collection[str], sources: Collection[str]
) -> dict[str, set[str]]:
    """For each spelled name, the keys of the erased records that it fits."""
    readings = {name: _readings(name, sources) for name in names}
    erased: set[str] = set()
    if readings and tables.exists(ERASED_RECORDS):
        digests = _digests(tables, set().union(*readings.values()))
        found = digests.join(tables.read(ERASED_RECORDS), "digest", "left_semi")
        erased = {row[RECORD] for row in found.collect()}
    return {name: records & erased for name, records in readings.items()}


def _readings(name: str, sources: Collection[str]) -> set[str]:
    """The record keys that a name may stand for. Both a source and an id may hold colons."""
    colons = (place for place, letter in enumerate(name) if letter == ":")
    whole = (record_key(name[:place], name[place + 1 :]) for place in colons)
    return {name, *whole, *(record_key(source, name) for source in {DEFAULT_SOURCE, *sources})}


def _digests(tables: DeltaTables, records: Collection[str]) -> DataFrame:
    key = _key(tables)
    rows = [(record, digest_of(key, record)) for record in records]
    return tables.spark.createDataFrame(rows, f"{RECORD} string, digest string")


def _key(tables: DeltaTables) -> str:
    if not (tables.exists(ERASURE_KEY) and (rows := tables.read(ERASURE_KEY).collect())):
        raise StoreDamagedError(tables.location, [f'the table "{ERASURE_KEY}" is missing'])
    return str(rows[0]["key"])
