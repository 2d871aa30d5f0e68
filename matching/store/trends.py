"""The checks' figures from run to run, in which a slow drift shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from matching.keys.events import MERGED, RETIRED, SPLIT

if TYPE_CHECKING:
    from matching.store.summary import RunSummary

# A source and a field, either of which may be empty, and the figure's name.
Figure = tuple[str, str, str]


@dataclass(frozen=True)
class Trend:
    """`values` are by run. Those of a field are shares, and the others counts."""

    source: str
    field: str
    figure: str
    values: dict[int, float]

    def shown(self, run: int) -> str:
        value = self.values.get(run)
        return "" if value is None else f"{value:.1%}" if self.field else f"{value:,}"


def trends(runs: Sequence["RunSummary"]) -> list[Trend]:
    """In: oldest first. A figure that was always 0 is left out."""
    found: dict[Figure, dict[int, float]] = defaultdict(dict)
    for run in runs:
        for figure, value in _figures(run) if run.kind == "run" else ():
            found[figure][run.run_id] = value
    in_order = sorted(found, key=lambda figure: figure[:2])
    return [Trend(*figure, found[figure]) for figure in in_order if any(found[figure].values())]


def _figures(run: "RunSummary") -> Iterator[tuple[Figure, float]]:
    yield ("", "", "match keys"), run.keys
    for event in (MERGED, SPLIT, RETIRED):
        yield ("", "", f"keys {event}"), run.key_events.get(event, 0)
    yield ("", "", "largest cluster"), run.largest_cluster
    for name, one in run.agreement.items():
        yield ("", name, "agreement"), one["share"]
    for source, size in run.sources.items():
        yield (source, "", "records"), size
    for source, given in run.inputs.items():
        for change in ("added", "updated", "deleted"):
            yield (source, "", change), given[change]
        for name, shares in given["fields"].items():
            yield from (((source, name, figure), share) for figure, share in shares.items())
