"""From a checked policy to what the kernels run."""

from dataclasses import dataclass, replace
from hashlib import sha256
from math import inf

from matching.clusters.refinement import ProfileRule, Refinement
from matching.code_stamp import PREPARING, code_stamps
from matching.columns import PIVOT, value_column
from matching.fields.frequencies import Frequency
from matching.fields.locales import Locales
from matching.fields.preparation import Preparation
from matching.fields.spec import Field
from matching.fields.standardizing import this_year
from matching.fields.values import standard_values
from matching.fields.window_keys import KeyPart
from matching.policy import comparisons
from matching.policy.checks import FINAL_PASS
from matching.policy.mapping import mapping_text
from matching.policy.model import Compare, Guards, RuleSection, Settings
from matching.policy.readers import Reader, compared_part, field_spec, guarded, plan_preparation
from matching.policy.resources import Resources
from matching.scoring import rules as scoring
from matching.scoring.comparators import Measure
from matching.scoring.in_windows import LinkRules
from matching.windows.passes import Matching

# A part of a whole name is compared as a field of that part alone would be.
_TYPES_OF_PARTS: dict[tuple[str, str | None], str] = {
    (whole, part): own
    for whole in ("full_name", "name")
    for part, own in (("given", "given_name"), ("middle", "given_name"), ("family", "surname"))
} | {("name", "organisation"): "company"}


@dataclass(frozen=True)
class Plan:
    readers: dict[str, Reader]
    preparation: Preparation
    main: Matching
    final: Matching | None
    mapping: str

    @property
    def rules(self) -> tuple[scoring.Rule, ...]:
        return self.main.linking.rules

    @property
    def preparation_fingerprint(self) -> str:
        """Changes when stored records have to be prepared again."""
        read = [(name, one.column, one.expression) for name, one in self.readers.items()]
        code = code_stamps()[PREPARING]
        year = any(spec.past for spec in self.preparation.fields) and this_year()
        described = repr((self.mapping, read, self.preparation, code, year))
        return sha256(described.encode()).hexdigest()[:16]

    @property
    def frequencies(self) -> list[Frequency]:
        return list(dict.fromkeys(one for rule in self.rules for one in rule.frequencies))


def make_plan(settings: Settings, resources: Resources, list_fields: frozenset[str]) -> Plan:
    """`list_fields` read array columns, which only the data can tell."""
    readers, preparation = plan_preparation(settings, list_fields, _locales(settings, resources))
    rules = tuple(_rule(settings, resources, name, rule) for name, rule in settings.rules.items())
    position = {name: number for number, name in enumerate(settings.rules)}
    profile = _profile(settings, rules[position.get(settings.clustering.rule or "", 0)])
    main_rules = tuple(
        profile.rule if profile and profile.rule.name == one.name else one for one in rules
    )
    passes = tuple(
        tuple(sorted({position[name] for name in settings.rules_of(one)}))
        for one in settings.passes.values()
    )
    main = Matching(
        tuple(settings.passes),
        preparation.windows,
        tuple(one.max_window or settings.max_window for one in settings.passes.values()),
        LinkRules(main_rules, passes, settings.neighbours),
        _refinement(settings, settings.guards, profile),
        tuple(n for n, one in enumerate(settings.passes.values()) if one.oversized == "skip"),
    )
    return Plan(readers, preparation, main, _final(settings, rules), mapping_text(settings))


def type_of_part(field_type: str, part: str | None) -> str:
    return _TYPES_OF_PARTS.get((field_type, part), field_type)


def _locales(settings: Settings, resources: Resources) -> Locales:
    return tuple(map(resources.locale, settings.locales))


def _final(settings: Settings, rules: tuple[scoring.Rule, ...]) -> Matching | None:
    if not (final := settings.final):
        return None
    positions = tuple(number for number, rule in enumerate(rules) if rule.name in final.rules)
    return Matching(
        (FINAL_PASS,),
        ((KeyPart(PIVOT),),),
        (settings.max_window,),
        LinkRules(rules, (positions,), settings.neighbours),
        _refinement(settings, final.guards, None),
    )


def _refinement(settings: Settings, guards: Guards, profile: ProfileRule | None) -> Refinement:
    conflicts = {one.label: value_column(one.field, one.part) for one in guarded(settings, guards)}
    most_links, lead = settings.max_component_links, settings.clustering.lead
    return Refinement(conflicts, guards.duplicate_free, guards.max_size, profile, most_links, lead)


