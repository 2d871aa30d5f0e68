"""The pipeline's stages for records that are asked about: prepare, link, resolve, and no more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from matching.columns import RECORD, split_record_key
from matching.lookup.answers import Answer, LinkEvidence, Match, Verdict
from matching.lookup.candidates import WindowMates, asked_then_stored, candidates_in, find_windows
from matching.lookup.index import LookupIndex
from matching.lookup.joining import TOO_LARGE_TO_CLUSTER, Joined, NewLinks, join
from matching.lookup.limits import MOST_MATCHES
from matching.lookup.questions import Question, QuestionReader, RecordError, place
from matching.lookup.term_counts import with_frequencies
from matching.scoring.batch import Batch
from matching.scoring.rules import CUT, MERGE, NEAR, NOTIFY
from matching.scoring.score_breakdown import RuleScore, show_workings
from matching.scoring.scores import Scorer
from matching.scoring.strongest import of_threshold, strongest_links

# A list is worked in parts of about so many candidates, which bounds its memory.
_CANDIDATES_AT_ONCE = 50_000
_WARMING_RECORDS = 10
_STRENGTH = {MERGE: 0, CUT: 1, NOTIFY: 2}
_VERDICTS: dict[str, Verdict] = {MERGE: "match", CUT: "review", NOTIFY: "review"}


@dataclass(frozen=True)
class _Scored:
    """`batch` has the questions and their candidates; `ends` each link's two rows in it."""

    links: NewLinks
    batch: Batch
    scorers: dict[int, Scorer]
    ends: np.ndarray
    rule: np.ndarray


class Finder:
    def __init__(self, index: LookupIndex) -> None:
        self.index = index
        self._reader = QuestionReader(index.served, index.run.state.conventions)
        self._rules = index.served.matching.linking.rules

    def find(self, records: Sequence[object], source: str | None) -> list[Answer]:
        """Each record is answered as if it were the only one."""
        questions = list(self._read(records, source))
        if not questions:
            return []
        asked = self._reader.prepare(questions)
        stretches, flagged = find_windows(self.index, asked)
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
        return [
            self._answer(question, matches.get(number, []), flags[number])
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

    def _answer(self, question: Question, matches: list[Match], flags: list[str]) -> Answer:
        verdict = _VERDICTS.get(matches[0].action, "none") if matches else "none"
        if any(one.reason == TOO_LARGE_TO_CLUSTER for one in matches):
            flags = [*flags, TOO_LARGE_TO_CLUSTER]
        return Answer(self.index.run.run_id, verdict, matches, flags, question.ignored)

    def _matches(self, asked: pa.RecordBatch, candidates: WindowMates) -> dict[int, list[Match]]:
        if not (scored := self._score(asked, candidates)):
            return {}
        links = scored.links
        joined = join(self.index, asked, links)
        clusters = self.index.places.numbers("cluster")[links.row]
        best = _best_links(links, joined, clusters)
        workings = self._workings(scored, best)
        keys = self.index.values.rows[RECORD]
        partners = (keys[row].as_py() for row in links.row[best].tolist())
        found = defaultdict(list)
        for link, partner, golden in zip(
            best.tolist(), partners, self.golden_records(clusters[best]), strict=True
        ):
            working = workings[link]
            match = Match(
                golden.pop("match_key"),
                working.score or 0.0,
                working.rule,
                joined.actions[link],
                joined.reasons[link],
                *split_record_key(partner),
                LinkEvidence(working.comparisons, working.adjustments),
                golden,
            )
            found[int(links.question[link])].append(match)
        return found

    def _score(self, asked: pa.RecordBatch, candidates: WindowMates) -> _Scored | None:
        questions, i = np.unique(candidates.question, return_inverse=True)
        j = len(questions) + np.arange(len(i))
        rows = asked_then_stored(asked, questions, self.index.values.take(candidates.row))
        batch = Batch(with_frequencies(self.index, rows, np.r_[np.arange(len(questions)), i]))
        tried = candidates.allowed.T
        scorers = {n: Scorer(rule, batch) for n, rule in enumerate(self._rules) if tried[n].any()}
        reached = [_reaching(one, n, i[tried[n]], j[tried[n]]) for n, one in scorers.items()]
        found = pa.concat_tables(reached)
        if not len(found):
            return None
        if len(reached) > 1:
            found = strongest_links(self.index.served.matching.linking, found)
        i, j, rule = (found[name].to_numpy() for name in ("left", "right", "rule"))
        matching = self.index.served.matching
        named = pa.table(
            {
                "rule": pa.array([self._rules[n].name for n in rule.tolist()], pa.string()),
                "score": found["score"],
                "action": of_threshold(matching.linking, found, "action"),
            }
        )
        links = NewLinks(questions[i], candidates.row[j - len(questions)], named)
        return _Scored(links, batch, scorers, np.column_stack([i, j]), rule)

    def _workings(self, scored: _Scored, links: np.ndarray) -> dict[int, RuleScore]:
        found: dict[int, RuleScore] = {}
        for number in set(scored.rule[links].tolist()):
            own = links[scored.rule[links] == number]
            (i, j), scores = scored.ends[own].T, scored.links.scored["score"].to_numpy()[own]
            workings = show_workings(scored.scorers[number], scored.batch, i, j, scores)
            found |= zip(own.tolist(), workings, strict=True)
        return found


def _reaching(scorer: Scorer, number: int, i: np.ndarray, j: np.ndarray) -> pa.Table:
    """Out: the columns of `LINKS`, with rows of the batch as left and right."""
    kept, scores = scorer.reaching(i, j)
    columns = {
        "left": i[kept],
        "right": j[kept],
        "pass": np.zeros(len(kept), np.int32),  # An answer names no pass.
        "rule": np.full(len(kept), number),
        "threshold": scorer.thresholds(scores),
        "score": scores,
    }
    return pa.table(columns)


def _best_links(links: NewLinks, joined: Joined, clusters: np.ndarray) -> np.ndarray:
    """For each question its strongest link to each cluster, the best cluster first."""
    strength = np.array([_STRENGTH.get(action, len(_STRENGTH)) for action in joined.actions])
    pairs = list(zip(links.question.tolist(), clusters.tolist(), strict=True))
    is_heir = np.array([joined.heirs.get(question) == cluster for question, cluster in pairs])
    order = np.lexsort((links.row, -links.scored["score"].to_numpy(), ~is_heir, strength))
    best: dict[int, dict[int, int]] = defaultdict(dict)
    for link in order[joined.actions[order] != NEAR].tolist():
        question, cluster = pairs[link]
        if len(best[question]) < MOST_MATCHES:
            best[question].setdefault(cluster, link)
    return np.array([link for own in best.values() for link in own.values()], np.int64)
