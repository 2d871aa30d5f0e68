"""`matchlake import` and `matchlake schema`: policies from elsewhere, and help in writing one."""

import json
from pathlib import Path
from typing import Annotated

import typer

importers = typer.Typer(help="Turn another product's settings into a policy.", no_args_is_help=True)


@importers.command()
def marklogic(
    files: Annotated[
        list[Path],
        typer.Argument(help="Flows, steps or options in JSON; thesauri and dictionaries in XML."),
    ],
    out: Annotated[Path, typer.Option(help="The policy to write.")],
    id_column: Annotated[str, typer.Option("--id", help="The record id's column.")] = "record_id",
    source: Annotated[str | None, typer.Option(help="The column that names the source.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite an existing policy.")] = False,
) -> None:
    """Import MarkLogic's match and merge options, and say what will differ."""
    from matching.policy.importers.marklogic import import_marklogic

    for note in import_marklogic(files, out, id_column, source, force):
        typer.echo(f"- {note}")
    typer.echo(f'Wrote {out}, which reads record ids from the column "{id_column}".')


def schema() -> None:
    """Print the policy's JSON Schema, for completion in editors."""
    from matching.policy.structure import json_schema

    typer.echo(json.dumps(json_schema(), indent=2))
