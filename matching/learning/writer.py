"""What was learned, as a policy with comments that say what was seen and what to check."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from matching.learning.columns import Survey
from matching.learning.evidence import GRAMS, Evidence
from matching.learning.model import Learned
from matching.learning.readers import Reading
from matching.learning.sample import Sample
from matching.learning.verdicts import PROFILE_MARGIN, Basis
from matching.learning.windows import Part
from matching.policy.model import POLICY_FORMAT

RULE = "learned"
_WIDTH = 100
_PLAIN = re.compile(r"(?!(?:null|true|false)$)[a-z_][\w.]*(?: [\w.]+)*", re.ASCII | re.IGNORECASE)

Lines = Iterator[str]


def write_policy(
    survey: Survey, learned: Learned, id_column: str, source_column: str | None
) -> str:
    record = {"id": id_column, "source": source_column, "updated_at": survey.updated_at}
    sections = [
        _comment(_summary(learned)),
        [f"version: {POLICY_FORMAT}", f"record: {_flow(record)}"],
        _fields(survey, learned),
        _rule(learned),
        _passes(learned),
        _clustering(learned),
        _golden(survey, learned),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _summary(learned: Learned) -> str:
    """What the learner concluded, in plain words."""
    sample = learned.seen.sample
    start = f"Learned from {sample.records + sample.copies:,} records{_labels(sample)}"
    if learned.basis is Basis.NO_DUPLICATES:
        return (
            f"{start}, which show no sign of duplicates, as against namesakes or relatives. So "
            "this policy merges nothing: it only queues close pairs for review, by points that are "
            "guesses. If you know of duplicates, learn again with --truth or with more columns."
        )
    if learned.basis is Basis.NAMES:
        return (
            f"{start}. Only the company name tells them apart, so there was nothing to check it "
            "against, and the points are fixed ones for similar names. Look at the largest "
            "clusters and the review queue before you trust them."
        )
    return (
        f"{start}, among which about {_about(learned.matches)} pairs look like duplicates."
        f"{_subject(learned)} Run it, then look at the review queue and the largest clusters. "
        "Raise `merge` by a few points for fewer wrong merges and more misses."
    )


def _labels(sample: Sample) -> str:
    known = 0 if sample.entities is None else int((sample.entities >= 0).sum())
    counts = {"labelled record": known, "decided pair": len(sample.decided)}
    used = [f"{count:,} {what}{'s' * (count > 1)}" for what, count in counts.items() if count]
    return f" (with {' and '.join(used)})" if used else ""


def _subject(learned: Learned) -> str:
    """Said where the table names both, since it decides what a duplicate is."""
    evidence = learned.seen.evidence
    if not {"company", "given_name"} <= {field.kind for field in evidence}:
        return ""
    if any(evidence[index].kind == "company" for index in learned.seen.named_by):
        return " A record is taken for a company; to match people, use --entity person."
    return " A record is taken for a person; to match companies, use --entity company."


def _fields(survey: Survey, learned: Learned) -> Lines:
    readings = _readings(learned)
    yield "fields:"
    for reading in readings:
        spec, column = reading.spec, reading.column.name
        options = {
            "type": spec.type,
            "column": column if column != spec.name else None,
            "order": {True: "dmy", False: "mdy", None: None}[spec.second_convention],
            "region": spec.region,
            "ignore": list(spec.ignore),
        }
        mistyped = reading.column.kind == "date" and spec.type != "date"
        note = "  # dates, compared by their digits: some do not parse" if mistyped else ""
        yield f"  {_flow(spec.name)}: {_flow(options)}{note}"
    used = {reading.column.name for reading in readings}
    unused = {
        column.name: "no help in telling duplicates from strangers"
        for column in survey.columns
        if column.name not in used
    }
    for name, reason in (unused | survey.left_out).items():
        yield from _comment(f"Left out {_flow(name)}: {reason}.", "  ")


def _readings(learned: Learned) -> list[Reading]:
    compared = {field for field, points in enumerate(learned.points.levels) if points.any()}
    used = compared | {
        learned.seen.pairs.swaps[field] for field in compared if field in learned.seen.pairs.swaps
    }
    used |= {field for group in learned.points.reductions for field in group}
    used |= {part.field for chosen in learned.passes for part in chosen.parts}
    readings = [learned.seen.evidence[field].reading for field in sorted(used)]
    return list({reading.spec.name: reading for reading in readings}.values())


def _rule(learned: Learned) -> Lines:
    yield from ("rules:", f"  {RULE}:", "    scoring: points")
    if learned.basis is Basis.DUPLICATES:
        yield "    # A point doubles the odds of a match. The first level counts; a blank is 0."
    yield "    compare:"
    for field, points in enumerate(learned.points.levels):
        if points.any():
            yield from _comparison(learned, field)
    if learned.points.reductions:
        yield "    reduce:  # these agree together in strangers too, so they must not count twice"
    for group, weight in learned.points.reductions.items():
        fields = [_reference(learned.seen.evidence[field]) for field in group]
        yield f"      - {_flow({'fields': [_short(f) for f in fields], 'weight': weight})}"
    yield "    thresholds:"
    if learned.merge_at is not None:
        yield f"      - {_flow({'at': learned.merge_at, 'action': 'merge'})}"
    yield f"      - {_flow({'at': learned.notify_at, 'action': 'notify'})}"


def _comparison(learned: Learned, index: int) -> Lines:
    field, points = learned.seen.evidence[index], learned.points
    levels = _levels(field.ladder, [int(value) for value in points.levels[index]])
    options: dict[str, Any] = _reference(field)
    if index in learned.seen.pairs.swaps:
        other = learned.seen.evidence[learned.seen.pairs.swaps[index]]
        options["swap"] = other.reading.spec.name if other.reading is not field.reading else None
        options["swap_part"] = other.part if other.part != field.part else None
    options["grams"] = GRAMS if any(level.startswith("tfidf") for level in levels) else None
    options["term_frequency"] = float(points.term_frequency[index]) or None
    first, *rest = (f"{key}: {_flow(value)}" for key, value in options.items() if value)
    seen = learned.agreement.get(index)
    yield f"      - {first}" + (f"  # equal in {seen:.0%} of duplicates" if seen else "")
    yield from (f"        {line}" for line in (*rest, f"levels: {_flow(levels)}"))


def _levels(ladder: tuple[str, ...], points: list[int]) -> dict[str, int]:
    """Without the levels that change nothing."""
    levels = {}
    for place, level in enumerate(ladder):
        looser = ladder[place + 1] if place + 1 < len(ladder) else "else"
        implied = looser.split()[0] == level.split()[0] and points[place + 1] == points[place]
        if place == 0 or not (implied or points[place] == points[-1]):
            levels[level] = points[place]
    return levels | {"else": points[-1]}


def _passes(learned: Learned) -> Lines:
    yield "passes:"
    taken: list[str] = []
    for chosen in learned.passes:
        name = "_".join(_part_name(learned.seen.evidence[p.field], p) for p in chosen.parts)
        taken.append(name)
        name += f"_{taken.count(name)}" if taken.count(name) > 1 else ""
        share = (
            "" if chosen.share is None else f", holding {chosen.share:.0%} of the likely matches"
        )
        yield f"  {_flow(name)}:  # about {_about(chosen.pairs)} pairs{share}"
        window = [_window_part(learned.seen.evidence[part.field], part) for part in chosen.parts]
        yield f"    window: {_flow(window)}"


def _part_name(field: Evidence, part: Part) -> str:
    take = part.shape.take or 0
    cut = "_word" if part.shape.each_token else "_start" if take > 0 else "_end" if take else ""
    return (
        field.reading.spec.name if field.kind == "company" else field.label.replace(".", "_")
    ) + cut


def _window_part(field: Evidence, part: Part) -> dict[str, Any] | str:
    each = "token" if part.shape.each_token else None
    return _short(_reference(field) | {"take": part.shape.take, "each": each})


def _clustering(learned: Learned) -> Lines:
    if learned.duplicate_free:
        yield "# These sources seem to list each subject once. Remove any that can hold duplicates."
        yield f"guards: {_flow({'duplicate_free': list(learned.duplicate_free)})}"
    if learned.profile:
        yield "# Some pairs are doubtful, so whole clusters are compared: no record bridges two."
        yield f"clustering: {_flow({'method': 'profile', 'rule': RULE, 'margin': PROFILE_MARGIN})}"


def _golden(survey: Survey, learned: Learned) -> Lines:
    pick = ["latest", "most_complete"] if survey.updated_at else ["most_complete"]
    yield from ("golden:", f"  pick: {_flow(pick)}", "  default: fill_gaps")
    yield "  strategies: {fill_gaps: {method: first_non_empty}}"
    lasting = [r.column for r in _readings(learned) if r.column.kind in ("given_name", "date")]
    if lasting:
        yield "  columns:  # these seldom change, so the majority outvotes a typing error"
    for column in lasting:
        yield f"    {_flow(column.name)}: {{method: most_frequent}}"


def _reference(field: Evidence) -> dict[str, Any]:
    return {"field": field.reading.spec.name, "part": field.part}


def _short(reference: dict[str, Any]) -> dict[str, Any] | str:
    return reference if sum(map(bool, reference.values())) > 1 else reference["field"]


def _flow(value: Any) -> str:
    """YAML on one line. A mapping loses its unset keys; any unusual text is quoted as JSON."""
    if isinstance(value, Mapping):
        given = {key: item for key, item in value.items() if item not in (None, [])}
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in given.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return f"{value:g}"
    return value if _PLAIN.fullmatch(value) else _escaped(json.dumps(value, ensure_ascii=False))


def _escaped(text: str) -> str:
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def _comment(text: str, indent: str = "") -> list[str]:
    return [f"{indent}# {line}" for line in textwrap.wrap(_escaped(text), _WIDTH - len(indent) - 2)]


def _about(number: float) -> str:
    return f"{round(float(f'{number:.2g}')):,}"
