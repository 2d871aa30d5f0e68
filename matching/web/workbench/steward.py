"""One steward's write. Each check is made on the very history that the decision then extends."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from matching.clusters.decisions import (
    MERGE,
    OVERRIDE,
    UNDO,
    UNMERGE,
    Decision,
    next_number,
    standing,
    standing_overrides,
)
from matching.errors import MatchlakeError
from matching.fields.values import standard_values
from matching.lookup.search_keys import IDENTIFYING_TYPES
from matching.operations.overrides import Correction, override
from matching.operations.stewardship import DecisionRequest, judge
from matching.policy.golden import field_reading
from matching.policy.readers import field_spec
from matching.store.referrals import Referral, append_referral
from matching.web.workbench.access import User
from matching.web.workbench.bench import Bench
from matching.web.workbench.messages import Decide, OverrideValue, PassOn, Split, Viewed
from matching.web.workbench.open_run import OpenRun, Pair, PlannedMerges
from matching.web.workbench.review_queue import open_referrals
from matching.web.workbench.side_effects import coming_parts, joining_warning, parting_warning
from matching.web.workbench.staleness import refuse_newer_decisions, refuse_newer_run

# One of: `decision`; `referral`; or a `warning` to accept, with nothing stored.
Receipt = dict[str, Any]


class Steward:
    """A page whose answer was lost sends its request again, and gets the first one's receipt."""

    def __init__(self, bench: Bench, user: User) -> None:
        self._bench, self._store, self._user = bench, bench.store, user

    def decide(
        self, asked: Decide | Split, pairs: list[Pair], leaving: Collection[str] = ()
    ) -> Receipt:
        """A split is one decision on all its pairs. Other pairs get a decision each."""
        action = asked.action if isinstance(asked, Decide) else UNMERGE
        only = pairs[0] if len(pairs) == 1 and not leaving else None
        records = {record for pair in pairs for record in pair}
        groups = [pairs] if leaving else [[pair] for pair in pairs]
        with self._turn() as opened:
            while True:
                history = self._store.decisions()
                repeated = _already_said(history, action, pairs)
                if repeated and all(self._is_own(one, asked) for one in repeated):
                    return {"decision": repeated[0].number}
                refuse_newer_run(opened, asked, only or ())
                opened.require(records)
                # A queue reads its pairs ahead, so they never show the steward's latest decisions.
                knowing = self._user if only else None
                refuse_newer_decisions(opened, history, asked, records, knowing)
                if repeated:
                    raise _repeat(repeated[0])
                requests = [DecisionRequest(action)] * len(groups)
                made = judge(history, requests, groups, next_number(history))
                joining = only and action == MERGE and joining_warning(opened, history, only)
                parting = parting_warning(opened, history, made, leaving)
                warning = " ".join(one for one in (joining, parting) if one)
                if warning and warning != asked.accepted:
                    return {"warning": warning}
                made = self._signed(made, asked.why)
                if action == MERGE and only:
                    self._store.referrals.look_again()
                    referral = open_referrals(self._store.referrals(), history).get(only)
                    if referral and (approved := self._approved(made[0], referral)):
                        made = [approved]
                is_alone = action == MERGE and not made[0].approved_by
                if is_alone and self._needs_approval(opened, history, pairs):
                    if not only:
                        raise MatchlakeError("Some of these merges need a second steward.")
                    proposal = Referral(*only, self._user.name, None, made[0].why, self._user.name)
                    return self._refer(history, proposal) | {"proposed": True}
                if self._store.append(history, made):
                    return {"decision": made[0].number}

    def undo(self, number: int, with_batch: bool) -> Receipt:
        with self._turn():
            while True:
                history = self._store.decisions()
                undos = {one.undoes: one for one in history}
                if undo := undos.get(number):
                    if self._user.is_called(undo.by):
                        return {"decision": undo.number}
                    raise MatchlakeError(f"{undo.by} has already undone decision {number}.")
                batch = {one.batch for one in history if one.number == number and with_batch}
                others = {one.number for one in history if one.left and one.batch in batch}
                wanted = sorted({number, *others} - undos.keys())
                requests = [DecisionRequest(UNDO, undoes=one) for one in wanted]
                made = judge(history, requests, [[]] * len(wanted), next_number(history))
                if self._store.append(history, self._signed(made, "")):
                    return {"decision": made[0].number}

    def override(self, asked: OverrideValue, record: str) -> Receipt:
        value = asked.value if asked.value and asked.value.strip() else None
        with self._turn() as opened:
            history = self._store.decisions()
            latest = _latest_override(opened, history, record, asked.column)
            repeated = latest if latest and latest.value == value else None
            if repeated and self._is_own(repeated, asked):
                return {"decision": repeated.number}
            refuse_newer_run(opened, asked)
            warning = value and _invalid_warning(opened, asked.column, value)
            if warning and warning != asked.accepted:
                return {"warning": warning}

            def check(history: list[Decision]) -> None:
                refuse_newer_decisions(opened, history, asked, [record])
                if repeated and _still_holds(opened, repeated):
                    raise _repeat(repeated)

            why = asked.why.strip() or None
            correction = Correction(asked.record, {asked.column: value}, self._user.name, why)
            (number,) = override(self._store.tables, [correction], check=check)
            self._store.decisions.look_again()
            return {"decision": number}

    def pass_on(self, asked: PassOn, pair: Pair) -> Receipt:
        with self._turn() as opened:
            history = self._store.decisions()
            refuse_newer_run(opened, asked, pair)
            opened.require(pair)
            refuse_newer_decisions(opened, history, asked, pair, self._user)
            self._store.referrals.look_again()
            earlier = open_referrals(self._store.referrals(), history).get(pair)
            proposer = earlier.proposed_by if earlier else None
            note = asked.note.strip() or None
            return self._refer(history, Referral(*pair, self._user.name, asked.to, note, proposer))

    def withdraw(self, number: int) -> Receipt:
        with self._turn():
            self._store.referrals.look_again()
            if referral := self._store.referrals().get(number):
                if not self._user.is_called(referral.by):
                    raise MatchlakeError(f"Only {referral.by} can take that back.")
                pair = referral.left, referral.right
                if pair not in open_referrals({number: referral}, self._store.decisions()):
                    raise MatchlakeError("The pair has been decided since. See Decisions.")
                append_referral(self._store.tables, Referral(*pair, referral.by, withdraws=number))
                self._store.referrals.look_again()
            return {"referral": number}

    @contextmanager
    def _turn(self) -> Iterator[OpenRun]:
        with self._store.decisions.held():
            self._store.latest.look_again()
            yield self._bench.open_run()

    def _is_own(self, decision: Decision, view: Viewed) -> bool:
        return decision.number > view.seen and self._user.is_called(decision.stored_by)

    def _signed(self, made: list[Decision], why: str) -> list[Decision]:
        now, name = datetime.now(timezone.utc), self._user.name
        return [replace(one, by=name, why=why.strip() or None, time=now) for one in made]

    def _approved(self, merge: Decision, referral: Referral) -> Decision | None:
        if not referral.proposed_by or self._user.is_called(referral.proposed_by):
            return None
        why = " · ".join(filter(None, [referral.note, merge.why])) or None
        return replace(merge, by=referral.proposed_by, why=why, approved_by=self._user.name)

    def _needs_approval(self, opened: OpenRun, history: list[Decision], pairs: list[Pair]) -> bool:
        if limit := self._store.approvals().merge_size:
            planned = PlannedMerges(opened, history)
            for pair in pairs:
                if planned.size_with(pair) >= limit:
                    return True
                planned.join(pair)
        return False

    def _refer(self, history: list[Decision], referral: Referral) -> Receipt:
        known, pair = self._store.referrals(), (referral.left, referral.right)
        earlier = open_referrals(known, history).get(pair)
        if earlier and replace(earlier, after_decision=0) == referral:
            return {"referral": max(n for n, one in known.items() if one == earlier)}
        referral = replace(referral, after_decision=next_number(history) - 1)
        number = append_referral(self._store.tables, referral)
        self._store.referrals.look_again()
        return {"referral": number}


