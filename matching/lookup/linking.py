"""From prepared records to their links in a view. Lookups and writes both begin with this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from matching.fields.preparation import one_batch
from matching.lookup.candidates import NO_WINDOW, candidates_in, find_windows
from matching.lookup.questions import Question, QuestionReader
from matching.lookup.scored_links import ScoredLinks, links_that_reach
from matching.lookup.shared_values import SHARED_VALUE, shared_by_question
from matching.lookup.term_counts import with_frequencies
from matching.lookup.view import View
from matching.windows.layout import are_enough_to_match

TOO_LITTLE = "too_little"

# A list is worked in parts of about so many candidates, which bounds its memory.
_CANDIDATES_AT_ONCE = 50_000


class LinkedQuestions:
    """`asked` has the prepared questions without their shared values, and `flags` those of each."""

    def __init__(
        self,
        view: View,
        reader: QuestionReader,
        questions: Sequence[Question],
        prepared: pa.RecordBatch,
    ) -> None:
        self._view, self.asked = view, prepared
        # A term has one weight in a whole batch, so each question then needs a batch of its own.
        self._is_alone = any(frequency.by_term for frequency in view.served.frequencies)
        if shared := shared_by_question(view, prepared):
            rows = [prepared[n : n + 1] for n in range(len(prepared))]
            for number, values in shared.items():
                rows[number] = reader.prepare([questions[number]], values)
            self.asked = one_batch(rows)
        self._stretches, flagged = find_windows(view, self.asked)
        flagged[SHARED_VALUE] = np.array(list(shared), int)
        self.flags: dict[int, list[str]] = defaultdict(list)
        for flag, numbers in flagged.items():
            for number in set(numbers.tolist()):
                self.flags[number].append(flag)

    def parts(self) -> Iterator[ScoredLinks]:
        """All of a question's links are in one part."""
        view, stretches = self._view, self._stretches
        sizes = np.bincount(stretches.question, stretches.total, len(self.asked))
        part = np.arange(len(sizes)) if self._is_alone else np.cumsum(sizes) // _CANDIDATES_AT_ONCE
        for number in np.unique(part[sizes > 0]):
            mates = candidates_in(view, stretches[part[stretches.question] == number])
            if len(mates.row) and (scored := links_that_reach(view, self.asked, mates)):
                yield scored

    def flag_too_little(self, numbers: Sequence[int]) -> None:
        """Flags those among these questions that would not even match their own copy."""
        if not (numbers := [n for n in numbers if NO_WINDOW not in self.flags[n]]):
            return
        served = self._view.served
        values = pa.table(self.asked.select(served.value_columns))
        for some in [[n] for n in numbers] if self._is_alone else [numbers]:
            rows = values if len(some) == len(values) else values.take(some)
            rows = with_frequencies(self._view, rows, np.arange(len(some)))
            for n in np.flatnonzero(~are_enough_to_match(served.matching.linking, rows)):
                self.flags[some[n]].append(TOO_LITTLE)
