"""What a policy may do, but probably does not mean to."""

from collections.abc import Collection, Iterable

from matching.errors import suggest
from matching.policy import comparisons
from matching.policy.checks import Problems
from matching.policy.document import Path, Problem
from matching.policy.golden import criteria
from matching.policy.model import RuleSection, Settings

_LIGHT_WEIGHT = 10
_LOW_MERGE = 80


def advise(settings: Settings) -> Problems:
    of_final = settings.final.rules if settings.final else ()
    of_passes = {name for one in settings.passes.values() for name in settings.rules_of(one)}
    for name, rule in settings.rules.items():
        if name not in of_passes and name not in of_final:
            yield Problem(("rules", name), "no pass runs it.")
        yield from _on_edits(("rules", name), rule)
        yield from _on_threshold_order(("rules", name), rule)
        if rule.scoring == "percent":
            yield from _on_percent_rule(("rules", name), rule)


def absent_sources(settings: Settings, sources: Collection[str]) -> Problems:
    """Names of sources that no record has: a misspelt one maps, guards or ranks nothing."""
    golden = settings.golden
    named: dict[Path, Iterable[str]] = {("sources", name): [name] for name in settings.sources}
    for place, guards in settings.all_guards.items():
        named[(*place, "duplicate_free")] = guards.duplicate_free
    named |= {path: criterion.source for criterion, path in criteria(settings)}
    for section, rules in (("strategies", golden.strategies), ("columns", golden.columns)):
        for name, rule in rules.items():
            named["golden", section, name, "source_weights"] = rule.source_weights
    for path, names in named.items():
        for name in names:
            if sources and name not in sources:
                yield Problem(path, f'no record has the source "{name}". {suggest(name, sources)}')


def _on_edits(path: Path, rule: RuleSection) -> Problems:
    for number, compare in enumerate(rule.compare):
        if compare.using == "edits" and not compare.levels and "distance" not in compare.given:
            yield Problem((*path, "compare", number), "without a `distance`, `edits` allows none.")


def _on_threshold_order(path: Path, rule: RuleSection) -> Problems:
    merge_at = min((one.at for one in rule.thresholds if one.action == "merge"), default=None)
    for number, one in enumerate(rule.thresholds):
        if one.action == "notify" and merge_at is not None and merge_at < one.at:
            message = (
                f"`merge` at {merge_at:g} is under `notify` at {one.at:g}. A pair takes the "
                f"highest threshold that it reaches, so from {one.at:g} it is reviewed, not merged."
            )
            yield Problem((*path, "thresholds", number), message)


def _on_percent_rule(path: Path, rule: RuleSection) -> Problems:
    for number, compare in enumerate(rule.compare):
        for one in comparisons.per_member(compare):
            if not one.required and (weight := comparisons.most_points(one)) < _LIGHT_WEIGHT:
                message = f'a weight of {weight:g} is under 10, so "{one.label}" hardly counts.'
                yield Problem((*path, "compare", number), message)
    for number, threshold in enumerate(rule.thresholds):
        if threshold.action == "merge" and threshold.at < _LOW_MERGE:
            message = f"merging at {threshold.at:g}, under 80, risks joining strangers."
            yield Problem((*path, "thresholds", number), message)
