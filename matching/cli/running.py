"""`matchlake check`, `run`, `match` and `search`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import matching
from matching.cli import display, options
from matching.errors import LimitError, MatchlakeError
from matching.wording import counted

_SCOPE_HELP = (
    "full: all pairs; partial: no stored record with another; exclusive: only input with stored"
)


def check(
    policy: options.PolicyArgument,
    inputs: options.Inputs = None,
    overrides: options.Overrides = None,
    read: options.ReadOptions = None,
    scratch: options.Scratch = None,
) -> None:
    """Check a policy. With input, count each pass's pairs and name its largest windows."""
    loaded = _load(policy, overrides)
    display.say(f"{policy} is a valid policy.")
    if not inputs:
        return
    forecast = matching.check(loaded, inputs, read=options.key_values(read), scratch=scratch)
    rows = (
        (
            name,
            one.windows,
            one.pairs,
            one.oversized,
            ", ".join(display.show_window(*window) for window in one.largest),
        )
        for name, one in forecast.passes.items()
    )
    display.show_table(("pass", "windows", "pairs", "oversized", "largest windows"), rows)
    display.say(f"{forecast.records:,} records make {counted(forecast.pairs, 'pair')}.")
    if (budget := loaded.settings.max_pairs) and forecast.pairs > budget:
        raise LimitError(
            f"That is over the policy's max_pairs of {budget:,}: a run would be refused."
        )


def run(
    store: Annotated[str, typer.Option(help="A folder, an object-store URI or catalog:SCHEMA.")],
    policy: Annotated[
        Path | None, typer.Argument(metavar="[POLICY]", help="By default the store's latest.")
    ] = None,
    inputs: options.Inputs = None,
    changes: Annotated[
        bool, typer.Option("--changes", help="The input holds only what changed.")
    ] = False,
    exported_at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When the input was taken. Later live writes stand."),
    ] = None,
    scope: Annotated[str, typer.Option(help=f"{_SCOPE_HELP}; none: load unmatched.")] = "full",
    resolver: Annotated[str, typer.Option(help="auto, graphframes or contraction.")] = "auto",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change and what the checks say.")
    ] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Publish in spite of the checks, this once.")
    ] = False,
    allow_deletions: Annotated[
        bool, typer.Option("--allow-deletions", help="Let any share of a source be deleted.")
    ] = False,
    allow_missing_columns: Annotated[
        bool,
        typer.Option("--allow-missing-columns", help="Let a source lose a column that is read."),
    ] = False,
    overrides: options.Overrides = None,
    read: options.ReadOptions = None,
    summary: Annotated[
        Path | None, typer.Option(help="Write the outcome here as JSON, a refusal too.")
    ] = None,
) -> None:
    """Match the input with the store, and publish keys and golden records."""
    # Before the work, so that a path that cannot be written costs no run.
    _write_summary(summary, {"exit_status": 1, "error": "The run did not finish."})
    try:
        loaded = policy and _load(policy, overrides)
        with display.stage_progress() as progress:
            done = matching.run(
                loaded,
                inputs,
                store,
                changes=changes,
                exported_at=exported_at,
                scope=scope,
                resolver=resolver,
                dry_run=dry_run,
                accept=accept,
                allow_deletions=allow_deletions,
                allow_missing_columns=allow_missing_columns,
                overrides=() if loaded else overrides or (),
                read=options.key_values(read),
                progress=progress,
            )
    except MatchlakeError as error:
        _write_summary(summary, {"exit_status": error.exit_status, "error": str(error)})
        raise
    status = LimitError.exit_status if done.alarms and not accept else 0
    _write_summary(summary, {"exit_status": status, **done.as_dict()})
    display.show_summary(done)
    if status:
        raise LimitError("The checks would stop this run. If it is right, run it with --accept.")


def match(
    store: options.StoreArgument,
    inputs: options.Inputs,
    output: Annotated[str, typer.Option(help="The view to give, as for export.")] = "clusters",
    to: options.Target = "-",
    scope: Annotated[str, typer.Option(help=f"{_SCOPE_HELP}.")] = "partial",
    rows: Annotated[str, typer.Option(help="all, related or new.")] = "related",
    read: options.ReadOptions = None,
    write: options.WriteOptions = None,
) -> None:
    """Show what a batch would match, and leave the store unchanged."""
    with matching.open_store(store) as opened:
        found = opened.match(inputs, output, scope=scope, rows=rows, read=options.key_values(read))
        opened.export(found, to, options.key_values(write))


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


def _load(path: Path, overrides: list[str] | None) -> "matching.Policy":
    policy = matching.load_policy(path, overrides or ())
    for warning in policy.warnings:
        display.warn(warning)
    return policy


def _write_summary(path: Path | None, outcome: dict[str, object]) -> None:
    if path:
        try:
            path.write_text(json.dumps(outcome, indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            raise MatchlakeError(f"Cannot write {path}: {error.strerror}.") from None
