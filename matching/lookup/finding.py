"""The pipeline's stages for records that are asked about: prepare, link, resolve, and no more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from matching.columns import split_record_key
from matching.lookup.answers import Answer, LinkEvidence, Match, Verdict
from matching.lookup.candidates import NO_WINDOW
from matching.lookup.index import LookupIndex
from matching.lookup.joining import INDIRECT, TOO_LARGE_TO_CLUSTER, Joined, NewLinks, join
from matching.lookup.limits import MAX_MATCHES
from matching.lookup.linking import TOO_LITTLE, LinkedQuestions
from matching.lookup.live.live_index import LiveIndex
from matching.lookup.questions import Question, QuestionReader, RecordError, place
from matching.lookup.scored_links import ScoredLinks, links_of_any_score
from matching.lookup.view import View
from matching.scoring.rules import CUT, MERGE, NEAR, NOTIFY

_WARMING_RECORDS = 10
_STRENGTH = {MERGE: 0, CUT: 1, NOTIFY: 2}
_VERDICTS: dict[str, Verdict] = {MERGE: "match", CUT: "review", NOTIFY: "review"}
_TRY_A_SEARCH = (
    "The record has too little to decide, so it would match nobody, known or not. To find who "
    "holds its values, use search."
)


class Finder:
    """Making one works the waiting writes into the index, so no request has to wait for that."""

    def __init__(self, index: LookupIndex) -> None:
        self.index, self.live = index, LiveIndex(index)
        self._reader = QuestionReader(index.served, index.run.state.conventions)
        self.live.catch_up()

    def find(self, records: Sequence[object], source: str | None) -> list[Answer]:
        """Each record is answered as if it were the only one."""
        questions = list(self._read(records, source))
        if not questions:
            return []
        prepared = self._reader.prepare(questions)
        self._reader.refuse_ambiguous(questions, prepared)
        matches: dict[int, list[Match]] = defaultdict(list)
        with self.live.reading() as view:
            linked = LinkedQuestions(view, self._reader, questions, prepared)
            for scored in linked.parts():
                matches |= _matches(view, linked.asked, scored)
            linked.flag_too_little([n for n in range(len(questions)) if not _is_match(matches[n])])
        invalid = self._reader.invalid_fields(linked.asked)
        return [
            self._answer(question, matches[number], linked.flags[number], invalid[number])
            for number, question in enumerate(questions)
        ]

    def warm_up(self) -> None:
        """Word lists and some libraries load on first use, which no caller should wait for."""
        for record in self.index.golden.rows[:_WARMING_RECORDS].to_pylist():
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
        advice = _TRY_A_SEARCH if {TOO_LITTLE, NO_WINDOW} & set(flags) else None
        run = self.index.run.run_id
        return Answer(run, verdict, matches, flags, question.ignored, invalid, advice)


def _is_match(matches: list[Match]) -> bool:
    return bool(matches) and matches[0].action == MERGE


def _matches(view: View, asked: pa.RecordBatch, scored: ScoredLinks) -> dict[int, list[Match]]:
    joined = join(view, asked, scored.links)
    found = _best_matches(view, scored, joined)
    if count := len(joined.indirect):
        scored = links_of_any_score(view, asked, *np.array(joined.indirect).T)
        actions, reasons = np.full(count, MERGE, object), np.full(count, INDIRECT, object)
        more = _best_matches(view, scored, Joined(actions, reasons, joined.heirs, []))
        for question, matches in more.items():
            found[question] = _ranked([*found[question], *matches], joined.heirs[question])
    return found


def _best_matches(view: View, scored: ScoredLinks, joined: Joined) -> dict[int, list[Match]]:
    links, places = scored.links, view.places(scored.links.row)
    best = _best_links(links, joined, [one.key for one in places])
    workings, found = scored.workings(np.array(best, np.int64)), defaultdict(list)
    for link, golden in zip(best, view.golden([places[n].key for n in best]), strict=True):
        working = workings[link]
        match = Match(
            places[link].key,
            working.score or 0.0,
            working.rule,
            joined.actions[link],
            joined.reasons[link],
            *split_record_key(places[link].record),
            LinkEvidence(working.comparisons, working.adjustments),
            golden,
            view.groupings(places[link].key),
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


def _best_links(links: NewLinks, joined: Joined, keys: list[str]) -> list[int]:
    """For each question its strongest link to each cluster, the best cluster first."""
    strength = np.array([_strength(action) for action in joined.actions])
    pairs = list(zip(links.question.tolist(), keys, strict=True))
    is_heir = np.array([joined.heirs.get(question) == key for question, key in pairs])
    order = np.lexsort((links.row, -links.scored["score"].to_numpy(), ~is_heir, strength))
    best: dict[int, dict[str, int]] = defaultdict(dict)
    for link in order[joined.actions[order] != NEAR].tolist():
        question, key = pairs[link]
        if len(best[question]) < MAX_MATCHES:
            best[question].setdefault(key, link)
    return [link for own in best.values() for link in own.values()]
