"""The learner: its accuracy without labels, how well that holds up, and its speed."""

import tempfile
from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import matching
from benchmarks.contenders import HERE, POLICY, learn, match_keys, run_matchlake
from benchmarks.data import customers
from benchmarks.labelled import Labelled
from benchmarks.shapes import SHAPES
from benchmarks.systems import ID_COLUMNS, Systems
from matching.sources.inputs import Inputs

GENERATED = "generated"
GENERATED_RECORDS = 100_000
TARGETS = {
    "febrl3": 0.999,
    "febrl4": 0.999,
    "splink_fake_1000": 0.97,
    "splink_historical_50k": 0.94,
    "pseudopeople": 0.985,
    "patstat_companies": 0.85,
    "fodors_zagats": 0.97,
    "dblp_acm": 0.985,
    "abt_buy": 0.93,
    "affiliations": 0.67,
    "foreigners": 0.85,
    "italy_survey": 0.6,
    "senzing_demo": 0.85,
    "settlements": 0.97,
    "musicbrainz_20k": 0.97,
    "three_systems": 0.96,
    "retailer": 0.93,
    "suppliers": 0.94,
    GENERATED: 0.99,
}
MAX_LOSS = 0.01
# With no duplicates, of things and of people.
MAX_MERGED, MAX_MERGED_PEOPLE = 0.02, 0.002
PEOPLE = (
    *("febrl3", "febrl4", "splink_fake_1000", "splink_historical_50k", "pseudopeople"),
    *("foreigners", "three_systems", "retailer", GENERATED),
)
MAX_SECONDS, MAX_SECONDS_LARGE, MAX_SLOWDOWN = 20, 60, 1.5


class Part(str, Enum):
    table = "table"
    variants = "variants"
    truth = "truth"
    shapes = "shapes"
    speed = "speed"


def accuracy(
    names: Annotated[list[str] | None, typer.Argument(help="The sets; by default, all.")] = None,
    part: Part | None = None,
    data: Path = HERE.parents[1] / "shared" / "data",
    records: int = 1_000_000,
) -> None:
    """Learned policies: F1 on labelled sets, on harder variants of them, and the time they take."""
    if not data.is_dir() and part is not Part.shapes:
        raise SystemExit(f"There are no labelled sets in {data}. Name their folder with --data.")
    names = names or list(TARGETS)
    parts = {
        Part.speed: _speed(data, records),
        Part.variants: _variants(data, names),
        Part.truth: _with_truth(data, names),
        Part.shapes: _shapes(),
        Part.table: _table(data, names),
    }
    passed = [result for name in parts if part in (None, name) for result in parts[name]]
    if not all(passed):
        raise SystemExit(f"{passed.count(False)} of {len(passed)} targets were missed.")


def _table(data: Path, names: Sequence[str]) -> Iterator[bool]:
    """Through the real init, run and evaluate, on the embedded engine."""
    print(f"{'set':24}{'precision':>10}{'recall':>8}{'F1':>8}{'stated':>14}{'target':>8}")
    for name in names:
        folder = data / name
        if name == GENERATED:
            made = customers(GENERATED_RECORDS)
            yield _end_to_end(name, made.records, made.folder / "truth", id="record_id")
        elif ids := ID_COLUMNS.get(name):
            files = {source: folder / f"{source}.csv" for source in ids}
            yield _end_to_end(name, files, folder / "truth.csv", id=ids)
        else:
            naming = {"id": "record_id", "source": Labelled.read(folder).source}
            yield _end_to_end(name, folder / "records.csv", folder / "truth.csv", **naming)


def _end_to_end(name: str, inputs: Inputs, truth: Path, **naming: Any) -> bool:
    spark = matching.embedded_session()
    with tempfile.TemporaryDirectory() as store:
        policy = matching.init(inputs, spark=spark, **naming)
        matching.run(policy, inputs, store, spark=spark)
        found = matching.open_store(store, spark).evaluate(truth, brief=True)
    pairs, target = found.pairwise, TARGETS[name]
    low, high = Labelled.stated_precision(policy)
    figures = f"{pairs.precision:10.4f}{pairs.recall:8.4f}{pairs.f1:8.4f}{low:6.2f} to {high:.2f}"
    holds = pairs.f1 >= target and low <= pairs.precision <= high
    return _report(f"{name:24}{figures}{target:8.3f}", holds)


