"""From input to a learned policy: Spark draws a bounded sample, and the driver learns from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from matching.clusters.decisions import decided_pairs
from matching.clusters.refinement import TOGETHER
from matching.columns import RECORD, RECORD_SEPARATOR
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import Hold
from matching.engine.sql import find_column, user_columns
from matching.errors import MatchlakeError, check_choice, suggest
from matching.evaluation.stage.truth import ENTITY, label_records, read_truth
from matching.labels.label_files import LabelRow
from matching.labels.pairs import verdicts
from matching.labels.stage.reading import identify, labels_of
from matching.learning.columns import KINDS
from matching.learning.groupings import grouping_lines
from matching.learning.mapping.proposal import ProposedSources
from matching.learning.model import ENTITIES, Hints, learn
from matching.learning.sample import Sample
from matching.learning.stage.sampling import Drawn, as_texts, draw_sample, text_columns
from matching.learning.stage.sources import Ids, common_records
from matching.learning.writer import write_policy
from matching.policy.loading import Policy, parse_policy
from matching.policy.model import COMMON_TIME, Record
from matching.sources import intake
from matching.sources.intake import Input
from matching.store.decisions import read_decisions

_NOT_TEXT = "structures, bytes, or lists of other things than text"


@dataclass(frozen=True)
class LearningOptions:
    """The options of `init`. `decided` is as `decisions.decided_pairs` gives it."""

    id: Ids
    source: str | None = None
    exclude: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    entity: str | None = None
    truth: Input | None = None
    decided: Sequence[tuple[str, str, str]] = ()
    labels: Sequence[LabelRow] = ()


def learn_policy(inputs: Sequence[Input], options: LearningOptions, hold: Hold) -> Policy:
    check_choice("kind of entity", options.entity, ENTITIES)
    for kind in options.types.values():
        check_choice("column type", kind, KINDS)
    records, id_column, proposal = common_records(
        inputs, options.id, options.source, options.exclude
    )
    hints = _hints(records, options, proposal)
    naming = {find_column(records, id_column), find_column(records, options.source)}
    data, lists = text_columns(records, [one for one in user_columns(records) if one not in naming])
    names = [name for name in data if name not in hints.left_out]
    records = records.select(RECORD, *as_texts(records, data))
    intake.check_ids(records)
    count = sum(intake.source_counts(records).values())
    if options.truth:
        own_id = options.id if isinstance(options.id, str) else id_column
        truth = read_truth(options.truth, Record(id=own_id, source=options.source))
        records = records.join(label_records(records, truth, hold), RECORD, "left")
    decided = _with_labels(options, records)
    judged = [record for *pair, _ in decided for record in pair]
    drawn = draw_sample(records, count, names, judged)
    sample = _sample(drawn, names, decided)
    survey, learned = learn(replace(sample, lists=lists), hints)
    survey = replace(survey, updated_at=COMMON_TIME) if proposal.is_dated else survey
    table = drawn.rows[[name for name in data if name not in lists]]
    text = write_policy(survey, learned, id_column, options.source, table)
    if options.entity in (None, "person", "company"):
        ids = drawn.rows[RECORD].str.partition(RECORD_SEPARATOR)[2]
        lines = "\n".join(grouping_lines(survey, learned.readings, table, ids))
        text += f"\n{lines}\n" if lines else ""
    return parse_policy(proposal.written_into(text))


def decided_in(tables: DeltaTables) -> list[tuple[str, str, str]]:
    if decided := decided_pairs(read_decisions(tables)):
        return decided
    raise MatchlakeError("That store holds no stewards' decisions to learn from.")


def _with_labels(options: LearningOptions, records: DataFrame) -> list[tuple[str, str, str]]:
    """Where a label and a steward's decision are of one pair, the decision holds."""
    labelled = verdicts(labels_of(identify(options.labels, records)))
    return list({one[:2]: one for one in (*labelled, *options.decided)}.values())


def _hints(records: DataFrame, options: LearningOptions, proposal: ProposedSources) -> Hints:
    def own(name: str) -> str:
        if found := find_column(records, proposal.common_name(name)):
            return found
        hint = suggest(name, user_columns(records))
        raise MatchlakeError(f'The input has no column "{name}". {hint}')

    texts = text_columns(records, records.columns)[0]
    left_out = {name: _NOT_TEXT for name in records.columns if name not in texts}
    left_out |= {own(name): "as asked" for name in options.exclude}
    types = {own(name): kind for name, kind in options.types.items()}
    left_out |= {
        own(name): why for name, why in proposal.left_out.items() if own(name) not in types
    }
    for name in sorted(types.keys() & left_out.keys()):
        raise MatchlakeError(f'"{name}" is left out ({left_out[name]}), so it can have no type.')
    return Hints(types, options.entity, left_out)


def _sample(drawn: Drawn, names: list[str], decided: Sequence[tuple[str, str, str]]) -> Sample:
    rows = drawn.rows
    ends = pd.Index(rows[RECORD]).get_indexer([end for *pair, _ in decided for end in pair])
    signs = [1 if action == TOGETHER else -1 for *_, action in decided]
    judged = np.column_stack([ends.reshape(-1, 2), signs]).astype(np.int64)
    judged = judged[(judged[:, :2] >= 0).all(axis=1)]
    if decided and not len(judged):
        raise MatchlakeError("The stewards' decisions name none of the input's records.")
    entities = pd.factorize(rows[ENTITY])[0] if ENTITY in rows else None
    return replace(drawn.sample(names), entities=entities, decided=judged)
