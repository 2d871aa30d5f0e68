"""Feeding a store from Structured Streaming."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame

from matching.engine.delta.tables import DeltaTables
from matching.engine.failures import plain_failures
from matching.pipeline.check import Checking
from matching.pipeline.flow import run_job
from matching.pipeline.job import make_job
from matching.policy.loading import Policy, as_policy, policy_from_json
from matching.sources.inputs import read_inputs
from matching.sources.micro_batches import batch_mark, in_sequence
from matching.store.policies import current_policy
from matching.store.runs import has_taken_batch
from matching.store.writing import writing


def stream_into(
    store: str | os.PathLike[str],
    policy: Policy | str | os.PathLike[str] | None = None,
    *,
    source: str | None = None,
    sequence: str | None = None,
    accept: Collection[int] = (),
) -> Callable[[DataFrame, int], None]:
    """A function for `foreachBatch` that runs each batch as changes, and a replayed one never.

    With no policy, each batch uses the store's latest. `source` names the input. Of several rows
    of one record in a batch, the one that is highest in the column `sequence` stands. `accept` has
    the numbers of the batches to publish in spite of the checks.
    """
    # As text, since Spark Connect sends this function to the server.
    stored = None if policy is None else as_policy(policy).to_json()
    return partial(_take_batch, os.fspath(store), stored, source, sequence, frozenset(accept))


@plain_failures
def _take_batch(
    store: str,
    policy: str | None,
    source: str | None,
    sequence: str | None,
    accept: frozenset[int],
    batch: DataFrame,
    batch_id: int,
) -> None:
    if (mark := batch_mark(batch, batch_id, source)) is None:
        return
    rows = in_sequence(batch, sequence)
    inputs = read_inputs(batch.sparkSession, {source: rows} if source else rows)
    tables = DeltaTables(batch.sparkSession, store)
    with writing(tables) as held:
        if held.last_run and has_taken_batch(tables, mark):
            return
        chosen = policy_from_json(policy) if policy else current_policy(tables, held.last_run)
        job = make_job(tables, held.last_run, chosen, inputs, held.scratch.hold, changes=True)
        way_on = f"If this batch is right, start the stream again with accept=[{batch_id}]."
        checks = Checking(tables, None if batch_id in accept else way_on)
        run_job(held, replace(job, batch=mark, checks=checks))
