"""Catalogues whose close pairs are not duplicates."""

import pytest

from benchmarks.shapes.clerk import Clerk


def catalogue(models=("mini", "maxi"), copies=0, lines=60):
    """Each line has every model, and the first `copies` products are listed twice."""
    clerk = Clerk(0)
    names = [" ".join(clerk.words(clerk.randint(3, 6))) for _ in range(lines)]
    titles = [f"{name} {model}" for name in names for model in models]
    return clerk.table([{"entity_id": one, "title": one} for one in [*titles, *titles[:copies]]])


@pytest.mark.parametrize(
    "models",
    [("mini", "maxi"), ("KC-705", "KC-710"), ("red", "blue"), ("", "plus"), ("705", "705 2024")],
)
@pytest.mark.parametrize("copies", [0, 20])
def test_only_copies_merge_and_never_two_models(models, copies):
    table = catalogue(models, copies)
    assert table.accuracy(table.learn()).f1 == 1
