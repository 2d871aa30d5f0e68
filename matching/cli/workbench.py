"""`matchlake workbench`."""

import getpass
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import matching
from matching.cli import options
from matching.errors import MatchlakeError

if TYPE_CHECKING:
    from matching.web.workbench.access import Gate


def _for_a_team(help: str) -> typer.models.OptionInfo:
    return typer.Option(help=help, rich_help_panel="For a team, behind a proxy")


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
    user_header: Annotated[str | None, _for_a_team("The header that names the user.")] = None,
    roles: Annotated[Path | None, _for_a_team("A file that says who may do what.")] = None,
    proxy_address: Annotated[
        list[str] | None, _for_a_team("The proxy's address or network. Repeatable.")
    ] = None,
    host: Annotated[str | None, _for_a_team("The address to listen on, if not loopback.")] = None,
) -> None:
    """Tune rules, look up records and review pairs, in your browser."""
    if store and Path(store).is_file():
        raise MatchlakeError(f'"{store}" is a file, not a store. Name a policy with --policy.')
    if not (store or (policy and inputs)):
        raise MatchlakeError("Name a store, or a --policy and an --input to tune it on.")
    if host is not None and not user_header:
        raise MatchlakeError("--host needs --user-header and a proxy that signs people in.")
    # Before Spark starts.
    gate = _gate(by, user_header, roles, proxy_address or [])
    if policy:
        matching.load_policy(policy)

    from matching.sources.inputs import session_for
    from matching.web.workbench.app import listen
    from matching.web.workbench.bench import open_bench

    spark, how = session_for(inputs, None), options.key_values(read)
    with open_bench(spark, store, policy, inputs, read=how) as bench:
        server, address = listen(bench, gate, port, host)
        greeting = (
            f"Listening on {address}\nIt answers only through its proxy."
            if user_header
            else f"Open {address}\nIt answers on this machine only."
        )
        server.run(lambda: typer.echo(f"{greeting} Ctrl-C ends it."))


def _gate(by: str | None, header: str | None, roles: Path | None, proxies: list[str]) -> "Gate":
    from matching.web.workbench.access import SECRET_VARIABLE, ProxyGate, TokenGate

    if not (header or roles or proxies):
        return TokenGate(by or getpass.getuser())
    if not (header and roles):
        raise MatchlakeError("A team's workbench needs both --user-header and --roles.")
    if by:
        raise MatchlakeError("With --user-header the proxy says who decides. Leave out --by.")
    return ProxyGate(header, roles, os.environ.get(SECRET_VARIABLE, "").strip(), proxies)
