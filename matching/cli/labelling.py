"""`matchlake sample`: pairs for people to label. And an audit's figures, for `evaluate`."""

from typing import TYPE_CHECKING, Annotated

import typer

import matching
from matching.cli import display, options
from matching.wording import counted

if TYPE_CHECKING:
    from matching.labels.audit import Audit


def sample(
    store: options.StoreArgument,
    purpose: Annotated[
        str, typer.Option("--for", help="learning, to teach `init`; or audit, for `evaluate`.")
    ],
    to: Annotated[str, typer.Option(help="An .xlsx, .csv or .parquet file, or - to print.")],
    size: Annotated[
        int | None, typer.Option(help="How many pairs: by default 50, or 300 for an audit.")
    ] = None,
    labels: options.LabelFiles = None,
    seed: Annotated[int, typer.Option(help="Another number draws another sample.")] = 0,
) -> None:
    """Draw pairs of records to label, with their values side by side."""
    from matching.labels.stage.sheets import STANDARD_OUTPUT, check_target, write_sheet

    check_target(to)
    sheet = matching.open_store(store).sample(purpose, size, labels=labels, seed=seed)
    if moved := write_sheet(sheet, to):
        display.say(f"The earlier {to} is now {moved}.")
    if to == STANDARD_OUTPUT:
        return
    fewer = ", all that the run has to ask about" * (len(sheet) < (size or 0))
    display.say(f"Wrote {counted(len(sheet), 'pair')} to {to}{fewer}.", "bold")
    command = "evaluate" if purpose == "audit" else "init"
    display.say(
        "Fill the label column with match, different or unsure (or y, n, ?). Then give the file "
        f"to `matchlake {command} --labels`."
    )


def show_audit(audit: "Audit") -> None:
    display.say(
        f"Run {audit.run_id}, by {audit.labelled:,} labels of a random sample. Its clusters hold "
        f"{audit.merged_pairs:,} pairs."
    )
    found = audit.pairwise
    figures = (
        ("precision", found.precision, found.precision_interval),
        ("recall", found.recall, found.recall_interval),
    )
    rows = (
        (name, f"{value:.3f}", "{:.3f} to {:.3f}".format(*interval))
        for name, value, interval in figures
        if interval
    )
    display.show_table(("pairwise", "estimate", "95% interval"), rows)
    for note in audit.notes:
        display.say(note)
    if audit.labels_to_halve:
        size = audit.labelled + audit.labels_to_halve
        display.say(
            f"About {audit.labels_to_halve:,} more labels would halve the interval of precision. "
            f"To keep these, draw again with --size {size} and give this file as --labels."
        )
