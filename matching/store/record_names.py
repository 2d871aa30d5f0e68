"""How people name a record, and which stored record they mean."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD, record_key, split_record_key
from matching.engine.sql import id_of, source_of
from matching.errors import MatchlakeError

# "ID", "SOURCE:ID" or (source, id).
RecordName = str | tuple[str, str]


def find_records(
    records: DataFrame, names: Sequence[RecordName], maybe_padded: bool = False
) -> list[str]:
    """The record key for each name. An id alone will do where only one source has it.

    Spaces around an id are part of it. With `maybe_padded`, for the cells of a file, they are
    dropped where no record has them.
    """
    if not names:
        return []
    exact = [spelled(name) for name in names]
    bare = [spelled(_stripped(name)) for name in names] if maybe_padded else exact
    found = records_called(records, {*exact, *bare})
    return [
        only_record(one if one in found else other, found)
        for one, other in zip(exact, bare, strict=True)
    ]


def spelled(name: RecordName) -> str:
    return record_key(*map(str, name)) if isinstance(name, tuple) else str(name)


def records_called(records: DataFrame, names: Collection[str]) -> dict[str, set[str]]:
    """For each spelled name that fits any, the keys of the records that it fits."""
    wanted = records.sparkSession.createDataFrame(pd.DataFrame({"name": sorted(set(names))}))
    spellings = F.array(F.col(RECORD), id_of(), F.concat_ws(":", source_of(), id_of()))
    known = records.select(F.explode(spellings).alias("name"), RECORD)
    found = defaultdict(set)
    for name, record in known.join(F.broadcast(wanted), "name").collect():
        found[name].add(record)
    return dict(found)


def only_record(name: str, found: Mapping[str, set[str]]) -> str:
    if name not in found:
        raise MatchlakeError(
            f'The store has no record "{show_record(name)}". Name one as ID or SOURCE:ID.'
        )
    if len(found[name]) > 1:
        choices = " or ".join(sorted(map(show_record, found[name])))
        raise MatchlakeError(f'Several sources have a record "{name}". Name it as {choices}.')
    return next(iter(found[name]))


def show_record(key: str) -> str:
    return ":".join(filter(None, split_record_key(key)))


def _stripped(name: RecordName) -> RecordName:
    return (name[0].strip(), name[1].strip()) if isinstance(name, tuple) else name.strip()