def _read(folder: Path) -> Labelled:
    if folder.name == GENERATED:
        return Labelled.generated(GENERATED_RECORDS // 5)
    return (Systems if folder.name in ID_COLUMNS else Labelled).read(folder)


def _variants(data: Path, names: Sequence[str]) -> Iterator[bool]:
    """The last two figures are the shares of records merged where nothing should be."""
    titles = ("F1", "c1, c2…", "irrelevant", "one each", "disjoint")
    print(f"{'set':24}" + "".join(f"{title:>11}" for title in titles))
    for name in names:
        plain = _read(data / name)
        found = plain.accuracy(plain.learn())
        harder = [np.nan, np.nan]
        if not isinstance(plain, Systems):
            variants = (plain.without_headers(), plain.with_irrelevant_columns())
            harder = [one.accuracy(one.learn()).f1 for one in variants]
        distinct = [plain.without_duplicates()]
        if plain.source:
            distinct.append(plain.with_disjoint_sources())
        merged = [one.merged(one.learn()) for one in distinct]
        holds = not any(f1 < found.f1 - MAX_LOSS for f1 in harder)
        holds &= max(merged) < (MAX_MERGED_PEOPLE if name in PEOPLE else MAX_MERGED)
        figures = (found.f1, *harder, *merged)
        yield _report(f"{name:24}" + "".join(f"{one:11.4f}" for one in figures), holds)


def _with_truth(data: Path, names: Sequence[str]) -> Iterator[bool]:
    print(f"{'set':24}{'no labels':>11}{'whole truth':>13}{'best threshold':>16}")
    for name in names:
        table = _read(data / name)
        policies = [table.learn(truth=truth) for truth in (False, True)]
        unaided, taught = (table.accuracy(policy).f1 for policy in policies)
        best = table.best_f1(policies[1])
        holds = taught >= max(unaided, best - MAX_LOSS)
        yield _report(f"{name:24}{unaided:11.4f}{taught:13.4f}{best:16.4f}", holds)


def _shapes() -> Iterator[bool]:
    print(f"{'invented table':24}{'F1':>8}{'merged of no duplicates':>26}")
    for name, make in SHAPES.items():
        table = make()
        distinct = table.without_duplicates()
        f1, merged = table.accuracy(table.learn()).f1, distinct.merged(distinct.learn())
        yield _report(f"{name:24}{f1:8.4f}{merged:26.2%}", merged < MAX_MERGED)


def _speed(data: Path, records: int) -> Iterator[bool]:
    """Whole processes, from the start of the command to its end."""
    made = customers(records)
    historical = data / "splink_historical_50k" / "records.csv"
    with tempfile.TemporaryDirectory() as folder:
        learned = Path(folder, "learned.yaml")
        for count, location, most in (
            (50_578, historical, MAX_SECONDS),
            (records, made.records, MAX_SECONDS_LARGE),
        ):
            took = learn(location, learned)
            yield _report(
                f"{f'init on {count:,}':24}{took}   at most {most} s", took.seconds <= most
            )
        seconds = []
        for policy in (learned, POLICY):
            store = Path(folder, policy.stem)
            result = run_matchlake(made.records, store, policy=policy)
            print(f"{policy.name:24}{result}\n    F1 {made.accuracy(match_keys(store)).f1:.4f}")
            seconds.append(result.seconds)
    ratio = seconds[0] / seconds[1]
    yield _report(
        f"The learned policy takes {ratio:.2f} times as long; at most {MAX_SLOWDOWN}",
        ratio <= MAX_SLOWDOWN,
    )


def _report(line: str, passed: bool) -> bool:
    print(line + "   MISSED" * (not passed), flush=True)
    return passed
