"""What labels teach and how well audits measure, with the truth as the labeller."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import matching
from benchmarks.systems import ID_COLUMNS
from matching.columns import split_record_key
from matching.engine.delta.tables import DeltaTables
from matching.engine.scratch import Scratch
from matching.evaluation.grading import Accuracy
from matching.labels.audit import estimate
from matching.labels.audit_sample import draw_audit
from matching.labels.pairs import AUDIT, DIFFERENT, MATCH, PairSample
from matching.labels.stage.pool import draw_pool
from matching.store.publishing import snapshot_of
from matching.store.runs import find_run

DATA = Path(__file__).parents[2] / "shared" / "data"
SETS = ("three_systems", "affiliations", "patstat_companies", "foreigners")

ROUNDS, LABELS_OF_A_ROUND = 3, 50
MIN_CLOSED, MAX_LOSS = 0.5, 0.005
AUDITS, LABELS_OF_AN_AUDIT = 200, 300
MIN_COVERAGE, MAX_WIDTH = 0.92, 0.1

Names = Annotated[list[str] | None, typer.Argument(help="Folders of --data; by default, four.")]


@dataclass(frozen=True)
class KnownSet:
    inputs: Any
    ids: str | dict[str, str]
    truth: pd.DataFrame
    source: str | None = None

    @classmethod
    def read(cls, folder: Path) -> "KnownSet":
        truth = pd.read_csv(folder / "truth.csv", dtype=str)
        if (records := folder / "records.csv").exists():
            source = "source" if "source" in pd.read_csv(records, nrows=0) else None
            return cls(records, "record_id", truth[["record_id", "entity_id"]], source)
        ids = ID_COLUMNS[folder.name]
        return cls({name: folder / f"{name}.csv" for name in ids}, ids, truth)

    def learn_and_run(self, store: Path, **known: Any) -> Accuracy:
        spark = matching.embedded_session()
        policy = matching.init(self.inputs, id=self.ids, source=self.source, spark=spark, **known)
        matching.run(policy, self.inputs, store, spark=spark)
        return matching.open_store(store, spark).evaluate(self.truth, brief=True).pairwise

    def labels(self, pairs: pd.DataFrame) -> np.ndarray:
        """For rows of left_id and right_id, with their sources where the truth has any."""
        entities = []
        for side in ("left", "right"):
            ends = pairs.rename(columns={f"{side}_source": "source", f"{side}_id": "record_id"})
            naming = list(self.truth.columns.drop("entity_id"))
            entities.append(ends[naming].merge(self.truth, how="left")["entity_id"])
        return np.where(entities[0] == entities[1], MATCH, DIFFERENT)


def labels(names: Names = None, data: Path = DATA, seed: int = 0) -> None:
    """F1 with no labels, after each of three rounds of 50, and with the whole truth."""
    print(f"{'set':20}{'none':>8}{'50':>8}{'100':>8}{'150':>8}{'truth':>8}{'gap closed':>12}")
    passed = [_teach(name, KnownSet.read(data / name), seed) for name in names or SETS]
    if not all(passed):
        raise SystemExit(f"{passed.count(False)} of {len(passed)} sets missed the target.")


def audits(names: Names = None, data: Path = DATA, draws: int = AUDITS) -> None:
    """How often the intervals of audits of 300 labels hold the true figure, and their width."""
    print(f"{'set':21}precision   held  widest   recall   held  measured")
    passed = [_measure(name, KnownSet.read(data / name), draws) for name in names or SETS]
    if not all(passed):
        raise SystemExit(f"{passed.count(False)} of {len(passed)} sets missed the target.")


def _teach(name: str, known: KnownSet, seed: int) -> bool:
    sheets: list[pd.DataFrame] = []
    with tempfile.TemporaryDirectory() as folder:
        scores = [known.learn_and_run(Path(folder, "0")).f1]
        for done in range(ROUNDS):
            store = matching.open_store(Path(folder, str(done)), matching.embedded_session())
            sheet = store.sample("learning", LABELS_OF_A_ROUND, labels=sheets, seed=seed)
            sheets.append(sheet.assign(label=known.labels(sheet)))
            scores.append(known.learn_and_run(Path(folder, str(done + 1)), labels=sheets).f1)
        best = known.learn_and_run(Path(folder, "truth"), truth=known.truth).f1
    gap, gain = best - scores[0], scores[-1] - scores[0]
    holds = gain >= MIN_CLOSED * gap and float(np.diff(scores).min()) >= -MAX_LOSS
    closed = f"{gain / gap:.0%}" if gap > 0 else "no gap"
    figures = "".join(f"{one:8.4f}" for one in (*scores, best))
    print(f"{name:20}{figures}{closed:>12}" + "   MISSED" * (not holds))
    return holds


def _measure(name: str, known: KnownSet, draws: int) -> bool:
    """The audits share one pool, since drawing it is what takes time."""
    with tempfile.TemporaryDirectory() as folder:
        true = known.learn_and_run(Path(folder, "store"))
        tables = DeltaTables(matching.embedded_session(), str(Path(folder, "store")))
        with Scratch(tables.spark, tables) as space:
            pool = draw_pool(snapshot_of(tables, find_run(tables)), space.hold, seed=0)
    pairs = list(zip(pool["left"], pool["right"], strict=True))
    ends = pd.DataFrame(
        [(*split_record_key(left), *split_record_key(right)) for left, right in pairs],
        columns=["left_source", "left_id", "right_source", "right_id"],
    )
    answers = dict(zip(pairs, known.labels(ends), strict=True))
    samples = (draw_audit(pool, LABELS_OF_AN_AUDIT, seed) for seed in range(draws))
    estimates = (estimate(PairSample(1, AUDIT, 1, one), answers) for one in samples)
    found = [one.pairwise for one in estimates if one]
    precision = np.array([one.precision_interval for one in found])
    held, widest = _coverage(precision, true.precision), np.ptp(precision, axis=1).max()
    recalls = np.reshape([one.recall_interval for one in found if one.recall_interval], (-1, 2))
    recall_held = _coverage(recalls, true.recall) if len(recalls) else 1.0
    holds = min(held, recall_held) >= MIN_COVERAGE and (
        widest <= MAX_WIDTH or true.precision <= 0.9
    )
    print(
        f"{name:20}{true.precision:10.4f}{held:7.1%}{widest:8.3f}{true.recall:9.4f}"
        f"{recall_held:7.1%}{len(recalls) / len(found):10.1%}" + "   MISSED" * (not holds)
    )
    return holds


def _coverage(intervals: np.ndarray, true: float) -> float:
    return float(np.mean((intervals[:, 0] <= true) & (true <= intervals[:, 1])))
