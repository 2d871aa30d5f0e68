"""The `golden` section of a learned policy."""

from collections.abc import Iterator, Sequence

import pandas as pd

from matching.learning.columns import Survey
from matching.learning.golden_groups import propose_groups
from matching.learning.golden_rules import propose_rules
from matching.learning.readings import Reading
from matching.learning.yaml_lines import flow

_REASONS = {
    "restrictive": "one record's refusal holds for its whole cluster",
    "add": "a total",
    "lowest": "the first",
    "highest": "the last",
    "most_frequent": "it seldom changes, so the majority outvotes a typing error",
}


def column_kinds(survey: Survey) -> dict[str, str | None]:
    """A column that is no evidence, such as a state, is still part of an address."""
    kinds: dict[str, str | None] = {column.name: column.kind for column in survey.own_columns}
    return kinds | {name: None for name in survey.left_out if name != survey.updated_at}


def golden_lines(
    survey: Survey, readings: Sequence[Reading], table: pd.DataFrame | None = None
) -> Iterator[str]:
    """`table` is a sample of all the columns of data as text, with those that are no evidence."""
    evidence = {name for one in readings for name in one.column_names}
    rules = {} if table is None else propose_rules(table, evidence)
    rules.pop(survey.updated_at or "", None)
    pick = ["latest", "most_complete"] if survey.updated_at else ["most_complete"]
    yield from ("golden:", f"  pick: {flow(pick)}", "  default: fill_gaps")
    yield "  strategies: {fill_gaps: {method: first_non_empty}}"
    kinds = {name: kind for name, kind in column_kinds(survey).items() if name not in rules}
    if groups := propose_groups(kinds, is_dated=bool(survey.updated_at)):
        yield "  groups:  # each comes from one record, so that no address or name is invented"
    for name, group in groups.items():
        yield f"    {flow(name)}:"
        yield from (f"      {key}: {flow(value)}" for key, value in group.items())
    grouped = {name for group in groups.values() for name in group["columns"]}
    for reading in readings:
        if reading.column.kind in ("given_name", "date") and reading.column.name not in grouped:
            # Two spellings of one value must not split its votes.
            rule = {"method": "most_frequent", "judge_by": None if reading.is_list else "standard"}
            tidy = {"tidy": True} if _has_mixed_dates(reading, table) else {}
            rules.setdefault(reading.column.name, rule | tidy)
    if rules:
        yield "  columns:"
    for name, rule in rules.items():
        reason = _REASONS[rule.get("method") or next(iter(rule))]
        yield f"    {flow(name)}: {flow(rule)}  # {reason}"


def _has_mixed_dates(reading: Reading, table: pd.DataFrame | None) -> bool:
    """Left as they are, such dates would give a golden column that no program can read."""
    column = reading.column
    if table is None or column.kind != "date" or reading.is_list or column.name not in table:
        return False
    dates = table[column.name].dropna().str.extract(r"^\s*(\d+)\D+\d+\D+\d+")[0].dropna()
    return (dates.str.len() == 4).nunique() > 1
