"""`matchlake evaluate`: a run against the truth, the labels of an audit, or its own records."""

import json
from dataclasses import astuple
from typing import TYPE_CHECKING, Annotated

import typer

import matching
from matching.cli import display, options
from matching.cli.labelling import show_audit
from matching.wording import counted

if TYPE_CHECKING:
    from matching.evaluation.results import Evaluation, Mistake

_SHOWN_LENGTH = 40


def evaluate(
    store: options.StoreArgument,
    truth: Annotated[
        str | None,
        typer.Option(help="The record_id and entity_id of some or all records; maybe source."),
    ] = None,
    labels: options.LabelFiles = None,
    key: Annotated[
        str, typer.Option(help="match_key, final_key, or a grouping's, as household_key.")
    ] = "match_key",
    entity: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The truth's column, if not entity_id.")
    ] = None,
    examples: Annotated[int, typer.Option(help="How many mistakes of each kind to show.")] = 3,
    brief: Annotated[bool, typer.Option("--brief", help="Only the figures.")] = False,
    as_json: options.AsJson = False,
    run: options.RunNumber = None,
    read: options.ReadOptions = None,
) -> None:
    """Measure a run by a truth or an audit's labels, or estimate its precision with neither."""
    found = matching.open_store(store).evaluate(
        truth,
        run,
        labels=labels,
        key=key,
        entity=entity,
        examples=examples,
        brief=brief,
        read=options.key_values(read),
    )
    if as_json:
        typer.echo(json.dumps(found.as_dict(), indent=2))
    elif labels:
        show_audit(found)
    elif truth:
        show_evaluation(found)
    else:
        low, high = found.pairwise.precision_interval
        pairs = counted(found.merged_pairs, "merged pair")
        display.say(
            f"Run {found.run_id} has {pairs}, with precision {low:.2f} to {high:.2f}.", "bold"
        )
        display.say(f"{found.basis} An audit (`matchlake sample --for audit`) measures recall too.")


def show_evaluation(found: "Evaluation") -> None:
    _show_figures(found)
    if found.passes and found.true_pairs:
        _show_passes(found)
    if found.sweep:
        _show_sweep(found)
    for one in found.false_merges:
        _show_mistake(f"False merge: cluster {one.key}", "wrong", one)
    for one in found.misses:
        _show_mistake(f"Miss: entity {one.key}", "missed", one)


def _show_figures(found: "Evaluation") -> None:
    named = f"{found.labelled:,} of " * (found.labelled < found.records) + f"{found.records:,}"
    entities, keys = counted(found.entities, "entity", "entities"), counted(found.clusters, "key")
    display.say(f"The truth names {named} records: {entities}, which got {keys}.")
    display.show_table(
        ("", "precision", "recall", "F1"),
        (
            (name, *(f"{figure:.4f}" for figure in astuple(figures)))
            for name, figures in (("pairwise", found.pairwise), ("B-cubed", found.b_cubed))
        ),
    )
    display.say(
        f"{found.missed_pairs:,} of {found.true_pairs:,} true pairs are missed; "
        f"{counted(found.false_pairs, 'pair is', 'pairs are')} merged wrongly."
    )


def _show_passes(found: "Evaluation") -> None:
    display.say("\nTrue pairs in each pass's windows", "bold")
    rows = ((one.name, f"{one.share:.2%}", f"{one.alone:.2%}") for one in found.passes)
    display.show_table(("pass", "holds", "alone holds"), rows)
    display.say(f"{found.in_no_window:.2%} are in no window, so only a third record can join them.")


def _show_sweep(found: "Evaluation") -> None:
    sampled = found.sweep_records < found.labelled
    basis = f", on a sample of {found.sweep_records:,} records" * sampled
    display.say(f"\nPairwise figures at other merge thresholds{basis}", "bold")
    rows = (
        (
            one.rule,
            f"{one.threshold:g}" + " (now)" * one.current,
            *(f"{figure:.4f}" for figure in (one.precision, one.recall, one.f1)),
        )
        for one in found.sweep
    )
    display.show_table(("rule", "merge at", "precision", "recall", "F1"), rows)


def _show_mistake(title: str, fault: str, mistake: "Mistake") -> None:
    pair = mistake.example
    counts = f"{mistake.records:,} records, {mistake.wrong_pairs:,} of their pairs {fault}"
    display.say(f"\n{title} ({counts})", "bold")
    rows = (
        (
            one.field,
            *((value or "")[:_SHOWN_LENGTH] for value in (one.left, one.right)),
            "" if one.points is None else f"{one.points:+.4g}",
        )
        for one in (pair.best or pair.rules[0]).comparisons
    )
    display.show_table(("field", ":".join(pair.left), ":".join(pair.right), "points"), rows)
    display.say(pair.verdict)
