"""The profile of some input, or of a store, beside what the store held before."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from matching.columns import RECORD, record_key, state_column, value_column
from matching.engine.delta.tables import DeltaTables
from matching.engine.frames import union
from matching.engine.scratch import Scratch
from matching.engine.sql import as_text, column, is_empty, user_columns
from matching.fields.spec import State
from matching.pipeline.job import ship_functions
from matching.pipeline.records.standardizing import prepare, prepare_and_check
from matching.policy.loading import Policy
from matching.profiling.profiles import FieldProfile, Profile
from matching.profiling.stage.value_counts import count_values, field_values
from matching.scoring.score_breakdown import readable
from matching.sources import intake
from matching.sources.alignment import align
from matching.sources.intake import DELETED, Input
from matching.sources.mapping import as_they_came, mapped
from matching.sources.readers import plan_for
from matching.store.policies import current_policy
from matching.store.record_index import read_index
from matching.store.runs import Run, find_run, latest_run, read_runs


def profile(policy: Policy | None, inputs: Sequence[Input], tables: DeltaTables | None) -> Profile:
    if tables is None:
        return _profile_inputs(policy, inputs, None, None) if policy else _profile_columns(inputs)
    run = latest_run(tables) if inputs else find_run(tables)
    policy = policy or current_policy(tables, run)
    if inputs or run is None:
        return _profile_inputs(policy, inputs, tables, run)
    ship_functions(policy)
    records = _stored(policy, mapped(policy, as_they_came(read_index(tables, run))), tables, run)
    return profile_prepared(policy, records, tables, readable_predecessor(tables, run))


def profile_prepared(
    policy: Policy, records: DataFrame, tables: DeltaTables | None, earlier: Run | None
) -> Profile:
    """New values are those that the earlier run's records did not have."""
    fields = {name: one for name, one in policy.settings.fields.items() if not one.of}
    cells = [
        (number, F.col(value_column(name)), _is_invalid(name)) for number, name in enumerate(fields)
    ]
    known = None
    if tables and earlier:
        known = field_values(_stored(policy, records, tables, earlier), cells)
    named = [(name, one.expression or one.column or name, one.type) for name, one in fields.items()]
    return _profile(named, count_values(field_values(records, cells), known))


def readable_predecessor(tables: DeltaTables, run: Run) -> Run | None:
    """The run before, unless `erase` or `vacuum` has removed its tables."""
    is_kept = run.run_id > find_run(tables).state.history_from
    return read_runs(tables, 1, run.run_id - 1)[0] if is_kept else None


def _profile_inputs(
    policy: Policy, inputs: Sequence[Input], tables: DeltaTables | None, run: Run | None
) -> Profile:
    """Repeated and blank ids are no obstacle here: a profile is for finding out."""
    ship_functions(policy)
    records = intake.combine(policy, inputs).where(~F.col(DELETED)).drop(DELETED)
    records = mapped(policy, records.fillna(record_key("", ""), [RECORD]))
    plan, conventions = plan_for(policy, records), run.state.conventions if run else {}
    with Scratch(records.sparkSession, tables) as scratch:
        prepared = prepare_and_check(
            policy, plan, records, conventions, scratch.hold, ids_are_checked=True
        )
        return profile_prepared(policy, prepared.records, tables, run)


def _profile_columns(inputs: Sequence[Input]) -> Profile:
    """With no policy, every column is a field of text, taken as it is written."""
    records = union(align([one.frame for one in inputs]))
    names = user_columns(records)
    if not names:
        return Profile(())
    cells = [(number, _written(records, name), F.lit(False)) for number, name in enumerate(names)]
    counts = count_values(field_values(records, cells), None)
    return _profile([(name, name, "text") for name in names], counts)


def _stored(policy: Policy, records: DataFrame, tables: DeltaTables, run: Run) -> DataFrame:
    """A run's records with the values that this policy gives them."""
    stored = read_index(tables, run)
    if plan_for(policy, records).preparation_fingerprint == run.state.fingerprints["prepare"]:
        return stored
    bare = mapped(policy, align([as_they_came(stored), as_they_came(records)])[0])
    bare = bare.select(*map(column, user_columns(bare)), RECORD)
    return prepare(plan_for(policy, bare), bare, run.state.conventions)


def _is_invalid(field: str) -> Column:
    flagged = F.col(state_column(field)).bitwiseAND(State.INVALID.value) > 0
    return flagged & F.col(value_column(field)).isNull()


def _written(records: DataFrame, name: str) -> Column:
    kind = records.schema[name].dataType
    return F.when(~is_empty(column(name), kind), as_text(column(name), kind))


def _profile(fields: list[tuple[str, str, str]], counts: DataFrame) -> Profile:
    found = {row["field"]: row for row in counts.collect()}

    def field(number: int) -> FieldProfile:
        if (row := found.get(number)) is None:
            return FieldProfile(*fields[number])
        sums = (row[key] for key in ("records", "valid", "invalid", "new", "unique", "new_unique"))
        commonest = tuple((readable(value) or "", -rank) for rank, value in row["commonest"])
        return FieldProfile(*fields[number], *sums, commonest=commonest)  # type: ignore[misc]

    return Profile(tuple(map(field, range(len(fields)))))
