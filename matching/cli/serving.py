"""`matchlake serve`. It needs no engine."""

import os
import secrets
from typing import Annotated

import typer

from matching.cli import options
from matching.lookup.store_location import store_folder

_TOKEN_VARIABLE = "MATCHLAKE_TOKEN"
_WRITE_TOKEN_VARIABLE = "MATCHLAKE_WRITE_TOKEN"


def serve(
    store: options.StoreArgument,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes; at most one a core.")] = 1,
) -> None:
    """Answer over HTTP whether the store already knows a record, and take new ones."""
    given = os.environ.get(_TOKEN_VARIABLE, "").strip()
    token = given or secrets.token_urlsafe(32)
    write_token = os.environ.get(_WRITE_TOKEN_VARIABLE, "").strip() or None

    from matching.web.lookup import serving

    def announce(address: str) -> None:
        typer.echo(f"Serving {store} on {address}. Ctrl-C ends it.")
        if not given:
            typer.echo(f"Requests need this token:\n{_TOKEN_VARIABLE}={token}")

    serving.serve(store_folder(store), host, port, workers, (token, write_token), announce)
