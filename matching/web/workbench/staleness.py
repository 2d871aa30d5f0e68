"""A write names what its page showed, and is refused if that has changed since."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from matching.clusters.decisions import Decision
from matching.web.workbench.access import User
from matching.web.workbench.decision_list import ListedDecision, list_decisions
from matching.web.workbench.messages import OutdatedError, Viewed
from matching.web.workbench.open_run import OpenRun

_CHANGES_NAMED = 3


def view_of(
    opened: OpenRun, history: Sequence[Decision], records: Collection[str] = ()
) -> dict[str, Any]:
    """What a page sends back with a write, as `Viewed`."""
    places = opened.places(records)
    return {
        "run": opened.run.run_id,
        "seen": history[-1].number if history else 0,
        "shown": {record: (one.key, one.size, one.digest) for record, one in places.items()},
    }


def refuse_newer_run(opened: OpenRun, view: Viewed, pair: Collection[str] = ()) -> None:
    """A decision on one `pair` stands if the run has left both records as they were shown."""
    if view.run == opened.run.run_id:
        return
    changes = list(_changed_records(opened, view))
    if changes or not (pair and view.shown.keys() >= set(pair)):
        newer = f"The page showed run {view.run}, but run {opened.run.run_id} has finished since."
        raise _outdated([newer, *changes])


def refuse_newer_decisions(
    opened: OpenRun,
    history: Sequence[Decision],
    view: Viewed,
    records: Collection[str],
    knowing: User | None = None,
) -> None:
    """Those on the clusters of these records, but for the ones that `knowing` made."""
    newer = {
        one.undoes or one.number: one
        for one in history
        if one.number > view.seen and not (knowing and knowing.is_called(one.stored_by))
    }
    keys = {place.key for place in opened.places(records).values()}
    changed = list_decisions([one for one in history if one.number in newer], opened)
    if found := [one for one in changed if one.touches(keys)]:
        raise _outdated([_told(opened, newer[one.decision.number], one) for one in found])


def _changed_records(opened: OpenRun, view: Viewed) -> Iterator[str]:
    places = opened.places(view.shown)
    for record, (key, size, digest) in view.shown.items():
        place, name = places.get(record), opened.describe(record)
        if place is None:
            yield f"{name} has left the store."
        elif place.digest != digest:
            yield f"The values of {name} have changed."
        elif place.size != size:
            yield f"The cluster of {name} has gone from {size:,} to {place.size:,} records."
        elif place.key != key:
            yield f"{name} is now in another cluster."


def _told(opened: OpenRun, change: Decision, listed: ListedDecision) -> str:
    records = " and ".join(opened.describe(side[0]) for side in listed.sides if side)
    what = " ".join([listed.action, *(f"{column} of" for column in listed.values), records])
    verb = "undone" if change.undoes else "stored"
    return f"{change.stored_by} has since {verb} decision {listed.decision.number}: {what}."


def _outdated(changes: list[str]) -> OutdatedError:
    more = [f"There are {len(changes):,} changes in all."] * (len(changes) > _CHANGES_NAMED)
    return OutdatedError(" ".join([*changes[:_CHANGES_NAMED], *more, "Look again, then decide."]))
