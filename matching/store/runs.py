"""The `runs` table. Its newest row says which version of every other table is the store."""

import json
from dataclasses import asdict, replace
from datetime import date, datetime, timezone
from typing import Any

from dateutil.parser import isoparse
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError, StoreBusyError, StoreDamagedError
from matching.permissions import make_private
from matching.store.locks import LOCK
from matching.store.run_rows import STORE_FORMAT, Run, check_format, run_of
from matching.store.table_names import DECISIONS, MATCH_KEYS, POLICIES, RECORDS, RUNS
from matching.store.tables import RESULT_TABLES

# Says whose folder this is even before its first run has finished.
_MARKER = ".matchlake"
# Enough nights for a monthly event to have happened three times.
_RUNS_OF_HISTORY = 100
_SCHEMA = (
    "run_id long, kind string, finished_at timestamp, format_version int, policy string, "
    "policy_fingerprint string, statistics string, table_versions map<string, long>, state string"
)


def read_runs(tables: DeltaTables, most: int | None = None, run_id: int | None = None) -> list[Run]:
    """Newest first. Refuses a place that holds something else, and a store of a newer format."""
    if tables.outer and (name := tables.grouping):
        outer = read_runs(tables.outer, most, run_id)
        return [run.within(name) for run in outer if name in run.state.groupings]
    if not tables.exists(RUNS):
        _refuse_foreign(tables)
        _refuse_lost_runs(tables)
        return []
    frame = tables.read(RUNS)
    if not {"format_version", "run_id"} <= set(frame.columns):
        raise _foreign(tables, f'a table "{RUNS}" that is not Matchlake\'s')
    frame = frame if run_id is None else frame.where(F.col("run_id") == run_id)
    frame = frame.orderBy(F.desc("format_version"), F.desc("run_id"))
    rows = (
        (frame.limit(most) if most else frame)
        .withColumn("seconds", F.col("finished_at").cast("double"))
        .collect()
    )
    if rows:
        check_format(tables.location, rows[0]["format_version"])
    runs = [
        run_of(row.asDict(), datetime.fromtimestamp(row["seconds"], timezone.utc)) for row in rows
    ]
    latest = next(iter(runs), None) if run_id is None else latest_run(tables)
    if not (latest and latest.keeps_versions):
        return runs
    return [run if run == latest else replace(run, latest=latest) for run in runs]


def earlier_inputs(tables: DeltaTables) -> list[dict[str, Any]]:
    """The figures of the recent runs whose input was checked, newest first."""
    runs = (run for run in read_runs(tables, _RUNS_OF_HISTORY) if run.kind == "run")
    return [run.statistics for run in runs if run.statistics.get("inputs")]


def latest_run(tables: DeltaTables) -> Run | None:
    return next(iter(read_runs(tables, 1)), None)


def find_run(tables: DeltaTables, run_id: int | None = None) -> Run:
    """A run whose tables can be read; by default the latest."""
    latest = latest_run(tables)
    if latest is None:
        raise MatchlakeError(
            f"There is no finished run in the store {tables.location}. Check its location."
        )
    if run_id is None or run_id == latest.run_id:
        return latest
    if not 1 <= run_id < latest.run_id:
        raise MatchlakeError(f"The store has no run {run_id}: its runs are 1 to {latest.run_id}.")
    if run_id < latest.state.history_from:
        raise MatchlakeError(
            f"The tables of run {run_id} were removed by `erase` or `vacuum`. "
            f"The oldest that remain are those of run {latest.state.history_from}."
        )
    if run_id in latest.state.abandoned_runs:
        raise MatchlakeError(f"Run {run_id} was damaged, so its tables can no longer be read.")
    return read_runs(tables, 1, run_id)[0]