def _profile(settings: Settings, rule: scoring.Rule) -> ProfileRule | None:
    if settings.clustering.method == "components":
        return None
    merge_at = min(one.at for one in rule.thresholds if one.action == scoring.MERGE)
    plausible_at = merge_at - settings.clustering.margin
    if plausible_at < rule.thresholds[0].at:
        near = scoring.Threshold(scoring.NEAR, plausible_at, scoring.NEAR)
        rule = replace(rule, thresholds=(near, *rule.thresholds))
    return ProfileRule(rule, merge_at, plausible_at, settings.clustering.method)


def _rule(settings: Settings, resources: Resources, name: str, rule: RuleSection) -> scoring.Rule:
    members = [member for compare in rule.compare for member in comparisons.per_member(compare)]
    reductions = [
        scoring.Reduction(
            " + ".join(field.label for field in reduce.fields),
            tuple(value_column(field.field, field.part) for field in reduce.fields),
            reduce.weight,
        )
        for reduce in rule.reduce
    ]
    limits = [
        scoring.Limit(
            limit.name or " + ".join(field.label for field in limit.fields),
            tuple(n for n, one in enumerate(members) if any(f.covers(one) for f in limit.fields)),
            -inf if limit.at_least is None else limit.at_least,
            inf if limit.at_most is None else limit.at_most,
            limit.alone,
        )
        for limit in rule.limits
    ]
    thresholds = [
        scoring.Threshold(one.name or one.action, one.at, one.action) for one in rule.thresholds
    ]
    return scoring.Rule(
        name,
        tuple(_comparison(settings, resources, rule, member) for member in members),
        tuple(reductions),
        tuple(sorted(thresholds, key=lambda threshold: threshold.at)),
        tuple(limits),
    )


def _comparison(
    settings: Settings, resources: Resources, rule: RuleSection, compare: Compare
) -> scoring.Comparison:
    field = field_spec(settings, compare.field, _locales(settings, resources))
    measure = _measure(field, resources, compare)
    measures: dict[object, Measure] = {}
    levels = []
    for key, points in comparisons.ordered_levels(compare):
        own = replace(measure, using=key.using)
        if ":" in key.using:
            own = replace(own, function=resources.function(key.using))
        elif key.option and key.option[0] == "distance":
            own = replace(own, distance=int(key.option[1]))
        elif key.option:
            own = replace(own, tolerance=key.option[1])
        levels.append(
            scoring.Level(measures.setdefault((key.using, key.option), own), key.at, points)
        )
    part = compared_part(settings, compare)
    usual_floor = 0 if compare.using == "zip" else rule.floor
    return scoring.Comparison(
        label=compare.label,
        column=value_column(compare.field, part),
        measure=measure,
        weight=compare.weight or 0,
        floor=usual_floor if compare.floor is None else compare.floor,
        levels=tuple(levels),
        otherwise=compare.levels.get(comparisons.ELSE, 0),
        required=compare.required,
        swap=(compare.swap or compare.swap_part)
        and value_column(compare.swap or compare.field, compare.swap_part or part),
        one_blank=compare.one_blank,
        both_blank=compare.both_blank,
        term_frequency=compare.term_frequency,
    )


def _measure(field: Field, resources: Resources, compare: Compare) -> Measure:
    measure = Measure(
        compare.using,
        distance=compare.distance,
        grams=compare.grams,
        tolerance=compare.tolerance,
        unit=compare.unit,
        swap_day_month=compare.swap_day_month,
        collation=compare.collation,
        field_type=type_of_part(field.type, compare.part),
        locales=field.locales,
        function=resources.function(compare.using) if ":" in compare.using else None,
    )
    if compare.weight and compare.five_nine is not None:
        measure = replace(measure, five_nine=compare.five_nine / compare.weight)
    if compare.weight and compare.nine_nine is not None:
        measure = replace(measure, nine_nine=compare.nine_nine / compare.weight)
    if compare.dictionary:
        measure = replace(measure, dictionary=frozenset(resources.dictionary(compare.dictionary)))
    if compare.thesaurus:
        groups = resources.thesaurus(compare.thesaurus, compare.filter)
        words = tuple({word for group in groups for word in group})
        standard = dict(zip(words, standard_values(field, words), strict=True))
        entries = tuple(
            tuple(sorted(filter(None, {standard[word] for word in group}))) for group in groups
        )
        measure = replace(measure, thesaurus=entries)
    return measure
