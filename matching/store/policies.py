"""The `policies` table: every version of the policy that was published to a store."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.engine.delta.tables import DeltaTables
from matching.errors import MatchlakeError
from matching.policy.loading import (
    Policy,
    overridden_paths,
    policy_from_json,
    without_overridden_limits,
)
from matching.store.runs import POLICIES, Run, claim

_SCHEMA = (
    "policy_version long, published_at timestamp, published_by string, fingerprint string, "
    "policy string, source string"
)


@dataclass(frozen=True)
class PublishedPolicy:
    version: int
    published_at: datetime
    published_by: str
    fingerprint: str
    stored: str

    @property
    def policy(self) -> Policy:
        return policy_from_json(self.stored)


def policies_table(tables: DeltaTables) -> DataFrame:
    return (
        tables.read(POLICIES)
        if tables.exists(POLICIES)
        else tables.spark.createDataFrame([], _SCHEMA)
    )


def read_policies(tables: DeltaTables) -> list[PublishedPolicy]:
    """Oldest first."""
    if not tables.exists(POLICIES):
        return []
    seconds = F.col("published_at").cast("double")
    rows = (
        tables.read(POLICIES)
        .select("policy_version", seconds, "published_by", "fingerprint", "source")
        .collect()
    )
    return [
        PublishedPolicy(row[0], datetime.fromtimestamp(row[1], timezone.utc), *row[2:])
        for row in sorted(rows)
    ]


def publish_policy(tables: DeltaTables, policy: Policy, by: str) -> int:
    """The policy's version; publishing the latest again makes no new one."""
    claim(tables)
    while True:
        known = read_policies(tables)
        if known and (known[-1].stored, known[-1].fingerprint) == (
            policy.to_json(),
            policy.fingerprint,
        ):
            return known[-1].version
        version = len(known) + 1
        row = (
            version,
            datetime.now(timezone.utc),
            by,
            policy.fingerprint,
            policy.text,
            policy.to_json(),
        )
        if tables.append_once(
            POLICIES, tables.spark.createDataFrame([row], _SCHEMA).coalesce(1), version
        ):
            return version


def current_policy(
    tables: DeltaTables, last_run: Run | None, overrides: Sequence[str] = ()
) -> Policy:
    """The policy that was published last, or else that of the last run."""
    published = read_policies(tables)
    if not (published or last_run):
        raise MatchlakeError(f"The store {tables.location} has no policy yet. Name a policy file.")
    if published or not last_run:
        return policy_from_json(published[-1].stored, overrides)
    return policy_from_json(without_overridden_limits(last_run.state.policy), overrides)


def inheritance_notices(tables: DeltaTables, last_run: Run | None) -> list[str]:
    """For a run that names no policy: the overrides that it takes over from the last run."""
    paths = last_run and overridden_paths(without_overridden_limits(last_run.state.policy))
    if not paths or read_policies(tables):
        return []
    return [
        f"This run has the policy of the last one, with its overrides of {', '.join(paths)}. "
        "To drop them, name the policy file."
    ]


def displacement_notices(tables: DeltaTables, last_run: Run | None, given: Policy) -> list[str]:
    """For a run that is given a policy: the published one that was in force until now."""
    for latest in read_policies(tables)[-1:]:
        is_new = not (ended := last_run and last_run.finished_at) or latest.published_at > ended
        was_used = last_run and last_run.policy_fingerprint == latest.fingerprint
        if latest.fingerprint != given.fingerprint and (is_new or was_used):
            return [
                f"This run's policy differs from version {latest.version}, the last that was "
                "published. To use that one, name no policy."
            ]
    return []