def moment_of(time: datetime | date | str) -> datetime:
    """A date is its first moment, and the default zone is UTC."""
    try:
        moment = time if isinstance(time, datetime) else isoparse(str(time))
    except ValueError:
        raise MatchlakeError(
            f'"{time}" is no date or time. Write it as 2026-03-31 or 2026-03-31T18:00:00+02:00.'
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def run_before(tables: DeltaTables, time: datetime | date | str) -> int:
    """The last run that had finished by then."""
    moment = moment_of(time)
    runs = read_runs(tables) or [find_run(tables)]
    for run in runs:
        if run.finished_at and run.finished_at <= moment:
            return run.run_id
    raise MatchlakeError(
        f"No run had finished by {time}. "
        f"The first did at {runs[-1].finished_at:%Y-%m-%d %H:%M} UTC."
    )


def has_taken_batch(tables: DeltaTables, mark: str) -> bool:
    """Whether a run took this batch of a stream. After a rollback, any may be given again."""
    took = (F.col("kind") == "run") & F.col("state").contains(f'"batch": "{mark}"')
    events = tables.read(RUNS).where(took | (F.col("kind") == "rollback"))
    latest = events.orderBy(F.desc("run_id")).select("kind").limit(1).collect()
    return bool(latest) and latest[0]["kind"] == "run"


def claim(tables: DeltaTables) -> None:
    if tables.folder:
        tables.folder.mkdir(parents=True, exist_ok=True)
        if not ((tables.folder / _MARKER).exists() or tables.exists(RUNS)):
            make_private(tables.folder)
        (tables.folder / _MARKER).touch()


def announce_first_run(tables: DeltaTables) -> None:
    """Lets the tables of a first run that died be told from those of a store that lost `runs`."""
    if tables.exists(RUNS):
        return
    if log := tables.log(RUNS):
        log.write_receipt()
    else:
        tables.append_once(RUNS, tables.spark.createDataFrame([], _SCHEMA), 0)


def commit_run(tables: DeltaTables, run: Run) -> None:
    """The one commit that publishes a run."""
    assert run.finished_at
    versions = [F.lit(part) for pair in sorted(run.table_versions.items()) for part in pair]
    row = tables.spark.range(0, 1, 1, 1).select(
        F.lit(run.run_id).cast("long").alias("run_id"),
        F.lit(run.kind).alias("kind"),
        F.lit(run.finished_at.isoformat()).cast("timestamp").alias("finished_at"),
        F.lit(STORE_FORMAT).alias("format_version"),
        F.lit(json.loads(run.state.policy)["text"]).alias("policy"),
        F.lit(run.policy_fingerprint).alias("policy_fingerprint"),
        F.lit(json.dumps(run.statistics)).alias("statistics"),
        F.create_map(*versions).cast("map<string, long>").alias("table_versions"),
        F.lit(json.dumps(asdict(run.state))).alias("state"),
    )
    if not tables.append_once(RUNS, row, run.run_id):
        raise StoreBusyError(
            f"Another run published to the store {tables.location} first. Run again."
        )


def public_runs(tables: DeltaTables) -> DataFrame:
    return tables.read(RUNS).drop("state").orderBy("run_id")


def _refuse_lost_runs(tables: DeltaTables) -> None:
    if (log := tables.log(RUNS)) and log.is_yet_to_come():
        return
    # `runs` is looked for again, as a first run may have published meanwhile.
    if tables.existing((RECORDS, MATCH_KEYS)) and not tables.exists(RUNS):
        words = f'it has tables, but the table "{RUNS}" or its log is missing'
        raise StoreDamagedError(tables.location, [words])


def _refuse_foreign(tables: DeltaTables) -> None:
    folder = tables.folder
    if folder and (not folder.exists() or (folder / _MARKER).exists()):
        return
    if folder and not folder.is_dir():
        raise MatchlakeError(f"The store {folder} is a file. Name a new or empty folder.")
    for name, own in ((LOCK, "lease"), (POLICIES, "policy_version")):
        if tables.exists(name) and own in tables.read(name).columns:
            return
    if folder:
        others = sorted(entry.name for entry in folder.iterdir() if not entry.name.startswith("."))
    elif tables.schema:
        others = [
            name for name in (*RESULT_TABLES, DECISIONS, POLICIES, LOCK) if tables.exists(name)
        ]
    else:
        others = [name] if (name := tables.any_file() or "") else []
    if others:
        raise _foreign(tables, f'"{others[0]}"')


def _foreign(tables: DeltaTables, what: str) -> MatchlakeError:
    return MatchlakeError(
        f"{tables.location} is not a Matchlake store: it holds {what}. Name a new or empty place."
    )
