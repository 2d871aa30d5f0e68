"""How well clusters agree with known entities."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Accuracy:
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, precision: float, recall: float) -> "Accuracy":
        both = precision + recall
        return cls(precision, recall, 2 * precision * recall / both if both else 0.0)


@dataclass(frozen=True)
class Tally:
    """Counts over the records whose entity is known."""

    records: int
    clusters: int
    entities: int
    right_pairs: int
    found_pairs: int
    true_pairs: int
    b_cubed_precision: float
    b_cubed_recall: float

    @property
    def pairwise(self) -> Accuracy:
        return _pairwise(self.right_pairs, self.found_pairs, self.true_pairs)

    @property
    def b_cubed(self) -> Accuracy:
        return Accuracy.of(self.b_cubed_precision, self.b_cubed_recall)


def pairwise_accuracy(clusters: np.ndarray, entities: np.ndarray) -> Accuracy:
    """Of each record's cluster and entity; a record whose entity is None is not counted."""
    known = pd.DataFrame({"cluster": clusters, "entity": entities}).dropna()
    sizes = (known.value_counts(by) for by in (["cluster", "entity"], "cluster", "entity"))
    return _pairwise(*(int(size @ (size - 1)) // 2 for size in sizes))


def _pairwise(right: int, found: int, true: int) -> Accuracy:
    """With no pair found, none is wrong; with none to find, none is missed."""
    return Accuracy.of(right / found if found else 1.0, right / true if true else 1.0)
