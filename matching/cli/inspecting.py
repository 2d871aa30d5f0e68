"""Commands that show what matched and why: `explain`, `profile` and `report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import matching
from matching.cli import display, options
from matching.errors import MatchlakeError

Record = Annotated[str, typer.Argument(metavar="RECORD", help="ID, or SOURCE:ID.")]


def explain(
    store: options.StoreArgument,
    one: Record,
    other: Record,
    run: options.RunNumber = None,
    as_json: options.AsJson = False,
) -> None:
    """Show why two records match, or why they do not."""
    from matching.cli.findings import show_explanation

    explanation = matching.open_store(store).explain(one, other, run)
    if as_json:
        typer.echo(json.dumps(explanation.as_dict(), indent=2))
    else:
        show_explanation(explanation)


def profile(
    policy: Annotated[
        Path | None,
        typer.Argument(metavar="[POLICY]", help="Else the store's; else every column is text."),
    ] = None,
    inputs: options.Inputs = None,
    store: Annotated[
        str | None,
        typer.Option(help="Count what is new to this store; with no input, profile the store."),
    ] = None,
    read: options.ReadOptions = None,
    as_json: options.AsJson = False,
) -> None:
    """Count each field's values, and warn of those that may spoil matching."""
    from matching.cli.findings import show_profile

    found = matching.profile(policy, inputs or None, store, read=options.key_values(read))
    if as_json:
        typer.echo(json.dumps(found.as_dict(), indent=2))
    else:
        show_profile(found)


def report(
    store: options.StoreArgument,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    run: options.RunNumber = None,
    no_values: Annotated[
        bool, typer.Option("--no-values", help="Leave out all record values, ids and keys.")
    ] = False,
) -> None:
    """Write a run's report as one page that works offline."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise MatchlakeError(f'The report is a web page, so "{out}" must end in .html.')
    with matching.open_store(store) as opened:
        opened.report(run, values=not no_values).save(out)
    display.say(f"Wrote {out}.")
