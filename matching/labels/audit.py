"""What the labels of an audit say about a run."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from matching.evaluation.grading import Accuracy
from matching.labels.intervals import Counted, Estimate, precision_of, recall_of
from matching.labels.pairs import DIFFERENT, MATCH, UNSURE, Labels, PairSample
from matching.labels.strata import MERGED_STRATA, NEAR_STRATA, WITHIN

_DECIMALS = 6
# Pairs may have a label from before they were drawn, given because they are hard. Those few must
# not pass for an audit.
_MIN_LABELLED = 0.2
_SIDES = (MERGED_STRATA, (*NEAR_STRATA, WITHIN))


@dataclass(frozen=True)
class EstimatedAccuracy:
    """Each interval is (low, high) at 95%. Recall is None if not measured, and a note says why."""

    precision: float
    recall: float | None
    f1: float | None
    precision_interval: tuple[float, float]
    recall_interval: tuple[float, float] | None


@dataclass(frozen=True)
class Audit:
    """Of the `drawn` pairs, `labelled` have a label, and `unsure` of those say so.

    They stand for `merged_pairs` inside the run's clusters and `near_pairs` outside them.
    """

    run_id: int
    drawn: int
    labelled: int
    unsure: int
    merged_pairs: int
    near_pairs: int
    pairwise: EstimatedAccuracy
    labels_to_halve: int
    notes: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return asdict(self)


def estimate(sample: PairSample, labels: Labels) -> Audit | None:
    """None until enough pairs, and one of each merged stratum, are labelled match or different."""
    if is_one_sided(sample, labels):
        return None
    rows = pd.DataFrame(
        [(one.stratum, one.weight, labels.get(one.pair)) for one in sample.pairs],
        columns=["stratum", "weight", "label"],
    )
    merged_rows, near_rows = (rows[rows["stratum"].isin(one)] for one in _SIDES)
    merged, near = _counted(merged_rows), _counted(near_rows)
    labelled, unsure = int(rows["label"].count()), int((rows["label"] == UNSURE).sum())
    if merged is None or labelled - unsure < _MIN_LABELLED * len(rows):
        return None
    precision = precision_of(merged)
    obstacle = _obstacle_to_recall(merged, near, rows)
    recall = None if near is None or obstacle else recall_of(merged, near)
    near_pairs = round(near_rows["weight"].sum())
    return Audit(
        run_id=sample.run_id,
        drawn=len(rows),
        labelled=labelled,
        unsure=unsure,
        merged_pairs=round(merged.pairs.sum()),
        near_pairs=near_pairs,
        pairwise=_accuracy(precision, recall),
        labels_to_halve=_labels_to_halve(merged, near),
        notes=_notes(merged, obstacle, near_pairs, rows),
    )


def is_one_sided(sample: PairSample, labels: Labels) -> bool:
    """Whether only one answer was ever given, so that blanks may stand for the other."""
    if {MATCH, DIFFERENT} <= {labels.get(one.pair) for one in sample.pairs}:
        return False
    for strata in _SIDES:
        is_blank = [one.pair not in labels for one in sample.pairs if one.stratum in strata]
        if is_blank != sorted(is_blank):
            return True
    return False


def _counted(rows: pd.DataFrame) -> Counted | None:
    """None if a stratum has no firm label. Pairs without a label leave their weight to the rest."""
    strata = []
    for _, own in rows.groupby("stratum"):
        labelled = own[own["label"].notna()]
        weights, labels = labelled["weight"].to_numpy(), labelled["label"].to_numpy()
        if (labels == UNSURE).all():
            return None
        shares = [weights[labels == label].sum() / weights.sum() for label in (MATCH, UNSURE)]
        # Kish's effective size: labels of unequal weights are worth fewer than their number.
        strata.append((own["weight"].sum(), weights.sum() ** 2 / (weights @ weights), *shares))
    return Counted(*np.reshape(strata, (-1, 4)).T)


def _accuracy(precision: Estimate, recall: Estimate | None) -> EstimatedAccuracy:
    value, low, high = _rounded(precision)
    if recall is None:
        return EstimatedAccuracy(value, None, None, (low, high), None)
    found = _rounded(recall)
    f1 = round(Accuracy.of(value, found.value).f1, _DECIMALS)
    return EstimatedAccuracy(value, found.value, f1, (low, high), (found.low, found.high))


def _rounded(found: Estimate) -> Estimate:
    return Estimate(*(round(float(one), _DECIMALS) for one in found))


def _labels_to_halve(merged: Counted, near: Counted | None) -> int:
    """How many more labels would halve the interval of precision, if they came out the same."""

    def width(times: float) -> float:
        found = precision_of(merged.without_unsure().enlarged(times))
        return round(found.high - found.low, _DECIMALS)

    wanted = width(1) / 2
    # An interval narrows at least with the root of the labels, so little over four times will do.
    times = next((one for one in np.arange(1, 5, 0.05) if width(one) <= wanted), 5)
    sides = (one for one in (merged, near) if one)
    return round(sum((one.enlarged(times).labels - one.labels).sum() for one in sides))


def _obstacle_to_recall(merged: Counted, near: Counted | None, rows: pd.DataFrame) -> str:
    if near is None:
        return "too few of the near pairs have a label"
    matches, most = set(rows["stratum"][rows["label"] == MATCH]), recall_of(merged, near).high
    if WITHIN in matches:
        return "a source has duplicates. Remove that source from `duplicate_free`, and run again"
    if NEAR_STRATA[-1] in matches and len(merged.pairs):
        return f"even the least alike of the near pairs hold matches. It is at most {most:.3f}"
    return ""


def _notes(merged: Counted, obstacle: str, near_pairs: int, rows: pd.DataFrame) -> tuple[str, ...]:
    unlabelled, unsure = int(rows["label"].isna().sum()), int((rows["label"] == UNSURE).sum())
    trusts_guard = not obstacle and WITHIN in set(rows["stratum"])
    notes = {
        "The run merged no pair, so none is wrong.": not len(merged.pairs),
        f"Recall was not measured: {obstacle}.": obstacle,
        f"Recall counts the misses among {near_pairs:,} near pairs: those outside the clusters "
        "that share a window or an uncommon word, and look most alike. The low end of its interval "
        "allows for as many again among pairs that look less alike.": not obstacle,
        "The policy declares sources duplicate-free, so the near pairs lie across sources, but for "
        "the few most alike. Recall cannot see other duplicates in those sources.": trusts_guard,
        f"Pairs without a label: {unlabelled:,}. The figures hold only if those were not skipped "
        "for being hard. Label a hard pair as unsure.": unlabelled,
        f"Unsure pairs: {unsure:,}. The intervals allow for all of them to be matches, and for "
        "none to be.": unsure,
    }
    return tuple(note for note, applies in notes.items() if applies)
