"""A large frame under a few newer rows, from which a night picks some."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from pyspark.sql import DataFrame

from matching.engine.frames import union
from matching.engine.sql import column, null

# Picks, marks or narrows rows one by one, and keeps their keys.
Pick = Callable[[DataFrame], DataFrame]


def _all(rows: DataFrame) -> DataFrame:
    return rows


@dataclass(frozen=True, eq=False)
class Layers:
    """`uncovered` drops the rows `below` that this layer replaces or deletes.

    An engine would drop those from the whole frame first, and copy every other row to do so.
    """

    top: DataFrame | None
    below: "Layers | None" = None
    uncovered: Pick = _all

    @property
    def bottom(self) -> DataFrame:
        if self.below:
            return self.below.bottom
        assert self.top is not None
        return self.top

    def under(self, rows: DataFrame | None, uncovered: Pick) -> "Layers":
        """The rows get the bottom's columns: those that they lack are null."""
        if rows is not None:
            own = {name.casefold() for name in rows.columns}
            rows = rows.select(
                [
                    (column(one.name) if one.name.casefold() in own else null(one.dataType)).alias(
                        one.name
                    )
                    for one in self.bottom.schema
                ]
            )
        return Layers(rows, self, uncovered)

    def pick(self, pick: Pick = _all) -> DataFrame:
        parts = [self.uncovered(self.below.pick(pick))] if self.below else []
        return union(parts if self.top is None else [*parts, pick(self.top)])

    def with_in_place_of(self, lower: "Layers", rows: DataFrame) -> "Layers":
        """With these rows for one of the layers and all under it."""
        if self is lower:
            return Layers(rows)
        assert self.below
        return replace(self, below=self.below.with_in_place_of(lower, rows))
