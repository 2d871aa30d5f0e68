"""Audits of a store's runs, from the labels of a file or from those that it keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from matching.columns import RECORD
from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError
from matching.labels.audit import Audit, estimate, is_one_sided
from matching.labels.label_files import LabelRow
from matching.labels.pairs import AUDIT, Pair, PairSample
from matching.labels.stage.kept import keep_new_labels, kept_samples, standing_labels
from matching.labels.stage.reading import identify, labels_of
from matching.store.labels import SAMPLES
from matching.store.publishing import snapshot_of
from matching.store.runs import find_run


def latest_audit(tables: DeltaTables, up_to_run: int | None = None) -> Audit | None:
    """The newest audit that has labels enough for a figure."""
    samples = kept_samples(tables, AUDIT)
    labels = standing_labels(tables) if samples else {}
    wanted = (one for one in reversed(samples) if up_to_run is None or one.run_id <= up_to_run)
    return next(filter(None, (estimate(one, labels) for one in wanted)), None)


def identify_in_store(tables: DeltaTables, rows: Sequence[LabelRow]) -> dict[Pair, LabelRow]:
    """A record that was drawn counts even if it has since been deleted."""
    records = snapshot_of(tables, find_run(tables)).records.select(RECORD)
    return identify(rows, records.union(SAMPLES.named_records(tables)))


def audit_from(tables: DeltaTables, rows: Sequence[LabelRow], run_id: int | None) -> Audit:
    """Computes an audit from these rows alone, and keeps their labels in the store."""
    given = identify_in_store(tables, rows)
    labels = labels_of(given)
    sample = _sample_of(given, kept_samples(tables, AUDIT), run_id)
    if is_one_sided(sample, labels):
        raise MatchlakeError(
            "This audit has only one of the answers match and different, and blank rows between "
            "them. A blank is no answer, so the figures would be far off. Label those rows too."
        )
    found = estimate(sample, labels)
    if found is None:
        raise MatchlakeError(
            f"Too few of the audit's {len(sample.pairs):,} pairs are labelled match or different "
            "to give a figure. Label more, from the top down and without skipping any."
        )
    keep_new_labels(tables, labels)
    notes = list(found.notes)
    if extra := len(labels) - found.labelled:
        notes.append(f"Labelled pairs that this audit did not draw are left out: {extra:,}.")
    if run_id is None and (latest := find_run(tables).run_id) != sample.run_id:
        notes.append(
            f"The sample was drawn from run {sample.run_id}, so the figures are of that run. To "
            f"measure the latest, run {latest}, draw a new audit."
        )
    return replace(found, notes=tuple(notes))


def _sample_of(
    given: Mapping[Pair, LabelRow], samples: Sequence[PairSample], run_id: int | None
) -> PairSample:
    """The audit that holds all the given pairs, or is among them whole; the closest fit."""
    drawn = [(one, {pair.pair for pair in one.pairs}) for one in samples]
    fitting = [(one, own) for one, own in drawn if own >= given.keys() or own <= given.keys()]
    if not fitting:
        nearest = max(
            (own for _, own in drawn), key=lambda own: len(own & given.keys()), default=()
        )
        stray = next(row for pair, row in given.items() if pair not in nearest)
        raise MatchlakeError(
            f"{stray.where}: this pair was not drawn for an audit of this store, so these labels "
            "give no precision or recall. Pairs from the review queue, from a sample for learning "
            "or picked by hand are not drawn at random. They are mostly hard cases, and do not "
            "stand for the rest. Draw a random sample with `matchlake sample --for audit`. These "
            "labels can still teach, with `matchlake init --labels`."
        )
    of_run = [(one, own) for one, own in fitting if run_id in (None, one.run_id)]
    if not of_run:
        raise MatchlakeError(
            f"This audit was drawn from run {fitting[-1][0].run_id}, not from run {run_id}."
        )
    return min(reversed(of_run), key=lambda found: len(found[1] ^ given.keys()))[0]
