"""Whether `find` answers as `Store.match` does, for records that are held out of a store."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from pyspark.sql import DataFrame

import matching
from matching.api.store import Store
from matching.lookup.answering import Lookup
from matching.lookup.answers import Answer
from matching.lookup.joining import INDIRECT
from matching.policy.mapping import id_column
from matching.sources.inputs import Inputs

# As a lookup has it, a new record is the last of its source.
_NEW = "~new"
_DIFFERENT = "different"


@dataclass(frozen=True)
class Result:
    """A record's verdict; and the key that it gets, with its best score against that cluster."""

    verdict: str
    match_key: str | None = None
    score: float | None = None

    def agrees_with(self, matched: "Result", lookup: Lookup) -> bool:
        """A record that splits a cluster can get a new key, which only a run makes."""
        has_new_key = matched.match_key and not lookup.cluster(matched.match_key)
        return (replace(self, match_key=matched.match_key) if has_new_key else self) == matched


def by_find(answer: Answer) -> Result:
    if answer.verdict == "none":
        return Result("none")
    actions = ("merge",) if answer.verdict == "match" else ("notify", "cut")
    best = [one for one in answer.matches if one.action in actions and one.reason != INDIRECT]
    key = answer.matches[0].match_key if answer.verdict == "match" else None
    return Result(answer.verdict, key, max(one.score for one in best))


def by_match(store: Store, inputs: Inputs, record_id: str) -> Result:
    return by_match_of_many(store, inputs, [record_id], "partial")[record_id]


def by_match_of_many(store: Store, inputs: Inputs, ids: list[str], scope: str) -> dict[str, Result]:
    def links(frame: DataFrame) -> Iterator[tuple[str, Any]]:
        rows = frame.collect()
        return ((row[end], row) for row in rows for end in ("left_id", "right_id"))

    merges = sorted(links(store.match(inputs, "matched_pairs", scope=scope)), key=_by_score)
    found = {name: Result("match", row["match_key"], row["score"]) for name, row in merges}
    if not set(ids) <= set(found):
        doubts = sorted(links(store.match(inputs, "review", scope=scope)), key=_by_score)
        found = {name: Result("review", None, row["score"]) for name, row in doubts} | found
    return {name: found.get(name, Result("none")) for name in ids}


def lookup_agreement(
    inputs: Annotated[list[str], typer.Argument(metavar="NAME=CSV...")],
    policy: Annotated[Path, typer.Option()],
    held_out: int = 1000,
    together: int = 100,
) -> None:
    """`find` against `match`, by verdict, key and score, for records held out of a store.

    `match` takes seconds, so it gets --together records at a time. These affect each other's
    clusters and term frequencies, so a record that differs there is matched again by itself.
    """
    spark, settings = matching.embedded_session(), matching.load_policy(policy).settings
    files = dict(one.split("=", 1) for one in inputs)
    tables = {
        name: pd.read_csv(path, dtype=str, keep_default_na=False) for name, path in files.items()
    }
    chosen = pd.concat(tables).sample(held_out, random_state=0).index
    rows = {name: [row for source, row in chosen if source == name] for name in tables}
    counts: Counter[str] = Counter({_DIFFERENT: 0})
    with tempfile.TemporaryDirectory() as folder:
        stored = {name: table.drop(rows[name]) for name, table in tables.items()}
        matching.run(policy, stored, folder, spark=spark)
        lookup, store = matching.open_lookup(folder), matching.open_store(folder, spark)
        for name, table in tables.items():
            for start in range(0, len(rows[name]), together):
                some = rows[name][start : start + together]
                ids = [f"{_NEW}{row}" for row in some]
                asked = table.loc[some].assign(**{id_column(settings, name): ids})
                counts.update(_compare(lookup, store, name, asked, ids))
    for outcome, count in sorted(counts.items()):
        print(f"{count:6,}  {outcome}")


def _compare(
    lookup: Lookup, store: Store, source: str, asked: pd.DataFrame, ids: list[str]
) -> Iterator[str]:
    """Each record's verdict, and how it compares."""
    in_batch = by_match_of_many(store, {source: asked}, ids, "exclusive")
    answers = lookup.find(asked.to_dict("records"), source)
    for row, (record_id, answer) in enumerate(zip(ids, answers, strict=True)):
        found = by_find(answer)
        yield f"verdict {found.verdict}"
        if found.agrees_with(in_batch[record_id], lookup):
            yield "equal in a batch"
        elif found.agrees_with(
            alone := by_match(store, {source: asked[row : row + 1]}, record_id), lookup
        ):
            yield "equal by itself"
        else:
            print(f"{source} {record_id}: find {found}, match {alone}, flags {answer.flags}")
            yield _DIFFERENT


def _by_score(link: tuple[str, Any]) -> float:
    return float(link[1]["score"] or 0)
