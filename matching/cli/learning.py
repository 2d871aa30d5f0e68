"""`matchlake init`: a policy from the records alone."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

import matching
from matching.cli import display, options
from matching.errors import MatchlakeError


def init(
    inputs: options.Inputs,
    out: Annotated[Path, typer.Option(help="The policy to write. An earlier one is kept.")],
    ids: Annotated[
        list[str] | None,
        typer.Option(
            "--id",
            metavar="[NAME=]COLUMN",
            help="The record ids, or those of a source. With none, give row_digest.",
        ),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that names the source.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column that is no evidence.")
    ] = None,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="COLUMN=TYPE", help="A column's field type, or category."),
    ] = None,
    entity: Annotated[
        str | None,
        typer.Option(help="What to match: person, household, company, product or other."),
    ] = None,
    truth: Annotated[
        str | None, typer.Option(help="The record_id and entity_id of some or all records.")
    ] = None,
    decisions: Annotated[
        str | None, typer.Option(metavar="STORE", help="Learn from its stewards' decisions too.")
    ] = None,
    labels: options.LabelFiles = None,
    read: options.ReadOptions = None,
    scratch: options.Scratch = None,
) -> None:
    """Learn a policy from the input. It needs no labels."""
    if out.is_dir() or not out.parent.is_dir():
        raise MatchlakeError(f'Cannot write "{out}": name a file in a folder that exists.')
    _refuse_to_replace(out, [*(inputs or ()), truth, *(labels or ())])
    ids = ids or [""]
    with display.stage_progress() as start:
        start("learning")
        policy = matching.init(
            inputs,
            id=_id_columns(ids, inputs, source),
            source=source,
            exclude=exclude or (),
            types=options.key_values(types),
            entity=entity,
            truth=truth,
            decisions=decisions,
            labels=labels,
            read=options.key_values(read),
            scratch=scratch,
        )
    for paragraph in policy.text.partition("\n\n")[0].split("\n#\n"):
        text = " ".join(line.removeprefix("# ") for line in paragraph.splitlines())
        display.say(text, "yellow" if text.startswith("Warning") else None)
    _warn_of_row_digests(ids)
    _write(policy.text.encode(), out)


def _warn_of_row_digests(ids: list[str]) -> None:
    from matching.policy.mapping import COST_OF_ROW_DIGESTS, ROW_DIGEST

    if any(one.rpartition("=")[2] == ROW_DIGEST for one in ids):
        display.warn(f"Each record's id is a digest of its values. {COST_OF_ROW_DIGESTS}")


def _refuse_to_replace(out: Path, given: list[str | None]) -> None:
    from matching.sources.inputs import named_sources

    for _, location in named_sources([one for one in given if one]):
        if Path(str(location)).resolve() == out.resolve():
            raise MatchlakeError(f'"{out}" is an input. Give --out the name of a policy to write.')


def _id_columns(
    ids: list[str], inputs: list[str] | None, source: str | None
) -> str | dict[str, str]:
    """A plain COLUMN serves every input that has no NAME=COLUMN."""
    from matching.sources.inputs import named_sources

    names = [name for name, _ in named_sources(inputs) if name]
    plain = [one for one in ids if "=" not in one]
    # Alone, and with no source to name, "a=b" is the header of a column.
    if len(plain) == len(ids) or not (len(ids) > 1 or names or source):
        return ids[-1]
    own = options.key_values([one for one in ids if "=" in one])
    return {name: column for name in names for column in plain} | own


def _write(content: bytes, out: Path) -> None:
    """A policy that is in the way may hold a person's edits, so it is moved aside."""
    try:
        if out.is_file() and out.read_bytes() not in (b"", content):
            names = (out.with_name(f"{out.name}.{number}.bak") for number in count(1))
            kept = out.rename(next(name for name in names if not name.exists()))
            display.say(f"The earlier {out} is now {kept}.")
        out.write_bytes(content)
    except OSError as error:
        raise MatchlakeError(f'Cannot write "{out}": {error.strerror}.') from None
    display.say(f"Wrote {out}.", "bold")
