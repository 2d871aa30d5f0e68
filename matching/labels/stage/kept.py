"""The labels and samples that a store keeps. People make them, so they fit on the driver."""

import getpass
from collections.abc import Sequence
from datetime import datetime, timezone
from itertools import groupby

from pyspark.sql import functions as F

from matching.engine.delta.tables import DeltaTables
from matching.errors import check_choice
from matching.labels.pairs import LABELS, DrawnPair, Label, Labels, Pair, PairSample, ordered
from matching.store import labels as stored


def standing_labels(tables: DeltaTables) -> dict[Pair, str]:
    """Each pair's last label, unless that was withdrawn."""
    if not tables.exists(stored.LABELS.name):
        return {}
    rows = stored.LABELS.pairs(tables).select("entry_id", "left", "right", "label").collect()
    last = {(left, right): label for _, left, right, label in sorted(rows, key=lambda row: row[0])}
    return {pair: label for pair, label in last.items() if label}


def store_labels(tables: DeltaTables, labels: Sequence[Label], by: str | None = None) -> None:
    for one in labels:
        check_choice("label", one.label, LABELS)
    last = {ordered(one.left, one.right): one.label for one in labels}
    signature = (by or getpass.getuser(), datetime.now(timezone.utc))
    if last:
        stored.LABELS.append(tables, [(*pair, label, *signature) for pair, label in last.items()])


def keep_new_labels(tables: DeltaTables, labels: Labels) -> None:
    """Stores the labels that the store lacks, since the same files are given again and again."""
    standing = standing_labels(tables) if labels else {}
    changed = [Label(*pair, one) for pair, one in labels.items() if standing.get(pair) != one]
    store_labels(tables, changed)


def kept_samples(tables: DeltaTables, purpose: str) -> list[PairSample]:
    """Oldest first."""
    if not tables.exists(stored.SAMPLES.name):
        return []
    rows = stored.SAMPLES.pairs(tables).where(F.col("purpose") == purpose).collect()
    rows.sort(key=lambda row: (row.sample_id, row.position))
    return [
        PairSample(
            number,
            purpose,
            run_id,
            [DrawnPair(row.left, row.right, row.stratum, row.weight) for row in own],
        )
        for (number, run_id), own in groupby(rows, lambda row: (row.sample_id, row.run_id))
    ]


def latest_sample(tables: DeltaTables, purpose: str) -> PairSample | None:
    return next(reversed(kept_samples(tables, purpose)), None)


def keep_sample(
    tables: DeltaTables, purpose: str, run_id: int, pairs: list[DrawnPair]
) -> PairSample:
    rows = [
        (one.left, one.right, purpose, run_id, position, one.stratum, one.weight)
        for position, one in enumerate(pairs, 1)
    ]
    return PairSample(stored.SAMPLES.append(tables, rows), purpose, run_id, pairs)
