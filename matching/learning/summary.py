"""What the learner concluded and how sure it is, in plain words."""

from matching.learning.learned import FEWEST_MATCHES, Learned
from matching.wording import counted

# From these figures of trust times expected F1, the learner calls itself sure, and fairly sure.
SURE, FAIRLY_SURE = 0.95, 0.8
_LABELS_WOULD_HELP = "Labels would settle it: learn again with some pairs that you have judged."
_MERGES_NOTHING = "So this policy merges nothing, and queues the closest pairs for review."


def summarize(learned: Learned) -> str:
    sample = learned.sample
    start = f"Learned from {sample.records + sample.copies:,} records{_labels(learned)}"
    sentences = _of_merging(learned) if learned.merges else _of_queueing(learned)
    sentences = [_refutation(learned), *sentences, learned.remark]
    return " ".join(filter(None, [f"{start}, by {learned.method}.", *sentences]))


def about(number: float) -> str:
    return f"{round(float(f'{number:.2g}')):,}"


def _of_merging(learned: Learned) -> list[str]:
    advice = "Raise `merge` for fewer wrong merges and more misses."
    if learned.measured:
        precision, recall = learned.measured
        return [
            f"Among the labelled records, precision is {precision:.2f} and recall {recall:.2f}.",
            "The policy was fitted to them, so expect a little less on others.",
            advice,
        ]
    outlook, at = learned.outlook, learned.threshold
    sureness = "sure" if learned.merit >= SURE else "fairly sure"
    return [
        f"About {about(outlook.total)} pairs look like duplicates.",
        f"Estimated precision {outlook.precision(at):.2f} and recall {outlook.recall(at):.2f};",
        f"the learner is {sureness if learned.merit >= FAIRLY_SURE else 'unsure'}.",
        *(doubt.text for doubt in outlook.doubts if doubt.trust < 1),
        _LABELS_WOULD_HELP * (learned.merit < FAIRLY_SURE),
        "Run it, then look at the review queue and the largest clusters.",
        advice,
    ]


def _of_queueing(learned: Learned) -> list[str]:
    if learned.refuted:
        return [_MERGES_NOTHING, "If there are duplicates, label some as matches and learn again."]
    outlook = learned.outlook
    doubts = [doubt.text for doubt in outlook.doubts if doubt.trust < 1]
    if not doubts and outlook.total <= FEWEST_MATCHES:
        doubts = [
            "There is no sign of duplicates: records of one name differ in their other details, "
            "as namesakes and relatives do."
        ]
    return [
        *(doubts or ["Even the closest pairs are as likely look-alikes as duplicates."]),
        _MERGES_NOTHING,
        "If those are duplicates, add a `merge` threshold at about",
        f"{max(learned.threshold, learned.notify_at)}.",
        _LABELS_WOULD_HELP,
    ]


def _refutation(learned: Learned) -> str:
    if not learned.refuted:
        return ""
    wrong, labelled = learned.refuted
    return (
        "The labels speak against pairs that look like duplicates: they call "
        f"{wrong:,} of {labelled:,} such pairs different."
    )


def _labels(learned: Learned) -> str:
    counts = {"labelled record": learned.labelled_records, "judged pair": learned.judged_pairs}
    used = [counted(count, what) for what, count in counts.items() if count]
    return f" (with {' and '.join(used)})" if used else ""
