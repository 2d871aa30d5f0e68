"""The `golden_changes` view: what a copy of one run's golden records needs to become another's."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.engine.delta.tables import DeltaTables
from matching.engine.sql import column, null
from matching.errors import MatchlakeError, suggest
from matching.pipeline.golden_records.changes import golden_changes
from matching.policy.golden_columns import spelling
from matching.store.runs import Run, find_run, read_pinned, read_runs
from matching.store.tables import GOLDEN_RECORDS, REDIRECTS

_EMPTY_STORE = 0


def changes_table(
    tables: DeltaTables,
    since: int | None,
    run: Run,
    columns: Sequence[str] | None = None,
    old_values: bool = False,
) -> DataFrame:
    """With `columns`, the changes are those of a copy that holds no others."""
    if since is None:
        raise MatchlakeError(
            "golden_changes needs --since RUN: the run that your copy is of, or 0 if it is empty."
        )
    new = _only(read_pinned(tables, run, GOLDEN_RECORDS), columns)
    old = new.limit(0) if since == _EMPTY_STORE else _golden_records_of(tables, since, run)
    return golden_changes(old, new, _successors(tables, run), old_values)


def _golden_records_of(tables: DeltaTables, since: int, run: Run) -> DataFrame:
    try:
        found = find_run(tables, _through_vacuums(tables, since))
    except MatchlakeError as error:
        if 0 < since < run.run_id:
            raise MatchlakeError(
                f"{error} Export with --since 0, and drop from your copy the keys that it lacks."
            ) from None
        raise
    return read_pinned(tables, found, GOLDEN_RECORDS)


def _through_vacuums(tables: DeltaTables, run_id: int) -> int:
    """A vacuum publishes the golden records of the run before it, whose own files it may remove."""
    runs = read_runs(tables)
    vacuums = {run.run_id for run in runs if run.kind == "vacuum"}
    alike = run_id
    while alike + 1 in vacuums:
        alike += 1
    return alike if alike >= runs[0].state.history_from else run_id


def _only(golden: DataFrame, columns: Sequence[str] | None) -> DataFrame:
    if columns is None:
        return golden
    chosen = ["match_key"]
    for name in columns:
        if not (own := spelling(name, golden.columns)):
            raise MatchlakeError(f'There is no column "{name}". {suggest(name, golden.columns)}')
        chosen.append(own)
    return golden.select(*map(column, dict.fromkeys(chosen)))


def _successors(tables: DeltaTables, run: Run) -> DataFrame:
    if REDIRECTS not in run.table_versions:
        return tables.spark.range(0).select(null().alias("match_key"), null().alias("to_key"))
    redirects = read_pinned(tables, run, REDIRECTS).where(F.col("key_column") == "match_key")
    return redirects.select("retired_key", "match_key").toDF("match_key", "to_key")
