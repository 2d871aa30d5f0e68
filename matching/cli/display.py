"""What the command line shows. Users' text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from matching.store.summary import STAGES, Example, Progress, RunSummary
from matching.wording import counted

_WIDTH_OF_A_LOG = 160
_SHOWN_KEY_LENGTH = 40


def console(stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _WIDTH_OF_A_LOG
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def say(text: str, style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def note(text: str) -> None:
    console(stderr=True).print(printable(text), soft_wrap=True)


def warn(text: str) -> None:
    console(stderr=True).print(f"Warning: {printable(text)}", style="yellow", soft_wrap=True)


def printable(text: str) -> str:
    """A control character in a record must not steer the terminal."""
    return "".join(one if one.isprintable() or one.isspace() else ascii(one)[1:-1] for one in text)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, header in enumerate(headers):
        is_number = any(isinstance(row[position], int | float) for row in rows)
        table.add_column(Text(printable(header)), justify="right" if is_number else "left")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console().print(table)


def _cell(value: object) -> str:
    return (
        f"{value:,}" if isinstance(value, int) else printable("" if value is None else str(value))
    )


def show_window(key: str, records: int) -> str:
    return f"{key[:_SHOWN_KEY_LENGTH]} ({records:,})"


@contextmanager
def stage_progress() -> Iterator[Progress]:
    """A terminal gets a live bar of the stage's Spark tasks; a log gets a line for each stage."""
    errors = console(stderr=True)
    columns = (
        bars.SpinnerColumn(),
        "{task.description}",
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
    )
    with _TaskBar(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("starting", total=None)

        def start(stage: str) -> None:
            label = f"{STAGES.index(stage) + 1}/{len(STAGES)} {stage}" if stage in STAGES else stage
            if not errors.is_terminal and label != bar.tasks[0].description:
                errors.print(f"{label}…")
            bar.update(task, description=label)

        yield start


class _TaskBar(bars.Progress):
    def get_renderables(self) -> Iterable:
        if local_spark := sys.modules.get("matching.engine.local_spark"):
            for task in self.tasks:
                done, total = getattr(local_spark, "task_progress", lambda: (0, 0))()
                task.completed, task.total = done, total or None
        return super().get_renderables()


def show_summary(summary: RunSummary) -> None:
    if summary.left_out:
        say(f"Left out {counted(summary.left_out, 'erased record')} that the input still has.")
    if summary.live_writes:
        say(f"Found {counted(summary.live_writes, 'live write')} waiting.")
    is_regrouped = any(one["key_events"] for one in summary.groupings.values())
    if summary.dry_run and not (summary.changes or is_regrouped):
        return say(f"Nothing would change: the store would stay at run {summary.run_id}.")
    if not (summary.published or summary.dry_run):
        return say(f"Nothing changed: the store is still at run {summary.run_id}.")
    changes = ", ".join(f"{count:,} {kind}" for kind, count in summary.changes.items() if count)
    if summary.dry_run:
        say(f"A dry run: nothing was published. Run {summary.run_id} would give:", "bold")
    else:
        say(f"Run {summary.run_id} is published.", "bold")
    say(counted(summary.records, "record") + f" ({changes})" * bool(changes))
    clusters = f"{counted(summary.clusters, 'cluster')} of {summary.matched:,} records"
    if summary.clusters > 1:
        clusters += f" (the largest has {summary.largest_cluster:,})"
    say(
        f"{counted(summary.keys, 'match key')}: {clusters if summary.clusters else 'no clusters'}, "
        f"and {counted(summary.records - summary.matched, 'loner')}"
    )
    if summary.seconds:
        passes = summary.passes.items()
        show_table(
            ("pass", "pairs scored", "links"),
            ((name, one["scored"], one["links"]) for name, one in passes),
        )
    if summary.to_review:
        waiting = counted(summary.to_review, "pair waits", "pairs wait")
        say(f"{waiting} for a steward; see the review table")
    if summary.key_events:
        events = ", ".join(f"{count:,} {event}" for event, count in summary.key_events.items())
        back = f"; {summary.returned_keys:,} of the created are old keys that came back"
        say(f"Keys: {events}{back * bool(summary.returned_keys)}")
    for name, one in summary.groupings.items():
        several = f", {one['clusters']:,} of them for several match keys" * bool(one["clusters"])
        several += f" (the largest has {one['largest_cluster']:,})" * (one["clusters"] > 1)
        events = ", ".join(f"{count:,} {event}" for event, count in one["key_events"].items())
        say(f"{counted(one['keys'], f'{name} key')}{several}" + f": {events}" * bool(events))
    if summary.seconds:
        stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in summary.seconds.items())
        scored = counted(summary.pairs_scored, "pair")
        say(
            f"{scored} scored in {sum(summary.seconds.values()):.1f} s "
            f"on {'Spark' if summary.engine == 'spark' else 'the embedded engine'} ({stages})"
        )
    if summary.dry_run:
        _show_rehearsal(summary)
    for alarm in summary.alarms if summary.accepted else ():
        warn(f"Accepted in spite of a check: {alarm}")
    for warning in summary.warnings:
        warn(warning)
    # Keys are made of record values, which a scheduler's log must not hold.
    for name, key, records in summary.oversized_windows if sys.stderr.isatty() else ():
        warn(f'Pass "{name}" has the oversized window {show_window(key, records)}.')


def _show_rehearsal(summary: RunSummary) -> None:
    def detail(one: Example) -> str:
        if not (one.values and sys.stdout.isatty()):  # A log must hold no record values.
            return one.detail
        pairs = one.values.items()
        return "; ".join(f"{name}: {old or '–'} → {new or '–'}" for name, (old, new) in pairs)

    if summary.examples:
        rows = ((one.change, one.subject, detail(one)) for one in summary.examples)
        show_table(("for example", "record or key", ""), rows)
    say("The checks find:" if summary.alarms else "The checks find nothing wrong.", "bold")
    for alarm in summary.alarms:
        say(f"- {alarm}")
