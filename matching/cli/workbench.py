"""`matchlake workbench`."""

from pathlib import Path
from typing import Annotated

import typer

import matching
from matching.cli import options
from matching.errors import MatchlakeError


def workbench(
    store: Annotated[
        str | None, typer.Argument(metavar="[STORE]", help="To look at, review and publish to.")
    ] = None,
    policy: Annotated[
        Path | None, typer.Option(help="The file to tune. By default, the store's policy.")
    ] = None,
    inputs: options.Inputs = None,
    read: options.ReadOptions = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.")] = 0,
    by: Annotated[str | None, typer.Option(help="Who decides. By default, your login.")] = None,
) -> None:
    """Tune rules, look up records and review pairs, in your browser."""
    if store and Path(store).is_file():
        raise MatchlakeError(f'"{store}" is a file, not a store. Name a policy with --policy.')
    if not (store or (policy and inputs)):
        raise MatchlakeError("Name a store, or a --policy and an --input to tune it on.")
    if policy:
        matching.load_policy(policy)  # Before Spark starts.

    from matching.sources.inputs import session_for
    from matching.web.workbench.app import listen
    from matching.web.workbench.bench import open_bench

    spark, how = session_for(inputs, None), options.key_values(read)
    with open_bench(spark, store, policy, inputs, read=how, steward=by) as bench:
        server, address = listen(bench, port)
        greeting = f"Open {address}\nIt answers on this machine only. Ctrl-C ends it."
        server.run(lambda: typer.echo(greeting))
