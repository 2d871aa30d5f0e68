"""The names of the tables in a store."""

from dataclasses import dataclass

from matching.columns import RECORD

RECORDS = "records"
MATCH_KEYS = "match_keys"
GOLDEN_RECORDS = "golden_records"
LINKS = "links"
NEAR_LINKS = "near_links"
FINAL_LINKS = "final_links"
KEY_EVENTS = "key_events"
REDIRECTS = "redirects"

RUNS = "runs"
DECISIONS = "decisions"
POLICIES = "policies"

ENDS = ("left_source", "left_id", "right_source", "right_id")
PAST_PREFIX = "past_"


@dataclass(frozen=True)
class Versioned:
    """A table of which the store keeps every version of every row, in three private tables.

    `base` and `recent` have the rows that stand, each with the run that wrote it. A recent row
    replaces the base's row of the same `key`, or with no run deletes it. `past` has the rows that
    stood once. It is another table for each generation: a span of runs with the same columns.
    `public` is the table, if any, in which any Delta client finds the rows that stand.
    """

    name: str
    base: str
    key: tuple[str, ...]
    public: str | None

    @property
    def recent(self) -> str:
        return f"recent_{self.base}"

    def past(self, generation: int) -> str:
        return f"{PAST_PREFIX}{self.base}_{generation}"


VERSIONED = {
    one.name: one
    for one in (
        Versioned(RECORDS, RECORDS, (RECORD,), MATCH_KEYS),
        Versioned(GOLDEN_RECORDS, "merged_records", ("match_key",), GOLDEN_RECORDS),
        Versioned(LINKS, "linked_pairs", ENDS, LINKS),
        Versioned(NEAR_LINKS, NEAR_LINKS, ENDS, None),
        Versioned(FINAL_LINKS, "final_pairs", ENDS, FINAL_LINKS),
        Versioned(REDIRECTS, "retired_keys", ("retired_key",), REDIRECTS),
    )
}

# These can be written again from the private tables.
DERIVED_TABLES = tuple(one.public for one in VERSIONED.values() if one.public)
