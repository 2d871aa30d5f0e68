"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from matching.errors import MatchlakeError

StoreArgument = Annotated[
    str, typer.Argument(metavar="STORE", help="A folder, an object-store URI or catalog:SCHEMA.")
]
PolicyArgument = Annotated[Path, typer.Argument(metavar="POLICY", help="A policy file.")]
Inputs = Annotated[
    list[str] | None,
    typer.Option(
        "--input",
        metavar="[NAME=]LOCATION",
        help="A file, folder, Delta path, catalog table or jdbc: URL. Repeat it for several.",
    ),
]
ReadOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--read", metavar="[NAME.]KEY=VALUE", help="How to read input, such as encoding=cp1252."
    ),
]
WriteOptions = Annotated[
    list[str] | None,
    typer.Option("--write", metavar="KEY=VALUE", help="How to write a JDBC table: table=golden."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PATH=VALUE", help="Override a value of the policy, this once."),
]
Target = Annotated[
    str, typer.Option("--to", help="A .csv, .parquet or .xlsx file, a jdbc: URL, or - to print.")
]
LabelFiles = Annotated[
    list[str] | None,
    typer.Option("--labels", metavar="FILE", help="Labelled pairs. Repeat it for several files."),
]
Scratch = Annotated[
    str | None, typer.Option(help="A place for working tables, where Spark may not checkpoint.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
RunNumber = Annotated[int | None, typer.Option("--run", help="As of this run, not the latest.")]


def key_values(pairs: list[str] | None) -> dict[str, str]:
    found = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise MatchlakeError(f'The option "{key}" has no value. Write it as KEY=VALUE.')
        found[key] = value
    return found
