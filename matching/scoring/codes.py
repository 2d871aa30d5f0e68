"""Codes inside a text, such as a model number, however the other text spaces them."""

import re
from collections.abc import Callable

import numpy as np

from matching.scoring.overlaps import incidence, overlap

# Shorter ones, such as "2gb", are sizes that many things share.
MIN_CODE_LENGTH = 4
# "DMR-EA-18K" is three words.
_MAX_WORDS = 3
_MAX_CODE_LENGTH = 24
_WORD = re.compile("[a-z0-9]+")


def codes_in(text: str) -> set[str]:
    return {word for word in _WORD.findall(text) if _is_code(word)}


def shared_codes(values: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """The share of one text's codes that the other holds, whichever way round is higher."""
    own = [codes_in(value) for value in values]
    wanted = set().union(*own)
    rows = incidence([*own, *(_spellings(value) & wanted for value in values)])[0]
    codes, held = rows[: len(values)], rows[len(values) :]
    counts = np.maximum(codes.getnnz(axis=1), 1)

    def similarity(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        there, back = overlap(codes, held, i, j) / counts[i], overlap(held, codes, i, j) / counts[j]
        return np.where(i == j, 1.0, np.maximum(there, back))

    return similarity


def _is_code(word: str) -> bool:
    return MIN_CODE_LENGTH <= len(word) <= _MAX_CODE_LENGTH and not word.isalpha()


def _spellings(text: str) -> set[str]:
    """Every start of a few neighbouring words run together: "fs100s" holds "fs100"."""
    words = _WORD.findall(text)
    runs = {"".join(words[at : at + _MAX_WORDS])[:_MAX_CODE_LENGTH] for at in range(len(words))}
    return {
        run[:size]
        for run in runs
        if not run.isalpha()
        for size in range(MIN_CODE_LENGTH, len(run) + 1)
    }
