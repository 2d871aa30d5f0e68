"""Candidate passes: what they cost, and the pairs that they hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from matching.learning.evidence import Evidence
from matching.learning.sample import Sample
from matching.windows.keys import KeyPart, window_keys

RANDOM_PAIRS = 300_000
# A word shared by more records than this is no reason to look at a pair.
COMMON_WORD = 100


@dataclass(frozen=True, eq=False)
class Part:
    """A part of a window key, with each of its (row, key) entries; keys count from 0."""

    field: int
    shape: KeyPart
    rows: np.ndarray
    keys: np.ndarray

    @property
    def several(self) -> bool:
        return self.shape.several

    def by_row(self, rows: int) -> np.ndarray:
        keys = np.full(rows, -1, np.int64)
        keys[self.rows] = self.keys
        return keys

    def shared(self, left: np.ndarray, right: np.ndarray, rows: int) -> np.ndarray:
        shape = (rows, self.keys.max(initial=0) + 1)
        held = csr_matrix((np.ones(len(self.rows), bool), (self.rows, self.keys)), shape)
        return held[left].multiply(held[right]).getnnz(axis=1) > 0


Pass = tuple[Part, ...]


def key_parts(evidence: Sequence[Evidence]) -> list[list[Part]]:
    """For each field, the ways to cut it into keys; the whole value comes first."""
    return [
        [_part(index, field, shape) for shape in field.key_parts()]
        for index, field in enumerate(evidence)
    ]


def _part(index: int, field: Evidence, shape: KeyPart) -> Part:
    keys = window_keys([shape], {field.column: field.values})
    if shape.several:
        rows, keys = pc.list_parent_indices(keys).to_numpy(), keys.flatten()
    else:
        rows, keys = pc.indices_nonzero(keys.is_valid()).to_numpy(), keys.drop_null()
    codes = keys.dictionary_encode().indices.to_numpy()
    return Part(index, shape, rows.astype(np.int64), codes.astype(np.int64))


def entries(parts: Pass, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each (row, window) of a pass. At most one part yields several keys."""
    first, *rest = sorted(parts, key=lambda part: not part.several)
    members, keys = first.rows, first.keys
    for part in rest:
        more = part.by_row(rows)[members]
        members, keys = members[more >= 0], (keys * (more.max(initial=0) + 1) + more)[more >= 0]
        keys = pd.factorize(keys)[0]
    return members, keys


def pair_count(parts: Pass, sample: Sample) -> float:
    """The pairs that a pass makes of the whole table, estimated from the uniform rows."""
    members, keys = entries(parts, len(sample.table))
    sizes = np.bincount(keys[members < sample.uniform]).astype(float)
    return (sizes @ (sizes - 1)) / 2 * sample.scale**2


def pairs_of(parts: Pass, rows: int) -> np.ndarray:
    """The pairs of a pass, each as lower row * rows + higher row."""
    members, keys = entries(parts, rows)
    if any(part.several for part in parts):
        rare = np.bincount(keys)[keys] <= COMMON_WORD
        members, keys = members[rare], keys[rare]
    order = np.lexsort((members, keys))
    members, keys = members[order].astype(np.int64), keys[order]
    later = np.searchsorted(keys, keys, side="right") - np.arange(len(keys)) - 1
    left = np.repeat(np.arange(len(keys)), later)
    right = left + 1 + np.arange(len(left)) - np.repeat(np.cumsum(later) - later, later)
    return members[left] * rows + members[right]


def candidate_pairs(parts: list[list[Part]], sample: Sample) -> np.ndarray:
    """Pairs that agree in any way that is rare, from the rarest up to a budget."""
    rows = len(sample.table)
    budget = np.clip(50 * rows, 300_000, 2_500_000)
    found = np.zeros(0, np.int64)
    for window in _wide_passes(parts, rows, budget / 2):
        found = pd.unique(np.concatenate([found, pairs_of(window, rows)]))
        if len(found) > budget:
            break
    return np.sort(found)


def random_pairs(sample: Sample, candidates: np.ndarray) -> tuple[np.ndarray, float]:
    """Pairs outside the candidates, and the number of the table's pairs that each stands for."""
    one, other = np.random.default_rng(0).integers(0, sample.uniform, (2, RANDOM_PAIRS))
    drawn = (np.minimum(one, other) * len(sample.table) + np.maximum(one, other))[one != other]
    drawn = np.unique(drawn)
    return drawn[~np.isin(drawn, candidates)], sample.pairs / len(drawn)


def _wide_passes(parts: list[list[Part]], rows: int, most: float) -> list[Pass]:
    """For each few fields, their affordable passes; no set of fields extends an affordable one."""
    costs: dict[Pass, float] = {}
    covered: list[set[int]] = []
    for size in (1, 2, 3):
        for fields in combinations(range(len(parts)), size):
            if any(smaller <= set(fields) for smaller in covered):
                continue
            variants = {w: _sample_cost(w, rows) for w in _variants(parts, fields)}
            costs |= {window: cost for window, cost in variants.items() if cost <= most}
            whole = tuple(parts[field][0] for field in fields)
            if variants[whole] <= (most if size > 1 else most / 10):
                covered.append(set(fields))
    return sorted(costs, key=costs.__getitem__)


def _variants(parts: list[list[Part]], fields: tuple[int, ...]) -> Iterator[Pass]:
    """Whole values; one field alone is also cut in every way, and two by their first cut."""
    choices = [parts[field][: {1: None, 2: 2, 3: 1}[len(fields)]] for field in fields]
    for window in product(*choices):
        if sum(part.several for part in window) <= 1:
            yield window


def _sample_cost(parts: Pass, rows: int) -> float:
    sizes = np.bincount(entries(parts, rows)[1]).astype(float)
    if any(part.several for part in parts):
        sizes = sizes[sizes <= COMMON_WORD]
    return sizes @ (sizes - 1) / 2
