"""What the learner concluded and how sure it is, in plain words."""

from matching.learning.learned import Learned
from matching.wording import counted

_LABELS_WOULD_HELP = "Labels would settle it: learn again with some pairs that you have judged."


def summarize(learned: Learned) -> str:
    sample = learned.sample
    start = f"Learned from {sample.records + sample.copies:,} records{_labels(learned)}"
    sentences = _of_merging(learned) if learned.merges else _of_queueing(learned)
    sentences = [_refutation(learned), learned.remark, *sentences]
    return " ".join(filter(None, [f"{start}, by {learned.method}.", *sentences]))


def about(number: float) -> str:
    return f"{round(float(f'{number:.2g}')):,}"


def _of_merging(learned: Learned) -> list[str]:
    advice = "Run it, then look at the review queue and the largest clusters."
    if not (found := learned.precision):
        return [
            "None of these records is surely another's duplicate, but later ones may be.",
            advice,
        ]
    sentences = [f"Its merges have {found}.", found.basis]
    if learned.measured:
        precision, recall = learned.measured
        sentences.append(
            f"Among the labelled records, {precision:.0%} of the merged pairs are right, and "
            f"{recall:.0%} of the true pairs are found. The policy was fitted to them."
        )
    return [*sentences, advice]


def _of_queueing(learned: Learned) -> list[str]:
    queues = "So this policy merges nothing, and queues the closest pairs for review."
    if learned.refuted:
        return [queues, "If there are duplicates, label some as matches and learn again."]
    return [
        "" if learned.remark else "Even the closest pairs are as likely look-alikes as duplicates.",
        queues,
        "If those are duplicates, add a `merge` threshold at about",
        f"{max(learned.threshold, learned.notify_at):g}.",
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
