"""Whether `find` answers as `Store.match` does, for records that are held out of a store."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from pyspark.sql import DataFrame

import matching
from matching.api.store import Store
from matching.lookup.answering import Lookup
from matching.lookup.answers import Answer
from matching.policy.mapping import id_column
from matching.sources.inputs import Inputs

# As a lookup has it, a new record is the last of its source.
_NEW = "~new"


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
    best = [one for one in answer.matches if one.action == "merge"] or [
        one for one in answer.matches if one.action in ("notify", "cut")
    ]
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
    most_alone: int = 1000,
    at_once: bool = True,
) -> None:
    """`find` against `match`: all held-out records at once, then each that differs by itself.

    Matched at once, records affect each other's clusters and term frequencies, so there only the
    verdict and the key count. --no-at-once matches every record by itself, for seconds each.
    """
    spark, settings = matching.embedded_session(), matching.load_policy(policy).settings
    files = dict(one.split("=", 1) for one in inputs)
    tables = {
        name: pd.read_csv(path, dtype=str, keep_default_na=False) for name, path in files.items()
    }
    chosen = pd.concat(tables).sample(held_out, random_state=0).index
    stored, asked = {}, {}
    for name, table in tables.items():
        own = [row for source, row in chosen if source == name]
        stored[name] = table.drop(own)
        asked[name] = table.loc[own].assign(
            **{id_column(settings, name): [f"{_NEW}{name}{n}" for n in own]}
        )
    with tempfile.TemporaryDirectory() as folder:
        matching.run(policy, stored, folder, spark=spark)
        lookup, store = matching.open_lookup(folder), matching.open_store(folder, spark)
        ids = {name: list(table[id_column(settings, name)]) for name, table in asked.items()}
        every = [*chain(*ids.values())]
        together = by_match_of_many(store, asked, every, "exclusive") if at_once else {}
        counts: Counter[str] = Counter()
        for name, table in asked.items():
            answers = lookup.find(table.to_dict("records"), name)
            for row, (record_id, answer) in enumerate(zip(ids[name], answers, strict=True)):
                found, matched = by_find(answer), together.get(record_id)
                counts[f"verdict {found.verdict}"] += 1
                if matched and found.agrees_with(replace(matched, score=found.score), lookup):
                    counts["equal at once"] += 1
                elif counts["equal by itself"] + counts["different"] >= most_alone:
                    counts["not matched by itself"] += 1
                else:
                    matched = by_match(store, {name: table[row : row + 1]}, record_id)
                    is_equal = found.agrees_with(matched, lookup)
                    counts["equal by itself" if is_equal else "different"] += 1
                    print(f"{record_id}: find {found}, match {matched}, flags {answer.flags}")
    print(dict(sorted(counts.items())))


def _by_score(link: tuple[str, Any]) -> float:
    return float(link[1]["score"] or 0)