def _already_said(history: Sequence[Decision], action: str, pairs: list[Pair]) -> list[Decision]:
    """The decisions that say the same of these pairs, if every pair has one."""
    alike = {o.pair: o for o in standing(history) if (o.action == MERGE) == (action == MERGE)}
    return [alike[pair] for pair in pairs] if alike.keys() >= set(pairs) else []


def _repeat(earlier: Decision) -> MatchlakeError:
    """Undoing a repeated decision would seem to take it back, while the first one stood."""
    return MatchlakeError(f"Decision {earlier.number} already says so. Nothing more was stored.")


def _invalid_warning(opened: OpenRun, column: str, value: str) -> str | None:
    """No refusal, as a steward may know a number that the field takes for a placeholder."""
    field = field_reading(opened.policy.settings, column)
    spec = field_spec(opened.policy.settings, field) if field else None
    if spec and spec.type in IDENTIFYING_TYPES and standard_values(spec, (value,)) == [None]:
        return f'"{value}" is not a valid {spec.type.replace("_", " ")}.'
    return None


def _latest_override(
    opened: OpenRun, history: Sequence[Decision], record: str, column: str
) -> Decision | None:
    """Of the cluster that the record will be in."""
    own = {one.records[0]: one for one in standing_overrides(history) if one.column == column}
    key, parts = opened.place(record).key, coming_parts(opened, history, record)
    leaving = {member for part in parts if record not in part for member in part}
    mates = {one for one, place in opened.places(own).items() if place.key == key} - leaving
    return max((own[one] for one in mates), key=lambda one: one.number, default=None)


def _still_holds(opened: OpenRun, made: Decision) -> bool:
    """A restriction that came later, such as an opt-out, sets an override aside."""
    golden = opened.browser.golden(opened.place(made.records[0]).key)
    return opened.is_pending(made) or any(
        (one.column, one.rule) == (made.column, OVERRIDE) for one in golden
    )
