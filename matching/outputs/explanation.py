"""Why two records match, or do not. No Spark: the caller brings the records and their links."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa
from rapidfuzz.distance import LCSseq

from matching import columns as names
from matching.fields.spec import State
from matching.fields.window_keys import KeyPart, keys_of_record, show_key
from matching.policy.golden import same_name
from matching.policy.loading import Policy
from matching.policy.model import WindowPart
from matching.policy.plan import Plan
from matching.scoring.batch import Batch
from matching.scoring.rules import MERGE, NOTIFY
from matching.scoring.score_breakdown import RuleScore, readable, show_working

Row = Mapping[str, Any]
# Values with less in common, or more differences, are marked whole: chance letters only distract.
_WORTH_ALIGNING = 0.5
_MAX_MARKS = 3
_GUARDS = {
    "no_conflict": "Joined, their clusters would hold two values of that field.",
    "duplicate_free": "Joined, their clusters would hold two records of a duplicate-free source.",
    "max_size": "Joined, their clusters would be too large.",
    "ambiguous": "One of them fits two clusters about equally well, so it joins neither.",
}


@dataclass(frozen=True)
class Value:
    """A record's field as it came in, standardized, and valid, blank, invalid or shared."""

    given: str | None
    standard: str | None
    state: str


@dataclass(frozen=True)
class FieldValues:
    field: str
    left: Value
    right: Value


@dataclass(frozen=True)
class PassWindows:
    """The windows of one pass that two records share, or `why_not`."""

    name: str
    rules: tuple[str, ...]
    shared: tuple[str, ...]
    why_not: str | None


@dataclass(frozen=True)
class Link:
    left: tuple[str, str]
    right: tuple[str, str]
    action: str
    rule: str | None = None
    score: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Explanation:
    """Two records side by side. Each is named by its (source, record id).

    `others` has the columns that no field reads, where either record fills them.
    """

    left: tuple[str, str]
    right: tuple[str, str]
    fields: tuple[FieldValues, ...]
    others: tuple[FieldValues, ...]
    rules: tuple[RuleScore, ...]
    windows: tuple[PassWindows, ...]
    together: bool
    link: Link | None
    chain: tuple[Link, ...]
    warnings: tuple[str, ...] = ()

    @property
    def best(self) -> RuleScore | None:
        """The rule with the strongest action, then the higher score; one that was tried first."""
        scored = [rule for rule in self.rules if rule.score is not None]
        return min(scored, key=self._rank, default=None)

    @property
    def verdict(self) -> str:
        """The outcome and its cause, in a sentence or two."""
        if self.left == self.right:
            return "These are one and the same record."
        if not self.together:
            return f"In different clusters. {self._cause()}"
        if self.link and self.link.action == MERGE:
            return f"In one cluster. {self._cause()}"
        through = f", through a chain of {len(self.chain)} links" if len(self.chain) > 1 else ""
        return f"In one cluster{through}. {self._cause()}"

    def as_dict(self) -> dict[str, Any]:
        """For JSON."""
        return asdict(self) | {"verdict": self.verdict, "best": self.best and self.best.rule}

    def _cause(self) -> str:
        link, best = self.link, self.best
        if link and link.reason:
            verb = "Joined" if link.action == MERGE else "Their link was cut"
            why = _GUARDS.get(link.reason.partition(":")[0])
            return f"{verb} by {describe_reason(link.reason)}." + (f" {why}" if why else "")
        if best is None or best.score is None:
            return "No rule applies to them."
        scores = f'Rule "{best.rule}" scores them {round(best.score, 2):g}'
        if best.reached is None:
            return f"{scores}, under its lowest threshold of {best.thresholds[0].at:g}."
        if not self._was_tried(best):
            return f"{scores}, but no pass that runs it has them in one window."
        if link is None and not self.together:
            return f"{scores}, but no run compared them: see its scope and oversized windows."
        outcome = {MERGE: "merges", NOTIFY: "asks for review"}.get(best.reached.action)
        return f"{scores} and {outcome or f'calls {best.reached.action}'} from {best.reached.at:g}."

    def _was_tried(self, rule: RuleScore) -> bool:
        return any(one.shared and rule.rule in one.rules for one in self.windows)

    def _rank(self, rule: RuleScore) -> tuple[bool, bool, int, float]:
        strength = rule.reached.strength if rule.reached else 0
        return not rule.reached, not self._was_tried(rule), strength, -(rule.score or 0)


def explain_pair(
    policy: Policy, plan: Plan, pair: pa.Table, together: bool, links: Iterable[Link]
) -> Explanation:
    """`pair` holds two prepared records; `links`, their own and those of their cluster."""
    rows = left, right = pair.to_pylist()
    one, other = (names.split_record_key(row[names.RECORD]) for row in rows)
    links, batch = list(links), Batch(pair)
    return Explanation(
        one,
        other,
        tuple(
            FieldValues(name, *(field_value(policy, name, row) for row in rows))
            for name in policy.settings.fields
        ),
        tuple(_other_columns(policy, left, right)),
        tuple(show_working(rule, batch) for rule in plan.rules),
        tuple(_windows(policy, *one, left, right) for one in enumerate(plan.main.windows)),
        together,
        next((link for link in links if {link.left, link.right} == {one, other}), None),
        _shortest_chain(links, one, other) if together else (),
    )


