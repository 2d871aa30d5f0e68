"""The golden records over time: `golden_changes` between two runs, and all of `golden_history`."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import ERASED, FROM_RUN, TO_RUN
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import union
from matching.engine.sql import beside, column, null, user_columns
from matching.errors import MatchlakeError, suggest
from matching.pipeline.golden_records.changes import golden_changes
from matching.pipeline.job import whole_snapshot
from matching.policy.golden_columns import spelling
from matching.sources.alignment import align
from matching.store.history import History
from matching.store.runs import Run, find_run, read_runs
from matching.store.table_names import GOLDEN_RECORDS, REDIRECTS, RUNS, VERSIONED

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
    snapshot = whole_snapshot(tables, run)
    new = _only(snapshot.table(GOLDEN_RECORDS), columns)
    old = new.limit(0) if since == _EMPTY_STORE else _golden_records_of(tables, since, run)
    successors = tables.spark.range(0).select(null().alias("match_key"), null().alias("to_key"))
    if (redirects := snapshot.read(REDIRECTS)) is not None:
        successors = redirects.select("retired_key", "match_key").toDF("match_key", "to_key")
    return golden_changes(old, new, successors, old_values)


def history_table(
    tables: DeltaTables, run: Run, key: str | None = None, columns: Sequence[str] | None = None
) -> DataFrame:
    """Each version of each golden record up to a run, or of one `key`, with its span of runs."""
    latest, table = run.latest or run, VERSIONED[GOLDEN_RECORDS]
    if not latest.keeps_versions:
        raise MatchlakeError(
            "An earlier release wrote this store. Its next run gives it a golden_history: "
            "`matchlake run --store STORE` needs no input."
        )
    history = History(tables, latest)
    # The newest first, so that its spelling and order of the columns hold.
    generations = [history.versions(table, number) for number in history.generations(table)[::-1]]
    rows = union(align(generations)).where(F.col(FROM_RUN) <= run.run_id)
    rows = rows if key is None else rows.where(F.col("match_key") == key)
    if latest.state.last_erase:  # A customer who is erased whole leaves no rows.
        rows = rows.join(rows.where(~F.col(ERASED)).select("match_key"), "match_key", "left_semi")
    rows = rows.withColumn(TO_RUN, F.when(F.col(TO_RUN) <= run.run_id, F.col(TO_RUN)))
    ours = ["match_key", "valid_from", "valid_to", "from_run", "to_run", "erased"]
    shown = beside(
        ours, [name for name in user_columns(_only(rows, columns)) if name not in ours[:1]]
    )
    for end in (FROM_RUN, TO_RUN):
        runs = (tables.outer or tables).read(RUNS)
        times = runs.select("run_id", "finished_at").toDF(end, f"{end}_time")
        rows = rows.join(F.broadcast(times), end, "left")
    spans = ("match_key", f"{FROM_RUN}_time", f"{TO_RUN}_time", FROM_RUN, TO_RUN, ERASED)
    named = (F.col(one).alias(name) for one, name in zip(spans, ours, strict=True))
    return rows.select(*named, *shown).orderBy("match_key", "from_run")


def _golden_records_of(tables: DeltaTables, since: int, run: Run) -> DataFrame:
    """With those that an erase has blanked: a copy still has their values."""
    try:
        found = find_run(tables, _through_vacuums(tables, since))
    except MatchlakeError as error:
        if 0 < since < run.run_id:
            raise MatchlakeError(
                f"{error} Export with --since 0, and drop from your copy the keys that it lacks."
            ) from None
        raise
    history = History(tables, found.latest or found)
    rows = history.as_of(VERSIONED[GOLDEN_RECORDS], found.run_id, with_erased=True)
    assert rows is not None
    return rows


def _through_vacuums(tables: DeltaTables, run_id: int) -> int:
    """A vacuum has the rows of the run before it, which in format 1 it could remove."""
    runs = read_runs(tables)
    vacuums = {run.run_id for run in runs if run.kind == "vacuum"}
    alike = run_id
    while alike + 1 in vacuums:
        alike += 1
    return alike if runs and alike >= runs[0].state.history_from else run_id


def _only(golden: DataFrame, columns: Sequence[str] | None) -> DataFrame:
    if columns is None:
        return golden
    chosen = ["match_key"]
    for name in columns:
        if not (own := spelling(name, golden.columns)):
            raise MatchlakeError(f'There is no column "{name}". {suggest(name, golden.columns)}')
        chosen.append(own)
    return golden.select(*map(column, dict.fromkeys(chosen)))
