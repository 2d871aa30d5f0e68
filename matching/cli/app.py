"""The `matchlake` command."""

import atexit
import gc
import sys
from collections.abc import Callable, Sequence

import typer

from matching.cli import (
    demo,
    display,
    evaluating,
    importing,
    inspecting,
    labelling,
    learning,
    running,
    serving,
    stewarding,
    tables,
    workbench,
)
from matching.cli.engines import with_engine_option
from matching.engine.disk_failures import plain_disk_failures
from matching.errors import MatchlakeError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Match": [demo.demo, learning.init, running.check, running.run, running.match, running.search],
    "Look": [
        tables.export,
        labelling.sample,
        evaluating.evaluate,
        tables.runs,
        inspecting.explain,
        inspecting.profile,
        inspecting.report,
        workbench.workbench,
    ],
    "Steward": [
        stewarding.merge,
        stewarding.unmerge,
        stewarding.reject,
        stewarding.override,
        stewarding.undo,
        stewarding.erase,
        stewarding.readmit,
    ],
    "Keep": [
        tables.publish,
        tables.rollback,
        tables.vacuum,
        tables.verify,
        importing.schema,
    ],
}

app = typer.Typer(
    help="Entity resolution for Spark: lasting match keys and golden records in Delta tables.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's own tracebacks can show variables, and with them records.
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for panel, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(with_engine_option(command))
app.command(rich_help_panel="Match")(serving.serve)
app.add_typer(importing.importers, name="import", rich_help_panel="Keep")


def _spare_the_collector() -> None:
    """Python would search its many imports for garbage, as they load and again at the exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in SystemExit. A user's mistake gets one plain message and its exit status."""
    if arguments is None:  # The process is the command's own.
        _spare_the_collector()
    try:
        with plain_disk_failures():
            app(arguments, prog_name="matchlake")
    except MatchlakeError as error:
        print(display.printable(str(error)), file=sys.stderr)
        sys.exit(error.exit_status)
