"""The order of the steps, from a sample of records to everything that a policy has to say."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from matching.errors import MatchlakeError
from matching.learning.agreement.evidence import TEXTS, Evidence, gather_evidence
from matching.learning.agreement.propose import propose_by_agreement
from matching.learning.agreement.roles import PLACES, is_declared_personal
from matching.learning.aspects import WELL_FILLED
from matching.learning.columns import Survey, survey_columns
from matching.learning.learned import Learned
from matching.learning.readers import Reading, read_columns
from matching.learning.sample import Sample
from matching.learning.similarity.propose import propose_by_similarity
from matching.learning.teaching import best_by_labels

# Fewer cannot show how often strangers agree.
FEWEST_RECORDS = 50
ENTITIES = ("person", "household", "company", "product", "other")
# The columns together must have this share of the bits that it takes to single out a record.
ENOUGH_BITS = 0.75
# Agreement is judged by its own odds, which flatter it by about this much F1 against decoys.
OPTIMISM = 0.05
_DETAILS = (*PLACES, "phone", "email", "date")


@dataclass(frozen=True)
class Hints:
    """What the data cannot tell. `left_out` has the columns already set aside, and why."""

    types: Mapping[str, str] = field(default_factory=dict)
    entity: str | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)


def learn(sample: Sample, hints: Hints) -> tuple[Survey, Learned]:
    if sample.records < FEWEST_RECORDS:
        raise MatchlakeError(
            f"{sample.records} records are too few to learn from; it takes {FEWEST_RECORDS}. "
            "Give more, or start from an example policy in the project's conf/ folder."
        )
    with_crowds, sample = sample, sample.without_crowds()
    survey = survey_columns(
        sample.table.head(sample.uniform), hints.types, hints.entity, sample.lists
    )
    readings = read_columns(survey.columns, sample)
    evidence = gather_evidence(readings, sample)
    ids = {
        one.reading.column.name: "an id: no value occurs twice" for one in evidence if _is_id(one)
    }
    readings = [one for one in readings if one.column.name not in ids and one.filled()]
    evidence = [one for one in evidence if one.reading in readings]
    survey = replace(survey, left_out={**hints.left_out, **survey.left_out, **ids})
    _check_can_identify(evidence, survey, sample)

    def proposals(seen: Sample) -> list[tuple[float, Learned]]:
        return list(_proposals(readings, evidence, survey, seen, hints.entity))

    unaided = max(proposals(sample.without_labels()), key=lambda rated: rated[0])[1]
    if not sample.has_labels:
        return survey, unaided
    # Copies change how rare a word is and what a cluster averages, so trials must have them all.
    return survey, best_by_labels(unaided, [one for _, one in proposals(sample)], with_crowds)


def _proposals(
    readings: Sequence[Reading],
    evidence: Sequence[Evidence],
    survey: Survey,
    sample: Sample,
    entity: str | None,
) -> Iterator[tuple[float, Learned]]:
    """Every model that the columns allow, with the F1 to expect of it."""
    kinds = {one.kind for one in evidence if one.filled > WELL_FILLED}
    has_details = any(one.kind in _DETAILS for one in evidence)
    has_people = bool(kinds & {"given_name", "whole_name"}) or entity in ("person", "household")
    is_about_people = has_people and has_details and "company" not in kinds
    has_text = bool(kinds & set(TEXTS)) or entity in ("product", "other")
    found = []
    if has_text and not is_about_people and entity not in ("person", "household"):
        found = list(propose_by_similarity(readings, sample))
        yield from ((one.merit, one) for one in found)
    can_win = sample.has_labels or all(one.merit < 1 - OPTIMISM for one in found)
    if (has_details or has_people or not found) and can_win:
        distinct = [one for one in evidence if one.reading.column.name not in survey.repeats]
        proposal = propose_by_agreement(distinct or evidence, sample, entity)
        yield proposal.merit - OPTIMISM * any(one.merges for one in found), proposal


def _is_id(field: Evidence) -> bool:
    column = field.reading.column
    if column.kind != "identifier" or column.declared or is_declared_personal(field):
        return False
    return field.codes.max() + 1 == field.reading.filled()


def _check_can_identify(evidence: Sequence[Evidence], survey: Survey, sample: Sample) -> None:
    """Agreeing in everything must be rare among strangers; a name that recurs is rare enough."""
    telling = [one for one in evidence if one.kind not in ("category", "decimal")]
    is_rare = sum(one.bits for one in evidence if one.kind != "decimal") > ENOUGH_BITS * np.log2(
        sample.records
    )
    if telling and (is_rare or any(one.kind in (*TEXTS, "surname") for one in telling)):
        return
    reasons = "".join(f' "{name}": {reason}.' for name, reason in survey.left_out.items())
    raise MatchlakeError(
        f"No columns tell one record's subject from another's.{reasons} Add a name, an address "
        "or a contact detail, or declare a column with --type COLUMN=TYPE."
    )
