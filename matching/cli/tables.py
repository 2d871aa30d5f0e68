"""Commands on a store's tables and history."""

from typing import Annotated

import typer

import matching
from matching.cli import display, options
from matching.store.trends import Trend, trends

_SHOWN_RUNS = 8


def export(
    store: options.StoreArgument,
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="Such as golden_records, clusters or review.")
    ],
    to: options.Target = "-",
    run: options.RunNumber = None,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="As of the last run before this date or time, in UTC."),
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option("--column", help="Only this column of yours. Repeat it.")
    ] = None,
    only: Annotated[
        str | None, typer.Option(help="matched or unmatched; of overrides, stale.")
    ] = None,
    min_score: Annotated[float | None, typer.Option(help="The least score to show.")] = None,
    rows: Annotated[
        str, typer.Option(help="all; new; or related: new rows and those clustered with them.")
    ] = "all",
    master: Annotated[str | None, typer.Option(help="The master source of best_match.")] = None,
    since: Annotated[
        int | None,
        typer.Option(metavar="RUN", help="For golden_changes: the run that your copy is of, or 0."),
    ] = None,
    old_values: Annotated[
        bool, typer.Option("--old-values", help="For golden_changes: each column as it was, too.")
    ] = False,
    key: Annotated[
        str | None,
        typer.Option(help="For golden_history, relationships or a grouping's keys: one key."),
    ] = None,
    write: options.WriteOptions = None,
) -> None:
    """Write a table or an output view to a file or a database."""
    with matching.open_store(store) as opened:
        frame = opened.table(
            table,
            run,
            columns=columns or None,
            only=only,
            min_score=min_score,
            rows=rows,
            master=master,
            since=since,
            old_values=old_values,
            as_of=as_of,
            key=key,
        )
        opened.export(frame, to, options.key_values(write))


def runs(
    store: options.StoreArgument,
    figures: Annotated[
        bool, typer.Option("--figures", help="Show each source's and field's figures over time.")
    ] = False,
) -> None:
    """List the store's runs, with what each changed."""
    found = matching.open_store(store).runs()
    if figures:
        return _show_trends(trends(found))
    headers = ("run", "kind", "finished (UTC)", "records", "match keys", "clusters", "pairs scored")
    changes, events = ("added", "updated", "deleted"), ("merged", "split", "retired")
    rows = (
        (
            one.run_id,
            one.kind,
            f"{one.finished_at:%Y-%m-%d %H:%M:%S}",
            one.records,
            one.keys,
            one.clusters,
            one.pairs_scored,
            *(one.changes.get(change, 0) for change in changes),
            sum(one.key_events.get(event, 0) for event in events),
            one.largest_cluster,
            "accepted" if one.accepted else "",
        )
        for one in found
    )
    display.show_table((*headers, *changes, "keys moved", "largest", "checks"), rows)


def _show_trends(found: list[Trend]) -> None:
    known = sorted({run for one in found for run in one.values})
    places = (n * (len(known) - 1) // (_SHOWN_RUNS - 1) for n in range(_SHOWN_RUNS))
    shown = sorted({known[place] for place in places if known})
    rows = ((one.source, one.field, one.figure, *map(one.shown, shown)) for one in found)
    display.show_table(("source", "field", "figure", *(f"run {run}" for run in shown)), rows)


def rollback(
    store: options.StoreArgument, run: Annotated[int, typer.Argument(metavar="RUN")]
) -> None:
    """Publish an earlier run's tables again, as a new run."""
    display.show_summary(matching.open_store(store).rollback(run))


def vacuum(
    store: options.StoreArgument,
    keep_days: Annotated[float, typer.Option(help="Runs of so many days stay readable.")] = 30,
) -> None:
    """Let go of the history of old runs, and compact the store."""
    done = matching.open_store(store).vacuum(keep_days)
    display.say(f"Run {done.run_id} is published. Runs of the last {keep_days:g} days remain.")


def verify(store: options.StoreArgument) -> None:
    """Read the whole store, and say whether it is as its runs left it."""
    run = matching.open_store(store).verify()
    display.say(
        f"The store is whole: run {run.run_id}, with {run.records:,} records "
        f"and {run.keys:,} match keys."
    )


def publish(
    store: options.StoreArgument,
    policy: options.PolicyArgument,
    by: Annotated[str | None, typer.Option(help="Who publishes; by default your login.")] = None,
) -> None:
    """Keep a policy in the store, for runs that name none."""
    loaded = matching.load_policy(policy)
    display.say(f"Published as version {matching.open_store(store).publish(loaded, by=by)}.")
