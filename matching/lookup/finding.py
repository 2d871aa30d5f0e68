"""The pipeline's stages for records that are asked about: prepare, link, resolve, and no more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from matching.columns import RECORD, split_record_key
from matching.fields.preparation import one_batch
from matching.lookup.answers import Answer, LinkEvidence, Match, Verdict
from matching.lookup.candidates import WindowMates, candidates_in, find_windows
from matching.lookup.index import LookupIndex
from matching.lookup.joining import INDIRECT, TOO_LARGE_TO_CLUSTER, Joined, NewLinks, join
from matching.lookup.limits import MAX_MATCHES
from matching.lookup.questions import Question, QuestionReader, RecordError, place
from matching.lookup.scored_links import ScoredLinks, links_of_any_score, links_that_reach
from matching.lookup.shared_values import SHARED_VALUE, shared_by_question
from matching.scoring.rules import CUT, MERGE, NEAR, NOTIFY

# A list is worked in parts of about so many candidates, which bounds its memory.
_CANDIDATES_AT_ONCE = 50_000
_WARMING_RECORDS = 10
_STRENGTH = {MERGE: 0, CUT: 1, NOTIFY: 2}
_VERDICTS: dict[str, Verdict] = {MERGE: "match", CUT: "review", NOTIFY: "review"}


class Finder:
    def __init__(self, index: LookupIndex) -> None:
        self.index = index
        self._reader = QuestionReader(index.served, index.run.state.conventions)

    def find(self, records: Sequence[object], source: str | None) -> list[Answer]:
        """Each record is answered as if it were the only one."""
        questions = list(self._read(records, source))
        if not questions:
            return []
        asked = self._reader.prepare(questions)
        if shared := shared_by_question(self.index, asked):
            rows = [asked[n : n + 1] for n in range(len(asked))]
            for number, values in shared.items():
                rows[number] = self._reader.prepare([questions[number]], values)
            asked = one_batch(rows)
        stretches, flagged = find_windows(self.index, asked)
        flagged[SHARED_VALUE] = np.array(list(shared), int)
        flags: dict[int, list[str]] = defaultdict(list)
        for flag, numbers in flagged.items():
            for number in set(numbers.tolist()):
                flags[number].append(flag)
        sizes = np.bincount(stretches.question, stretches.size, len(questions))
        is_alone = any(frequency.by_term for frequency in self.index.served.frequencies)
        part = np.arange(len(sizes)) if is_alone else np.cumsum(sizes) // _CANDIDATES_AT_ONCE
        matches: dict[int, list[Match]] = {}
        for number in np.unique(part[sizes > 0]):
            own = stretches[part[stretches.question] == number]
            matches |= self._matches(asked, candidates_in(self.index, own))
        invalid = self._reader.invalid_fields(asked)
        return [
            self._answer(question, matches.get(number, []), flags[number], invalid[number])
            for number, question in enumerate(questions)
        ]

    def golden_records(self, clusters: Sequence[int]) -> list[dict[str, Any]]:
        """Each with its `match_key`."""
        return list(self.index.golden.take(clusters).to_pylist())

    def warm_up(self) -> None:
        """Word lists and some libraries load on first use, which no caller should wait for."""
        for record in self.golden_records(range(min(len(self.index.golden), _WARMING_RECORDS))):
            with suppress(RecordError):
                self.find([record], None)

    def _read(self, records: Sequence[object], source: str | None) -> Iterator[Question]:
        for position, record in enumerate(records):
            try:
                yield self._reader.read(record, source)
            except RecordError as error:
                raise RecordError(f"{place(position, len(records))}{error}") from None

    def _answer(
        self, question: Question, matches: list[Match], flags: list[str], invalid: list[str]
    ) -> Answer:
        verdict = _VERDICTS.get(matches[0].action, "none") if matches else "none"
        if any(one.reason == TOO_LARGE_TO_CLUSTER for one in matches):
            flags = [*flags, TOO_LARGE_TO_CLUSTER]
        return Answer(self.index.run.run_id, verdict, matches, flags, question.ignored, invalid)

    def _matches(self, asked: pa.RecordBatch, candidates: WindowMates) -> dict[int, list[Match]]:
        if not (scored := links_that_reach(self.index, asked, candidates)):
            return {}
        joined = join(self.index, asked, scored.links)
        found = self._best_matches(scored, joined)
        if count := len(joined.indirect):
            scored = links_of_any_score(self.index, asked, *np.array(joined.indirect).T)
            actions, reasons = np.full(count, MERGE, object), np.full(count, INDIRECT, object)
            more = self._best_matches(scored, Joined(actions, reasons, joined.heirs, []))
            for question, matches in more.items():
                (heir,) = self.golden_records([joined.heirs[question]])
                found[question] = _ranked([*found[question], *matches], heir["match_key"])
        return found

    def _best_matches(self, scored: ScoredLinks, joined: Joined) -> dict[int, list[Match]]:
        links, keys = scored.links, self.index.values.rows[RECORD]
        clusters = self.index.places.numbers("cluster")[links.row]
        best = _best_links(links, joined, clusters)
        workings, found = scored.workings(best), defaultdict(list)
        for link, golden in zip(best.tolist(), self.golden_records(clusters[best]), strict=True):
            working = workings[link]
            match = Match(
                golden.pop("match_key"),
                working.score or 0.0,
                working.rule,
                joined.actions[link],
                joined.reasons[link],
                *split_record_key(keys[links.row[link]].as_py()),
                LinkEvidence(working.comparisons, working.adjustments),
                golden,
            )
            found[int(links.question[link])].append(match)
        return found


def _strength(action: str) -> int:
    return _STRENGTH.get(action, len(_STRENGTH))


def _ranked(matches: list[Match], heir: str) -> list[Match]:
    """In the order of `_best_links`. Of two for one cluster, the later stands."""
    distinct = {one.match_key: one for one in matches}.values()
    ranked = sorted(
        distinct, key=lambda one: (_strength(one.action), one.match_key != heir, -one.score)
    )
    return ranked[:MAX_MATCHES]


def _best_links(links: NewLinks, joined: Joined, clusters: np.ndarray) -> np.ndarray:
    """For each question its strongest link to each cluster, the best cluster first."""
    strength = np.array([_strength(action) for action in joined.actions])
    pairs = list(zip(links.question.tolist(), clusters.tolist(), strict=True))
    is_heir = np.array([joined.heirs.get(question) == cluster for question, cluster in pairs])
    order = np.lexsort((links.row, -links.scored["score"].to_numpy(), ~is_heir, strength))
    best: dict[int, dict[int, int]] = defaultdict(dict)
    for link in order[joined.actions[order] != NEAR].tolist():
        question, cluster = pairs[link]
        if len(best[question]) < MAX_MATCHES:
            best[question].setdefault(cluster, link)
    return np.array([link for own in best.values() for link in own.values()], np.int64)
