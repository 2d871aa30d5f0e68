"""The learner: its accuracy without labels, how well that holds up, and its speed."""

import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from enum import Enum
from multiprocessing import get_context
from pathlib import Path

import matching
from benchmarks.contenders import HEAP, HERE, POLICY, match_keys, run_matchlake
from benchmarks.data import customers
from benchmarks.labelled import Labelled
from benchmarks.measure import measure

GENERATED = "generated"
GENERATED_RECORDS = 100_000
TARGETS = {
    "febrl3": 0.999,
    "febrl4": 0.999,
    "splink_fake_1000": 0.96,
    "splink_historical_50k": 0.93,
    "pseudopeople": 0.97,
    "patstat_companies": 0.80,
    "fodors_zagats": 0.96,
    "dblp_acm": 0.985,
    GENERATED: 0.99,
}
MOST_LOSS = 0.01
MOST_MERGED = 0.002
# The sets that are held to MOST_MERGED.
DISTINCT = ("pseudopeople", "splink_historical_50k", GENERATED)


class Part(str, Enum):
    table = "table"
    variants = "variants"
    speed = "speed"


def accuracy(
    part: Part | None = None,
    data: Path = HERE.parents[1] / "shared" / "data",
    records: int = 1_000_000,
) -> None:
    """Learned policies: F1 on labelled sets, on harder variants of them, and the time they take."""
    if not data.is_dir():
        raise SystemExit(f"There are no labelled sets in {data}. Name their folder with --data.")
    parts = {Part.speed: _speed(data, records), Part.variants: _variants(data)}
    parts[Part.table] = _table(data)  # Last, as its Spark session lasts until the end.
    passed = [result for name in parts if part in (None, name) for result in parts[name]]
    if not all(passed):
        raise SystemExit(f"{passed.count(False)} of {len(passed)} targets were missed.")


def _table(data: Path) -> Iterator[bool]:
    """Through the real init, run and evaluate, in one Spark session."""
    print(f"{'set':24}{'precision':>10}{'recall':>8}{'F1':>8}{'B-cubed':>9}{'target':>8}")
    for name, target in TARGETS.items():
        records, truth, source = data / name / "records.csv", data / name / "truth.csv", None
        if name == GENERATED:
            made = customers(GENERATED_RECORDS)
            records, truth = made.records, made.folder / "truth"
        else:
            source = Labelled.read(data / name).source
        with tempfile.TemporaryDirectory() as store:
            matching.run(matching.init(records, id="record_id", source=source), records, store)
            found = matching.open_store(store).evaluate(truth, brief=True)
        pairs = found.pairwise
        figures = f"{pairs.precision:10.4f}{pairs.recall:8.4f}{pairs.f1:8.4f}"
        yield _report(f"{name:24}{figures}{found.b_cubed.f1:9.4f}{target:8.3f}", pairs.f1 >= target)


def _variants(data: Path) -> Iterator[bool]:
    """By the same kernels with no JVM, two sets at a time."""
    print(f"{'set':24}{'F1':>8}{'c1, c2…':>10}{'irrelevant':>12}{'merged of no duplicates':>26}")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        results = pool.map(_try_variants, [data / name for name in TARGETS])
        for name, (plain, unnamed, padded, merged) in zip(TARGETS, results, strict=True):
            holds = min(unnamed, padded) >= plain - MOST_LOSS
            holds &= merged < MOST_MERGED or name not in DISTINCT
            yield _report(
                f"{name:24}{plain:8.4f}{unnamed:10.4f}{padded:12.4f}{merged:26.2%}", holds
            )


def _try_variants(folder: Path) -> tuple[float, ...]:
    is_generated = folder.name == GENERATED
    plain = Labelled.generated(GENERATED_RECORDS // 5) if is_generated else Labelled.read(folder)
    variants = (plain, plain.without_headers(), plain.with_irrelevant_columns())
    distinct = plain.without_duplicates()
    return (*(one.accuracy(one.learn()).f1 for one in variants), distinct.merged(distinct.learn()))


def _speed(data: Path, records: int) -> Iterator[bool]:
    """Whole processes, from the start of the command to its end."""
    made = customers(records)
    with tempfile.TemporaryDirectory() as folder:
        learned = Path(folder, "learned.yaml")
        historical = data / "splink_historical_50k" / "records.csv"
        for count, location, most in ((50_578, historical, 90), (records, made.records, 240)):
            command = [Path(sys.executable).with_name("matchlake"), "init", "--input", location]
            took = measure(
                [*command, "--id=record_id", "--out", learned], {"MATCHLAKE_MEMORY": HEAP}
            )
            yield _report(
                f"{f'init on {count:,}':24}{took}   at most {most} s", took.seconds <= most
            )
        seconds = []
        for policy in (learned, POLICY):
            store = Path(folder, policy.stem)
            result = run_matchlake(made.records, store, policy=policy)
            print(f"{policy.name:24}{result}\n    F1 {made.f1(match_keys(store)):.4f}")
            seconds.append(result.seconds)
    ratio = seconds[0] / seconds[1]
    yield _report(f"The learned policy takes {ratio:.2f} times as long; at most 3", ratio <= 3)


def _report(line: str, passed: bool) -> bool:
    print(line + "   MISSED" * (not passed))
    return passed
