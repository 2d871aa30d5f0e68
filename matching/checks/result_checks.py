"""The signs of a broken feed in the clusters that it makes. Each function is a check."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from matching.checks.readings import MIN_RECORDS, Reading, chance, part
from matching.checks.samples import Result

RESULT_CHECKS: dict[str, Callable[[Result], Iterable[Reading]]] = {}

# More decisions than this share of the keys move the agreement within clusters by themselves.
_MAX_DECIDED = 0.005
# The share of new records that may rightly join two clusters.
_BRIDGES = 0.05


def of_the_result(check: Callable[[Result], Iterable[Reading]]) -> None:
    RESULT_CHECKS[check.__name__] = check


@of_the_result
def keys(result: Result) -> Iterator[Reading]:
    total = result.before["keys"]
    explained = round(_BRIDGES * result.added) + result.deleted + 2 * result.decisions
    unexplained = max(result.moved_keys - explained, 0)
    reading = part(result.moved_keys, total, "keys would be merged, split or retired", 0.05)
    doubted = part(unexplained, total, "", reading.limit)
    yield replace(reading, slack=reading.share - doubted.share + doubted.slack)


@of_the_result
def largest_cluster(result: Result) -> Iterator[Reading]:
    """Its growth beyond that of the store."""
    was, now = result.before["largest_cluster"], result.largest_cluster
    expected = max(was, 1) * max(result.records / result.before["records"], 1)
    words = f"the largest cluster would have {now:,} records, and had {max(was, 1):,}"
    # A decision may join one more cluster of that size.
    yield Reading(words, now / expected - 1, 1, slack=MIN_RECORDS / expected + result.decisions)


@of_the_result
def agreement(result: Result) -> Iterator[Reading]:
    """Wrong merges put different names, birthdays and ids into one cluster."""
    if result.decisions > _MAX_DECIDED * result.before["keys"]:
        return
    for name, now in result.agreement.items():
        if was := result.before.get("agreement", {}).get(name):
            yield Reading(
                f"it would be equal in {now['share']:.1%} of the pairs within clusters, "
                f"and was in {was['share']:.1%}",
                was["share"] - now["share"],
                0.05,
                field=name,
                noise=chance(was["share"], was["clusters"], now["share"], now["clusters"]),
            )
