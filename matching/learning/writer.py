"""What was learned, as a policy with comments that say what was seen and what to check."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from matching.learning.blocking import BlockingKey
from matching.learning.columns import Survey, is_deletion_mark
from matching.learning.golden_section import golden_lines
from matching.learning.learned import Learned, LearnedComparison
from matching.learning.summary import about, summarize
from matching.learning.yaml_lines import comment, flow, list_item
from matching.policy.model import POLICY_FORMAT

RULE = "learned"
_CLUSTERINGS = {
    "profile": "Whole clusters are compared, so no record bridges two.",
    "average": "Clusters join if their pairs reach `merge` on average, so no chains form.",
}

Lines = Iterator[str]


def write_policy(
    survey: Survey,
    learned: Learned,
    id_column: str,
    source_column: str | None,
    table: pd.DataFrame | None = None,
) -> str:
    record = {"id": id_column, "source": source_column, "updated_at": survey.updated_at}
    if table is not None:
        read = {one.column.name for one in learned.readings}
        marks = (name for name in table if is_deletion_mark(name, table[name]))
        record["deleted"] = next((name for name in marks if name not in read), None)
    sections = [
        comment(summarize(learned)),
        _opening(record),
        [*_fields(learned), *_left_out(survey, learned)],
        *_matching(learned),
        golden_lines(survey, learned.readings, table),
    ]
    return _joined(sections)


def write_matching(learned: Learned, record: Mapping[str, str]) -> str:
    """Only what it takes to find the clusters."""
    return _joined([_opening(record), _fields(learned), *_matching(learned)])


def _joined(sections: Iterable[Iterable[str]]) -> str:
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _opening(record: Mapping[str, str | None]) -> list[str]:
    return [f"version: {POLICY_FORMAT}", f"record: {flow(record)}"]


def _matching(learned: Learned) -> list[Lines]:
    return [_rule(learned), _passes(learned), _clustering(learned)]


def _fields(learned: Learned) -> Lines:
    yield "fields:"
    for reading in learned.readings:
        spec, column = reading.spec, reading.column.name
        key, spellings = (
            ("order", ("mdy", "dmy")) if spec.type == "date" else ("decimal_mark", ".,")
        )
        options = {
            "type": None if reading.members and spec.type == "text" else spec.type,
            "of": [member.spec.name for member in reading.members],
            "column": column if column != spec.name and not reading.column.members else None,
            "from": reading.column.expression,
            key: None if spec.second_convention is None else spellings[spec.second_convention],
            "past": spec.past or None,
            "region": spec.region,
            "region_from": spec.region_from,
            "max_names": learned.max_names.get(reading),
            "ignore": list(spec.ignore),
        }
        mistyped = reading.column.kind == "date" and spec.type != "date"
        note = "  # dates, compared by their digits: some do not parse" if mistyped else ""
        yield f"  {flow(spec.name)}: {flow(options)}{note}"


def _left_out(survey: Survey, learned: Learned) -> Lines:
    used = {reading.column.name for reading in learned.readings}
    unused = {
        column.name: survey.repeats.get(column.name, "no help in telling duplicates from strangers")
        for column in survey.columns
        if column.name not in used
    }
    for name, reason in (unused | survey.left_out).items():
        yield from comment(f"Left out {flow(name)}: {reason}.", "  ")


def _rule(learned: Learned) -> Lines:
    yield from ("rules:", f"  {RULE}:", "    scoring: points", *comment(learned.scale, "    "))
    if any("weight" in clause.options for clause in learned.clauses):
        yield "    floor: 0"
    yield "    compare:"
    for clause in learned.clauses:
        yield from _clause(clause)
    if learned.limits:
        yield "    limits:  # on what others can have in common too, and on what a move costs"
    for one in learned.limits:
        limit = {"name": one.name, "fields": [_short(aspect.reference) for aspect in one.aspects]}
        bounds = {"at_least": one.at_least, "at_most": one.at_most, "alone": one.alone or None}
        yield from list_item({**limit, **bounds}, "      ")
    yield "    thresholds:"
    if learned.merges:
        yield f"      - {flow({'at': learned.threshold, 'action': 'merge'})}"
    yield f"      - {flow({'at': learned.notify_at, 'action': 'notify'})}"


def _clause(clause: LearnedComparison) -> Lines:
    aspect, swap = clause.aspect, clause.swap
    options: dict[str, Any] = dict(aspect.reference)
    if swap:
        options["swap"] = swap.reading.spec.name if swap.reading is not aspect.reading else None
        options["swap_part"] = swap.part if swap.part != aspect.part else None
    options |= clause.options
    if "levels" not in options:
        yield f"      - {flow(options)}"
    else:
        yield from list_item(options, "      ", clause.note)


def _passes(learned: Learned) -> Lines:
    yield "passes:"
    taken: list[str] = []
    for chosen in learned.passes:
        name = _pass_name(chosen.parts)
        taken.append(name)
        name += f"_{taken.count(name)}" if taken.count(name) > 1 else ""
        share = f", holding {chosen.share:.0%} of the likely matches" * learned.merges
        yield f"  {flow(name)}:  # about {about(chosen.pairs)} pairs{share}"
        yield f"    window: {flow([_window_part(cut) for cut in chosen.parts])}"
        if limit := chosen.parts[0].limit:
            yield from (f"    max_window: {limit}", "    oversized: skip")


def _pass_name(blocking_keys: Iterable[BlockingKey]) -> str:
    """Parts of one field name it once, as in address_number_postal_code."""
    words, field = [], None
    for key in blocking_keys:
        shape, aspect = key.shape, key.aspect
        if aspect.reading is not field:
            field = aspect.reading
            words.append(field.spec.name)
        if aspect.part and aspect.part != "name":
            words.append(aspect.part)
        if shape.take:
            words.append("start" if shape.take > 0 else "end")
        words += ["word"] * shape.each_token + ["run"] * bool(shape.grams)
    return "_".join(words).replace(".", "_")


def _window_part(key: BlockingKey) -> Mapping[str, Any] | str:
    shape = key.shape
    options = {"take": shape.take, "each": "token" if shape.each_token else None}
    return _short({**key.aspect.reference, **options, "grams": shape.grams, "within": shape.within})


def _clustering(learned: Learned) -> Lines:
    if learned.duplicate_free or learned.no_conflict:
        yield "guards:"
    if learned.duplicate_free:
        yield "  # These sources seem to list each subject once. Remove any that hold duplicates."
        yield f"  duplicate_free: {flow(list(learned.duplicate_free))}"
    if learned.no_conflict:
        yield "  # Relatives differ in these, and duplicates hardly ever do."
        yield f"  no_conflict: {flow([_short(one.reference) for one in learned.no_conflict])}"
    if learned.merges and learned.clustering:
        yield f"# {_CLUSTERINGS[learned.clustering['method']]}"
        yield f"clustering: {flow({**learned.clustering, 'rule': RULE})}"


def _short(reference: Mapping[str, Any]) -> Mapping[str, Any] | str:
    return reference if sum(map(bool, reference.values())) > 1 else reference["field"]
