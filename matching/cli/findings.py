"""An explanation and a profile, in the terminal."""

from matching.cli.display import say, show_table, warn
from matching.columns import DEFAULT_SOURCE
from matching.outputs.explanation import Explanation, Value, describe_reason
from matching.profiling.profiles import FieldProfile, Profile, percent_of
from matching.scoring.score_breakdown import RuleScore

_COMMONEST_SHOWN = 3
_SCORE_DECIMALS, _SIMILARITY_DECIMALS = 2, 3
_VALUE_LENGTH = 20


def show_explanation(found: Explanation) -> None:
    for warning in found.warnings:
        warn(warning)
    say(f"{found.verdict}\n", "bold")
    show_table(
        ("field", _name(found.left), _name(found.right)),
        ((one.field, _value(one.left), _value(one.right)) for one in found.fields),
    )
    for rule in sorted(found.rules, key=lambda rule: rule is not found.best):
        _show_rule(rule)
    say("\nWindows", "bold")
    show_table(
        ("pass", "shared", "window, or why none"),
        (
            (one.name, "yes" if one.shared else "no", one.why_not or ", ".join(one.shared))
            for one in found.windows
        ),
    )
    if found.chain:
        say("\nChain of links", "bold")
        show_table(
            ("from", "to", "by", "score"),
            (
                (
                    _name(link.left),
                    _name(link.right),
                    describe_reason(link.reason) if link.reason else link.rule,
                    _rounded(link.score),
                )
                for link in found.chain
            ),
        )


def show_profile(found: Profile) -> None:
    totals = found.totals
    say(f"{found.records:,} records, {totals['values']:,} valid values", "bold")
    shares = (
        f"{totals[name]:,} {name.replace('_', ' ')} ({percent_of(totals[name], totals['values'])})"
        for name in ("new", "unique", "new_unique")
    )
    say(f"{', '.join(shares)}\n")
    show_table(
        ("field", "column", "complete", "valid", "new", "unique", "commonest"),
        map(_field_row, found.fields),
    )
    if found.warnings:
        say("")
    for warning in found.warnings:
        say(f"{warning.field}: {warning.message}", "yellow")


def _show_rule(rule: RuleScore) -> None:
    outcome = f"off, as {rule.off}" if rule.score is None else f"{_rounded(rule.score):g}"
    say(f'\nRule "{rule.rule}": {outcome}', "bold")
    rows: list[tuple[object, ...]] = [
        (
            one.field,
            one.using,
            _rounded(one.similarity, _SIMILARITY_DECIMALS),
            None if one.required else _rounded(one.points),
            f"required: {one.note}" if one.required else one.note,
        )
        for one in rule.comparisons
    ]
    rows += [(None, None, None, _rounded(one.points), one.reason) for one in rule.adjustments]
    show_table(("field", "using", "similarity", "points", ""), rows)
    for threshold in reversed(rule.thresholds):
        is_reached = rule.reached is not None and threshold.at <= rule.reached.at
        state = (
            "applies" if threshold == rule.reached else "passed" if is_reached else "not reached"
        )
        say(f"{threshold.name} from {threshold.at:g}: {state}")


def _field_row(field: FieldProfile) -> tuple[object, ...]:
    commonest = (
        f"{value[:_VALUE_LENGTH]}{'…' * (len(value) > _VALUE_LENGTH)} ({count:,})"
        for value, count in field.commonest[:_COMMONEST_SHOWN]
    )
    validity = percent_of(field.validity) if field.completeness else None
    counts = field.new, field.unique, ", ".join(commonest)
    return field.field, field.column, percent_of(field.completeness), validity, *counts


def _name(record: tuple[str, str]) -> str:
    return record[1] if record[0] == DEFAULT_SOURCE else ":".join(record)


def _value(value: Value) -> str:
    given = value.given or ""
    if value.state != "valid":
        return f"{given} ({value.state})".strip()
    return given if given.casefold() == value.standard else f"{given} → {value.standard}"


def _rounded(number: float | None, decimals: int = _SCORE_DECIMALS) -> float | None:
    return None if number is None else round(float(number), decimals)
