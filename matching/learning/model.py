"""The order of the steps, from a sample of records to everything that a policy has to say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from matching.errors import MatchlakeError
from matching.fields.headers import header_hints
from matching.learning.agreement.evidence import Evidence, gather_evidence
from matching.learning.agreement.model import AgreementModel
from matching.learning.columns import Survey, survey_columns
from matching.learning.equal_records import EqualRecordsModel
from matching.learning.learned import Learned
from matching.learning.merged_pairs import MergedPairs
from matching.learning.precision_range import PrecisionRange
from matching.learning.readings import Reading, read_columns
from matching.learning.sample import Sample
from matching.learning.similarity.precision import estimate_precision
from matching.learning.similarity.propose import propose_by_similarity
from matching.learning.table_kinds import can_identify, is_of_texts
from matching.learning.teaching import best_by_labels
from matching.learning.trial import ProposalTrial

# Fewer cannot show how often strangers agree.
MIN_RECORDS = 50
ENTITIES = ("person", "household", "company", "product", "other")
# A table of anything else must have this share of the bits that it takes to single out a record.
ENOUGH_BITS = 0.75


@dataclass(frozen=True)
class Hints:
    """What the user declared. `left_out` has the columns already set aside, with the reasons."""

    types: Mapping[str, str] = field(default_factory=dict)
    entity: str | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)


class Model(Protocol):
    def proposals(self) -> list[Learned]:
        """The one to use, and then any that only labels could choose."""

    def precision(self, pivots: np.ndarray, merged: MergedPairs) -> PrecisionRange:
        """Of any clusters of the sample's rows, given as each row's pivot and as pairs."""


@dataclass(frozen=True)
class _TextModel:
    readings: Sequence[Reading]
    sample: Sample

    def proposals(self) -> list[Learned]:
        return propose_by_similarity(self.readings, self.sample)

    def precision(self, pivots: np.ndarray, merged: MergedPairs) -> PrecisionRange:
        return estimate_precision(self.readings, self.sample, pivots)


def learn(sample: Sample, hints: Hints) -> tuple[Survey, Learned]:
    """Fits a model, lets any labels revise its proposal, and estimates its precision."""
    fitted = sample.without_crowds()
    survey, model = fit_model(fitted, hints)

    def with_precision(learned: Learned) -> Learned:
        if not learned.merges:
            return learned
        pivots = ProposalTrial(learned, fitted).pivots(learned.threshold)
        merged = MergedPairs.within(pivots, fitted.pair_weights)
        return replace(learned, precision=model.precision(pivots, merged) if merged else None)

    if not sample.has_labels:
        return survey, with_precision(model.proposals()[0])
    # Copies change how rare a word is and what a cluster averages, so trials must have them all.
    return survey, best_by_labels(model.proposals(), sample, with_precision)


def fit_model(sample: Sample, hints: Hints) -> tuple[Survey, Model]:
    """Reads the columns, and fits the model that suits them."""
    if sample.records + sample.copies < MIN_RECORDS:
        raise MatchlakeError(
            f"{sample.records} records are too few to learn from; it takes {MIN_RECORDS}. "
            "Give more, or start from an example policy in the project's conf/ folder."
        )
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
    if is_of_texts(evidence, hints.entity):
        return survey, _TextModel(readings, sample)
    distinct = [one for one in evidence if one.reading.column.name not in survey.repeats]
    if can_identify(distinct):
        return survey, AgreementModel(distinct, sample, hints.entity == "household")
    categories = [one for one in evidence if one.kind != "decimal"]
    if sum(one.bits for one in categories) > ENOUGH_BITS * np.log2(sample.records):
        return survey, EqualRecordsModel(categories, sample)
    reasons = "".join(f' "{name}": {reason}.' for name, reason in survey.left_out.items())
    raise MatchlakeError(
        f"No columns tell one record's subject from another's.{reasons} Add a name, an address "
        "or a contact detail, or declare a column with --type COLUMN=TYPE."
    )


def _is_id(field: Evidence) -> bool:
    column = field.reading.column
    # A patient who is registered twice may get two numbers, though never two passports.
    is_personal = column.meaning and "file_number" not in header_hints(column.name)
    if column.kind != "identifier" or column.declared or is_personal:
        return False
    return field.codes.max() + 1 == field.reading.filled()
