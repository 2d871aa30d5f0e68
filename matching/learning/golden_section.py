"""The `golden` section of a learned policy."""

from collections.abc import Iterable, Iterator

from matching.learning.columns import Survey
from matching.learning.golden_groups import propose_groups
from matching.learning.readers import Reading
from matching.learning.yaml_lines import flow


def golden_lines(survey: Survey, readings: Iterable[Reading]) -> Iterator[str]:
    pick = ["latest", "most_complete"] if survey.updated_at else ["most_complete"]
    yield from ("golden:", f"  pick: {flow(pick)}", "  default: fill_gaps")
    yield "  strategies: {fill_gaps: {method: first_non_empty}}"
    # A column that is no evidence, such as a state, is still part of an address.
    kinds: dict[str, str | None] = {column.name: column.kind for column in survey.columns}
    kinds |= {name: None for name in survey.left_out if name != survey.updated_at}
    if groups := propose_groups(kinds, is_dated=bool(survey.updated_at)):
        yield "  groups:  # each comes from one record, so that no address or name is invented"
    for name, group in groups.items():
        yield f"    {flow(name)}:"
        yield from (f"      {key}: {flow(value)}" for key, value in group.items())
    grouped = {name for group in groups.values() for name in group["columns"]}
    lasting = [one for one in readings if one.column.kind in ("given_name", "date")]
    if lasting := [one for one in lasting if one.column.name not in grouped]:
        yield "  columns:  # these seldom change, so the majority outvotes a typing error"
    for reading in lasting:
        # Two spellings of one value must not split its votes.
        rule = {"method": "most_frequent", "judge_by": None if reading.is_list else "standard"}
        yield f"    {flow(reading.column.name)}: {flow(rule)}"
