"""A grouping as a policy of its own, whose records are clusters."""

import re

from matching.policy.checks import Problems, check_layout, check_reference
from matching.policy.document import Problem
from matching.policy.golden import same_name
from matching.policy.golden_checks import check_golden
from matching.policy.mapping import columns_read
from matching.policy.model import FieldRule, Pass, Record, Reference, RuleSection, Settings
from matching.policy.resources import Resources
from matching.policy.rule_checks import check_rules

# The record id of a grouping's records.
MEMBER = "match_key"
# The field, rule and pass that `parent` adds, and the column with a cluster's and its parent's key.
TREE = "parent_tree"

_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
# With "_key" or "_links", these would name what a store has already.
_TAKEN = ("match", "final", "left", "right", "to", "retired", "parent", "top")
_SECTIONS = ("fields", "rules", "passes", "guards", "clustering", "golden")
_BY_PARENT = {
    "fields": FieldRule(type="identifier"),
    "rules": RuleSection.model_validate(
        {
            "compare": [{"field": TREE, "weight": 100}],
            "thresholds": [{"at": 100, "action": "merge"}],
        }
    ),
    "passes": Pass.model_validate({"window": [TREE], "rules": [TREE], "max_window": 1000}),
}


def settings_of(settings: Settings, name: str) -> Settings:
    """The locales and the limits on windows and pairs are those of the whole policy."""
    grouping = settings.groupings[name]
    own = {section: getattr(grouping, section) for section in _SECTIONS}
    if grouping.parent:
        own |= {section: own[section] | {TREE: one} for section, one in _BY_PARENT.items()}
    outer_only = ("sources", "final", "groupings", "checks", "max_key_change")
    unset = {section: Settings.model_fields[section].default for section in outer_only}
    return settings.model_copy(update=own | unset | {"record": Record(id=MEMBER)})


def member_column(reference: Reference) -> str:
    """The column in which a grouping finds an entry of `any_member`."""
    return reference.label.replace(".", "_") if reference.part else reference.field


def is_read(settings: Settings, column: str) -> bool:
    """A grouping stores no other golden columns, so a change in those costs it nothing."""
    golden = settings.golden
    grouped = (name for one in golden.groups.values() for name in (*one.columns, *one.if_present))
    names = (*columns_read(settings), *golden.keep, *golden.columns, *grouped)
    return any(same_name(name, column) for name in names)


def check_groupings(settings: Settings, resources: Resources) -> Problems:
    for name in settings.groupings:
        problems = _check(settings, name, resources)
        yield from (one.within(("groupings", name)) for one in problems)


def _check(settings: Settings, name: str, resources: Resources) -> Problems:
    if not _NAME.fullmatch(name) or name in _TAKEN:
        yield Problem(
            (),
            "its name becomes part of tables' names. Use small letters, digits and single "
            f"underscores, and none of {', '.join(_TAKEN)}.",
        )
    for number, one in enumerate(settings.groupings[name].any_member):
        yield from check_reference(settings, ("any_member", number), one.field, one.part)
    own = settings_of(settings, name)
    if empty := [section for section in _BY_PARENT if not getattr(own, section)]:
        yield from (Problem((section,), f"`{section}` is missing.") for section in empty)
        return
    for rule_name, rule in own.rules.items():
        if any(":" in one.action for one in rule.thresholds):
            yield Problem(("rules", rule_name), "a grouping's actions are merge and notify.")
    for check in (check_layout, check_rules, check_golden):
        yield from check(own, resources)
