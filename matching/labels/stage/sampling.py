"""Drawing a sample of pairs from a store's latest run."""

import zlib

from matching.clusters.decisions import decided_pairs
from matching.clusters.refinement import TOGETHER
from matching.engine.delta.tables import DeltaTables
from matching.engine.scratch import Scratch
from matching.errors import MatchlakeError, check_choice
from matching.labels.audit_sample import MIN_AUDIT_SIZE, draw_audit
from matching.labels.learning_sample import draw_for_learning
from matching.labels.pairs import AUDIT, DIFFERENT, LEARNING, MATCH, PURPOSES, Labels, PairSample
from matching.labels.stage.kept import keep_sample, standing_labels
from matching.labels.stage.pool import draw_pool
from matching.pipeline.job import ship_functions
from matching.store.decisions import read_decisions
from matching.store.publishing import snapshot_of
from matching.store.runs import find_run

MAX_SAMPLE_SIZE = 10_000
USUAL_SIZES = {LEARNING: 50, AUDIT: 300}


def _checked_size(purpose: str, size: int | None) -> int:
    check_choice("purpose", purpose, PURPOSES)
    size = USUAL_SIZES[purpose] if size is None else size
    least = MIN_AUDIT_SIZE if purpose == AUDIT else 1
    if not least <= size <= MAX_SAMPLE_SIZE:
        raise MatchlakeError(
            f"A sample for {'an audit' if purpose == AUDIT else purpose} has {least} to "
            f"{MAX_SAMPLE_SIZE:,} pairs, not {size:,}."
        )
    return size


def draw_sample(tables: DeltaTables, purpose: str, size: int | None, seed: int = 0) -> PairSample:
    """The sample is kept in the store. It is smaller than `size` if the run has no more pairs."""
    size = _checked_size(purpose, size)
    run = find_run(tables)
    snapshot = snapshot_of(tables, run)
    ship_functions(snapshot.policy)
    known = {} if purpose == AUDIT else known_labels(tables)
    # Lots of its own, or an audit would mostly draw the pairs from which its policy was learned.
    seed = zlib.crc32(f"{seed} {purpose} {snapshot.policy.fingerprint}".encode())
    with Scratch(tables.spark, tables) as space:
        pool = draw_pool(snapshot, space.hold, seed, known, purpose)
    if purpose == AUDIT:
        pairs = draw_audit(pool, size, seed)
    else:
        pairs = draw_for_learning(pool, size, known, seed)
    if not pairs:
        raise MatchlakeError("There is no pair left to ask about: the labels settle them all.")
    return keep_sample(tables, purpose, run.run_id, pairs)


def known_labels(tables: DeltaTables) -> Labels:
    """The store's labels, and its stewards' decisions as labels. A decision has the last word."""
    decided = decided_pairs(read_decisions(tables))
    return standing_labels(tables) | {
        (left, right): MATCH if action == TOGETHER else DIFFERENT for left, right, action in decided
    }
