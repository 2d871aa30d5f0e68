"""`matchlake search`."""

from typing import Annotated

import typer

import matching
from matching.cli import options


def search(
    store: options.StoreArgument,
    values: Annotated[
        str, typer.Option("--input", metavar="LOCATION", help="A list of the values to look for.")
    ],
    to: options.Target = "-",
    read: options.ReadOptions = None,
    write: options.WriteOptions = None,
) -> None:
    """Find the clusters that hold each row's values, such as an e-mail address alone."""
    with matching.open_store(store) as opened:
        found = opened.search(values, read=options.key_values(read))
        opened.export(found, to, options.key_values(write))