def link_of(row: Row) -> Link:
    """From a row of links that names its records by record key."""
    reason = row["reason"] if isinstance(row["reason"], str) else None
    ends = names.split_record_key(row["left"]), names.split_record_key(row["right"])
    return Link(*ends, row["action"], row["rule"], row["score"], reason)


def describe_reason(reason: str) -> str:
    named = {
        "decision": "a steward's decision",
        "profile": "profile clustering",
        "average": "clustering by average",
        "ambiguous": "the check for ambiguous records",
    }
    return named.get(reason, f"the guard {reason}")


def as_text(value: Any) -> str | None:
    """A value of any column, for showing."""
    if isinstance(value, list):
        return " | ".join(as_text(member) or "" for member in value)
    return None if value is None else str(value)


def mark_differences(value: str | None, other: str | None) -> list[tuple[str, bool]]:
    """A value in pieces, each with whether the other value lacks it. Case is no difference."""
    if not value or not other:
        return [(value, False)] if value else []
    folded, other_folded = ([letter.casefold() for letter in text] for text in (value, other))
    if LCSseq.similarity(folded, other_folded) < _WORTH_ALIGNING * min(len(value), len(other)):
        return [(value, True)]
    edits = LCSseq.opcodes(folded, other_folded)
    pieces = [(value[edit.src_start : edit.src_end], edit.tag != "equal") for edit in edits]
    pieces = [piece for piece in pieces if piece[0]]
    return pieces if sum(differs for _, differs in pieces) <= _MAX_MARKS else [(value, True)]


def field_value(policy: Policy, name: str, row: Row) -> Value:
    field, standard = policy.settings.fields[name], readable(row[names.value_column(name)])
    read = [column for column in row if same_name(column, field.column or name)]
    given = as_text(row[read[0]]) if read and not (field.expression or field.of) else standard
    invalid = row.get(names.state_column(name), 0) & State.INVALID
    lack = "shared" if row.get(names.shared_column(name)) else "invalid" if invalid else "blank"
    return Value(given, standard, "valid" if standard else lack)


def _other_columns(policy: Policy, left: Row, right: Row) -> Iterator[FieldValues]:
    settings = policy.settings
    fields = settings.fields.items()
    shown = [one.column or name for name, one in fields if not (one.expression or one.of)]
    shown += filter(None, (settings.record.id, settings.record.source))
    for column in (name for name in left if not name.startswith(names.PREFIX)):
        texts = [as_text(row[column]) for row in (left, right)]
        if any(texts) and not any(same_name(column, name) for name in shown):
            values = (Value(text, text, "valid" if text else "blank") for text in texts)
            yield FieldValues(column, *values)


def _windows(
    policy: Policy, number: int, parts: Sequence[KeyPart], left: Row, right: Row
) -> PassWindows:
    name, spec = list(policy.settings.passes.items())[number]
    rules = policy.settings.rules_of(spec)
    ours, theirs = (set(keys_of_record(parts, row)) for row in (left, right))
    if shared := sorted(ours & theirs):
        return PassWindows(name, rules, tuple(map(show_key, shared)), None)
    if ours and theirs:
        shown = (", ".join(sorted(map(show_key, keys))) for keys in (ours, theirs))
        return PassWindows(name, rules, (), "the keys differ: {} and {}".format(*shown))
    keyless = [row for row, keys in ((left, ours), (right, theirs)) if not keys]
    blank = dict.fromkeys(_blank_part(spec.window, row) for row in keyless)
    who = (
        "either record"
        if len(keyless) == 2
        else names.split_record_key(keyless[0][names.RECORD])[1]
    )
    return PassWindows(name, rules, (), f"no {' or '.join(blank)} in {who}")


def _blank_part(parts: Iterable[WindowPart], row: Row) -> str:
    for part in parts:
        if part.field and row[names.value_column(part.field, part.part)] is None:
            return f"{part.field}.{part.part}" if part.part else part.field
    return "window key"


def _shortest_chain(
    links: list[Link], start: tuple[str, str], end: tuple[str, str]
) -> tuple[Link, ...]:
    """Breadth first, the higher score first; each link is turned to point along the chain."""
    onward: dict[tuple[str, str], list[Link]] = {}
    for link in sorted(links, key=lambda link: (-(link.score or 0), link.left, link.right)):
        if link.action == MERGE:
            back = Link(link.right, link.left, link.action, link.rule, link.score, link.reason)
            onward.setdefault(link.left, []).append(link)
            onward.setdefault(link.right, []).append(back)
    chains: dict[tuple[str, str], tuple[Link, ...]] = {start: ()}
    waiting = [start]
    for record in waiting:
        for link in onward.get(record, []):
            if link.right not in chains:
                chains[link.right] = (*chains[record], link)
                waiting.append(link.right)
    return chains.get(end, ())
