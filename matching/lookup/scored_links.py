"""Scores the records that are asked about against stored ones, with the run's own scorer."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from matching.lookup.candidates import WindowMates, asked_then_stored
from matching.lookup.joining import NewLinks
from matching.lookup.term_counts import with_frequencies
from matching.lookup.view import View
from matching.scoring.batch import Batch
from matching.scoring.score_breakdown import RuleScore, show_workings
from matching.scoring.scores import Scorer, best_of_rules
from matching.scoring.strongest import of_threshold, strongest_links


@dataclass(frozen=True)
class ScoredLinks:
    """`batch` has the questions and the stored records; `ends` each link's two rows in it."""

    links: NewLinks
    batch: Batch
    scorers: dict[int, Scorer]
    ends: np.ndarray
    rule: np.ndarray

    def workings(self, links: np.ndarray) -> dict[int, RuleScore]:
        found: dict[int, RuleScore] = {}
        for number in set(self.rule[links].tolist()):
            own = links[self.rule[links] == number]
            (i, j), scores = self.ends[own].T, self.links.scored["score"].to_numpy()[own]
            workings = show_workings(self.scorers[number], self.batch, i, j, scores)
            found |= zip(own.tolist(), workings, strict=True)
        return found


def links_that_reach(
    view: View, asked: pa.RecordBatch, candidates: WindowMates
) -> ScoredLinks | None:
    """The pairs that reach a threshold, if there are any."""
    linking, tried = view.served.matching.linking, candidates.allowed.T
    batch, i, j = _batch_of(view, asked, candidates.question, candidates.row)
    scorers = {n: Scorer(rule, batch) for n, rule in enumerate(linking.rules) if tried[n].any()}
    reached = [_reaching(one, n, i[tried[n]], j[tried[n]]) for n, one in scorers.items()]
    if not len(found := pa.concat_tables(reached)):
        return None
    if len(reached) > 1:
        found = strongest_links(linking, found)
    pair, rule = found["right"].to_numpy() - j[0], found["rule"].to_numpy()
    named = {
        "rule": pa.array([linking.rules[n].name for n in rule.tolist()], pa.string()),
        "score": found["score"],
        "action": of_threshold(linking, found, "action"),
    }
    links = NewLinks(candidates.question[pair], candidates.row[pair], pa.table(named))
    return ScoredLinks(links, batch, scorers, np.column_stack([i[pair], j[pair]]), rule)


def links_of_any_score(
    view: View, asked: pa.RecordBatch, question: np.ndarray, row: np.ndarray
) -> ScoredLinks:
    """Every pair by its best rule. The links have only a score, which is NaN if no rule applies."""
    rules = view.served.matching.linking.used_rules
    batch, i, j = _batch_of(view, asked, question, row)
    best, _, scores = best_of_rules(rules, batch, i, j, np.ones((len(i), len(rules)), bool))
    rule = np.maximum(best, 0)
    scorers = {n: Scorer(rules[n], batch) for n in set(rule.tolist())}
    links = NewLinks(question, row, pa.table({"score": scores}))
    return ScoredLinks(links, batch, scorers, np.column_stack([i, j]), rule)


def _batch_of(
    view: View, asked: pa.RecordBatch, question: np.ndarray, row: np.ndarray
) -> tuple[Batch, np.ndarray, np.ndarray]:
    """Also gives each pair's two rows. A stored record has a row for each of its pairs."""
    questions, i = np.unique(question, return_inverse=True)
    rows = asked_then_stored(asked, questions, view.values(row))
    rows = with_frequencies(view, rows, np.concatenate([np.arange(len(questions)), i]))
    return Batch(rows), i, len(questions) + np.arange(len(i))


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
