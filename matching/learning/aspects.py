"""A field, or a part of one, as the sample shows it."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from matching.columns import value_column
from matching.learning.column_kinds import MANY
from matching.learning.column_values import ROWS_TO_JUDGE, UNSPACED
from matching.learning.readings import Reading
from matching.learning.sample import Sample

# A field that fewer records have cannot be what the table is about, or vouch for its matches.
WELL_FILLED = 0.5


class Aspect:
    """A field or one part of it, such as a name's given name, with its values in the sample.

    `codes` numbers the distinct standard values, with -1 for a blank.
    """

    def __init__(self, reading: Reading, part: str | None, sample: Sample) -> None:
        self.reading, self.part, self.sample = reading, part, sample
        self.column = value_column(reading.spec.name, part)
        self.values = reading.values[self.column]
        self.codes = self.values.dictionary_encode().indices.fill_null(-1).to_numpy()
        self.length = pc.mean(pc.utf8_length(self.values)).as_py() or 0

    @property
    def label(self) -> str:
        return self.reading.spec.name + (f".{self.part}" if self.part else "")

    @property
    def reference(self) -> dict[str, str | None]:
        return {"field": self.reading.spec.name, "part": self.part}

    @cached_property
    def filled(self) -> float:
        return float(np.mean(self.codes >= 0))

    @cached_property
    def bits(self) -> float:
        """The negative log2 of the chance that two random records have equal values."""
        return np.log2(max(self.uniform_counts.sum(), 1) * self.sample.scale / self.usual_count)

    @cached_property
    def uniform_counts(self) -> np.ndarray:
        """For each value, the number of rows of the uniform sample that hold it."""
        return np.bincount(self.codes[: self.sample.uniform] + 1, None, self.codes.max() + 2)[1:]

    @cached_property
    def usual_count(self) -> float:
        """How many of the table's records hold the value of a record picked at random."""
        counts = self.uniform_counts
        return 1 + self.sample.scale * (counts @ (counts - 1)) / max(counts.sum(), 1)

    @cached_property
    def is_unspaced(self) -> bool:
        return self.share_with(UNSPACED) > MANY

    def share_with(self, pattern: str) -> float:
        found = pc.match_substring_regex(self.values.drop_null()[:ROWS_TO_JUDGE], pattern)
        return found.true_count / max(len(found), 1)
