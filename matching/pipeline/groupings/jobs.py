"""What a run asks of each grouping: the clusters that it changed, as a night's input."""

from collections.abc import Mapping
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.clusters.decisions import Decision, Judgements, decided_pairs, standing
from matching.columns import DEFAULT_SOURCE, MATCH_KEY, RECORD, record_key, split_record_key
from matching.engine.frames import joinable
from matching.engine.sql import id_of, record_of
from matching.keys.events import MERGED, RETIRED
from matching.pipeline import match_keys
from matching.pipeline.groupings.members import as_records
from matching.pipeline.job import Job, make_job
from matching.pipeline.survive import Outcome
from matching.policy.loading import policy_from_json
from matching.sources.intake import Input
from matching.store.decisions import pairs_frame, read_decisions
from matching.store.record_index import read_index
from matching.store.table_names import GOLDEN_RECORDS, RECORDS, REDIRECTS
from matching.store.writing import Writing

_LABEL = "the golden records"


def grouping_job(store: Writing, name: str, job: Job, outcome: Outcome | None) -> Job | None:
    """In: the grouping's store, and the run around it. None if the grouping has nothing to do."""
    if name not in job.policy.settings.groupings:
        return ending_job(store)
    last = store.last_run
    inputs, is_whole = ([], False) if outcome is None else _inputs(store, name, job, outcome)
    own = make_job(
        store.tables,
        last,
        job.policy.within(name),
        inputs,
        job.hold,
        changes=not is_whole,
        allow_missing_columns=bool(last),
    )
    own = replace(own, arrival=replace(own.arrival, run_id=job.arrival.run_id))
    if not (inputs or own.redo.has_work):
        return None
    return _following_keys(store, replace(own, resolver=job.resolver), job, outcome)


def ending_job(store: Writing) -> Job | None:
    """A grouping that the policy no longer has loses its records. Its keys return with them."""
    last = store.last_run
    if not (last and last.statistics["records"]):
        return None
    everyone = Input(read_index(store.tables, last).select(RECORD), _LABEL, deletes=True)
    policy = policy_from_json(last.state.policy, to_read=True)
    return make_job(store.tables, last, policy, [everyone], store.scratch.hold, changes=True)


def with_successors(own: Outcome, job: Job, outcome: Outcome | None) -> Outcome:
    """A key that ends because its last cluster was merged leads to where that cluster is now."""
    gone = own.index.deleted_rows
    if outcome is None or gone is None or not own.index.deleted:
        return own
    merges = _events(outcome, MERGED).select("match_key", "to_key").toDF("member", "successor")
    left = gone.select(id_of().alias("member"), F.col(MATCH_KEY).alias("match_key"))
    moves = joinable(left.join(merges, "member"), own.index.deleted.count)
    homes = own.tables[RECORDS].select(id_of().alias("successor"), MATCH_KEY)
    heirs = homes.join(moves, "successor").groupBy("match_key").agg(F.min(MATCH_KEY).alias("heir"))
    is_merged = (F.col("event") == RETIRED) & F.col("heir").isNotNull()
    mended = {
        "event": F.when(is_merged, MERGED).otherwise(F.col("event")),
        "to_key": F.when(is_merged, F.col("heir")).otherwise(F.col("to_key")),
    }
    events = own.events.join(heirs, "match_key", "left").withColumns(mended)
    return replace(own, events=job.hold(events.select(*own.events.columns)))


def _inputs(store: Writing, name: str, job: Job, outcome: Outcome) -> tuple[list[Input], bool]:
    """And whether they have every cluster. A new parent changes clusters that were not touched."""
    golden = outcome.changes[GOLDEN_RECORDS]
    assert golden
    is_known = store.last_run and store.last_run.statistics["records"]
    is_whole = bool(golden.is_whole or not is_known or job.policy.settings.groupings[name].parent)
    clusters = (
        (outcome.tables[GOLDEN_RECORDS], outcome.tables[RECORDS])
        if is_whole
        else (golden.rows, outcome.keyed.records)
    )
    inputs = [Input(as_records(job.policy, name, *clusters, job.overrides), _LABEL)]
    if not is_whole:
        ended = record_of(F.lit(DEFAULT_SOURCE), F.col("match_key")).alias(RECORD)
        inputs.append(Input(_events(outcome, MERGED, RETIRED).select(ended), _LABEL, deletes=True))
    return inputs, is_whole


def _events(outcome: Outcome, *kinds: str) -> DataFrame:
    return outcome.events.where((F.col("key_column") == "match_key") & F.col("event").isin(*kinds))


def _following_keys(store: Writing, own: Job, job: Job, outcome: Outcome | None) -> Job:
    """A decision names match keys, and goes with a merged one to its successor."""
    history = read_decisions(store.tables) if own.ever_decided else []
    if not (named := {end for one in history for end in (one.left, one.right) if end}):
        return own
    known = job.before.read(REDIRECTS) if job.before else None
    now = match_keys.redirects(known, outcome.events, outcome.keyed.heirs) if outcome else known
    successors = _successors(now, named)
    ever = sorted({*named, *successors.values(), *_successors(known, named).values()})
    return replace(
        own,
        decided=pairs_frame(store.tables, decided_pairs(_followed(history, successors))),
        ever_decided=store.tables.spark.createDataFrame([(one,) for one in ever], "record string"),
    )


def _successors(redirects: DataFrame | None, records: set[str]) -> dict[str, str]:
    if redirects is None:
        return {}
    is_named = F.col("retired_key").isin(sorted(split_record_key(one)[1] for one in records))
    found = redirects.where(is_named & F.col("match_key").isNotNull())
    return {
        record_key(DEFAULT_SOURCE, retired): record_key(DEFAULT_SOURCE, living)
        for retired, living in found.select("retired_key", "match_key").collect()
    }


def _followed(history: list[Decision], successors: Mapping[str, str]) -> list[Decision]:
    """Where a merge of clusters makes two decisions contradict each other, the later holds."""
    judgements, kept = Judgements([]), []
    for one in reversed(standing(history)):
        left, right = sorted(successors.get(end, end) for end in (one.left or "", one.right or ""))
        moved = replace(one, left=left, right=right)
        if left != right and not judgements.contradicting(moved):
            judgements.add(moved)
            kept.append(moved)
    return kept
