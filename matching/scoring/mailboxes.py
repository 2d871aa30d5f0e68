"""Whether an e-mail address is one person's own, since it spells their name.

A value is a composite of a name and an e-mail address: the name's words, and the address.
"""

import re
from collections.abc import Callable
from itertools import permutations, product

import numpy as np

# A longer name has too many orders to try, and no mailbox spells it.
_MAX_WORDS = 4


def own_mailbox(values: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """1 if one value is only an address, and the other has that address and the name it spells."""
    bare = {value: n for n, value in enumerate(values) if " " not in value and "@" in value}
    own = np.full(len(values), -1)
    for number, value in enumerate(values if bare else ()):
        if not bare.keys().isdisjoint(words := value.split()):
            own[number] = bare.get(_own_address(words), -1)
    return lambda i, j: (i == j) | (own[i] == j) | (own[j] == i)


def _own_address(words: list[str]) -> str | None:
    name = [word for word in words if "@" not in word and len(word) > 1]
    return next((word for word in words if "@" in word and _spells(word, name)), None)


def _spells(address: str, name: list[str]) -> bool:
    """It needs every word, whole or as an initial, as a surname alone is a family's mailbox."""
    if not 1 < len(name) <= _MAX_WORDS:
        return False
    letters = re.sub(r"[\W\d_]", "", address.partition("@")[0])
    return len(letters) > len(name) and any(
        letters == "".join(pieces)
        for order in permutations(name)
        for pieces in product(*((word, word[0]) for word in order))
    )
