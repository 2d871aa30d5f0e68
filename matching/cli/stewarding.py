"""A steward's commands: `merge`, `unmerge`, `reject`, `override`, `undo`, `erase`, `readmit`."""

from collections.abc import Callable
from typing import Annotated

import typer

import matching
from matching.cli import display, options
from matching.errors import MatchlakeError

Records = Annotated[
    list[str] | None, typer.Argument(metavar="[RECORD]...", help="Each as ID or SOURCE:ID.")
]
File = Annotated[
    str | None, typer.Option(help="Many at once: left_id, right_id, and optionally their sources.")
]
By = Annotated[str | None, typer.Option(help="Who decides; by default your login.")]
Why = Annotated[str | None, typer.Option(help="The reason, kept with the decision.")]
Grouping = Annotated[
    str | None, typer.Option(help="Decide on clusters in this grouping, such as household.")
]


def _on_records(action: str, counts: tuple[int, ...], help: str) -> Callable[..., None]:
    def command(
        store: options.StoreArgument,
        records: Records = None,
        file: File = None,
        by: By = None,
        why: Why = None,
        read: options.ReadOptions = None,
        grouping: Grouping = None,
    ) -> None:
        _decide(action, store, records or [], counts, file, by, why, read, grouping)

    command.__name__, command.__doc__ = action, help
    return command


merge = _on_records("merge", (2,), "Hold two records together in every later run.")
unmerge = _on_records(
    "unmerge", (1, 2), "Hold two records apart, or one record apart from the rest of its cluster."
)
reject = _on_records("reject", (2,), "Say that a pair under review is no match.")


def override(
    store: options.StoreArgument,
    record: Annotated[
        str | None, typer.Argument(metavar="[RECORD]", help="As ID or SOURCE:ID.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Argument(metavar="[COLUMN=VALUE]...", help="COLUMN= makes the value blank."),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option(help="Many at once: record_id, column, value, and optionally source."),
    ] = None,
    by: By = None,
    why: Why = None,
    read: options.ReadOptions = None,
) -> None:
    """Set golden values of a record's cluster."""
    if file and not record:
        return _decide("override", store, [], (), file, by, why, read)
    if file or not (record and values) or not all("=" in one for one in values):
        raise MatchlakeError("To override, give either a record and COLUMN=VALUE, or --file.")
    by_column = dict(one.split("=", 1) for one in values)
    if len(by_column) < len(values):
        raise MatchlakeError("A column is given twice. Nothing was stored.")
    _say_stored([matching.open_store(store).override(record, by_column, by=by, why=why)])


def undo(
    store: options.StoreArgument,
    decision: Annotated[
        int | None, typer.Argument(metavar="[DECISION]", help="Its number.")
    ] = None,
    file: Annotated[str | None, typer.Option(help="Many at once: a column decision_id.")] = None,
    by: By = None,
    why: Why = None,
    read: options.ReadOptions = None,
    grouping: Grouping = None,
) -> None:
    """Take a decision back."""
    _decide(
        "undo", store, [] if decision is None else [decision], (1,), file, by, why, read, grouping
    )


def erase(
    store: options.StoreArgument,
    records: Records = None,
    key: Annotated[
        list[str] | None, typer.Option(help="A match key: erase all its records. Repeatable.")
    ] = None,
) -> None:
    """Remove records from every table and its history. Other customers' history stays."""
    done = matching.open_store(store).erase(*records or (), key=key or ())
    is_one = len(set(records or ())) == 1 and not key
    erased = "The record is" if is_one else "All the records that you named are"
    display.say(f"{erased} erased, from every earlier run too. That is run {done.run_id}.")
    for warning in done.warnings:
        display.warn(warning)
    display.say("Later runs leave those ids out. Remove the records from their sources too.")


def readmit(
    store: options.StoreArgument,
    records: Annotated[list[str], typer.Argument(metavar="RECORD...", help="ID or SOURCE:ID.")],
) -> None:
    """Let later runs take erased records again."""
    matching.open_store(store).readmit(*records)
    display.say("The next run whose input has them takes them in.")


def _decide(
    action: str,
    store: str,
    named: list[str] | list[int],
    counts: tuple[int, ...],
    file: str | None,
    by: str | None,
    why: str | None,
    read: list[str] | None,
    grouping: str | None = None,
) -> None:
    if bool(named) if file else len(named) not in counts:
        what = (
            "a decision's number"
            if action == "undo"
            else f"{' or '.join(map(str, counts))} records"
        )
        raise MatchlakeError(f"To {action}, give either {what} or --file.")
    opened = matching.open_store(store)
    opened = opened if grouping is None else opened.grouping(grouping)
    if file:
        numbers = opened.decide_from(action, file, by=by, why=why, read=options.key_values(read))
    else:
        numbers = [getattr(opened, action)(*named, by=by, why=why)]
    _say_stored(numbers)


def _say_stored(numbers: list[int]) -> None:
    if not numbers:
        return display.say("The file holds no decisions.")
    stored = (
        f"decision {numbers[0]}"
        if len(numbers) == 1
        else f"decisions {numbers[0]} to {numbers[-1]}"
    )
    display.say(f"Stored as {stored}, in force from the next run.")
