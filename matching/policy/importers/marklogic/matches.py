"""Match options of either format, read into weighted terms and thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from matching.policy.importers.marklogic.migration import Migration, leaf_name
from matching.policy.importers.marklogic.options import Node, property_names

_BUILT_IN = {
    "exact": "exact",
    "zip": "zip",
    "zip-match": "zip",
    "synonym": "synonym",
    "thesaurus": "synonym",
    "doubleMetaphone": "double_metaphone",
    "double-metaphone": "double_metaphone",
}
_BUILT_IN_MODULES = "/com.marklogic.smart-mastering/"
_COMPARISON = (
    "(left, right)`: it gets two pandas Series of standardized values, and returns for each pair "
    "a similarity from 0 to 1."
)
_ACTION = "(pairs)`: it gets the pairs as a Spark DataFrame once a run is published."


@dataclass(frozen=True)
class Condition:
    """`using` is None for a custom comparison that has no stand-in yet."""

    property: str
    using: str | None
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Term:
    """A weight, negative to reduce, that a pair earns by meeting every condition."""

    name: str
    weight: float
    conditions: tuple[Condition, ...]


@dataclass(frozen=True)
class MatchOptions:
    """In the QuickStart format, a sound-alike or ZIP weight is for values that differ."""

    terms: list[Term]
    thresholds: list[dict[str, Any]]
    quickstart: bool


def read_matching(options: Node, migration: Migration) -> MatchOptions:
    quickstart = not options["matchRulesets"]
    read_terms = _quickstart_terms if quickstart else _ruleset_terms
    terms = [
        term
        for term in read_terms(options, migration)
        if term.weight and term.conditions and all(one.using for one in term.conditions)
    ]
    actions = {own["name"].text: own for own in options["actions"].items("action")}
    thresholds = [
        _threshold(own, actions, migration) for own in options["thresholds"].items("threshold")
    ]
    if not thresholds:
        raise options["thresholds"].refuse("a threshold")
    if options["tuning"]["maxScan"]:
        migration.left_out("`maxScan`. Every pair of a window is scored, so more may be found.")
    migration.differs("MarkLogic scores in one direction; here a pair has one score both ways.")
    return MatchOptions(terms, thresholds, quickstart)


def _quickstart_terms(options: Node, migration: Migration) -> Iterator[Term]:
    names, scoring = property_names(options), options["scoring"]
    algorithms = {own["name"].text: own for own in options["algorithms"].items("algorithm")}

    def property_of(node: Node) -> str:
        name = names.get(node.name) or node.name
        return leaf_name(name) if "/" in name else name

    def algorithm_of(node: Node) -> tuple[str, str]:
        reference = node["algorithmRef"].text
        own = algorithms.get(reference, Node(None, ""))
        module = "" if own["at"].text.startswith(_BUILT_IN_MODULES) else own["at"].text
        return own["function"].text or reference, module

    for own in scoring["add"]:
        name = property_of(own["propertyName"])
        yield Term(name, own["weight"].number, (Condition(name, "exact"),))
    for own in scoring["expand"]:
        name = property_of(own["propertyName"])
        weights = [entry["weight"].number for entry in own["zip"]] or [own["weight"].number]
        yield Term(name, max(weights), (_condition(name, *algorithm_of(own), own, migration),))
    for own in scoring["reduce"]:
        function, module = algorithm_of(own)
        if module or function not in ("", "standard-reduction"):
            migration.left_out(
                f'the custom reduction "{function}" ({module}), so pairs may merge that it kept '
                "apart. Add a comparison by your own function, with a negative weight."
            )
            continue
        same = [Condition(property_of(name), "exact") for name in own["allMatch"].items("property")]
        yield Term("reduce", -abs(own["weight"].number), tuple(same))


def _ruleset_terms(options: Node, migration: Migration) -> Iterator[Term]:
    for ruleset in options["matchRulesets"]:
        conditions = tuple(_ruleset_condition(rule, migration) for rule in ruleset["matchRules"])
        weight = ruleset["weight"].number
        name = ruleset["name"].text or "ruleset"
        for key in ("fuzzyMatch", "exclusionLists"):
            if any(
                own[key].value not in (None, False, []) for own in (ruleset, *ruleset["matchRules"])
            ):
                migration.left_out(f'`{key}` of the ruleset "{name}". See `swap` and `ignore`.')
        yield Term(name, -abs(weight) if ruleset["reduce"].is_true else weight, conditions)


def _ruleset_condition(rule: Node, migration: Migration) -> Condition:
    name = leaf_name(rule["documentXPath"].text) or rule["entityPropertyPath"].name
    kind = rule["matchType"].name
    if kind != "custom":
        return _condition(name, kind, "", rule["options"], migration)
    function = rule["algorithmFunction"] or rule["algorithmModuleFunction"]
    return _condition(name, function.name, rule["algorithmModulePath"].name, rule, migration)


def _condition(name: str, kind: str, module: str, options: Node, migration: Migration) -> Condition:
    using = None if module else _BUILT_IN.get(kind)
    if using is None:
        missed = f"the weight that rests on {name} is neither added nor taken away"
        return Condition(name, migration.function(kind, module, missed, _COMPARISON))
    if using == "synonym":
        return Condition(name, using, _thesaurus(options, migration))
    if using == "double_metaphone":
        return Condition(name, using, _dictionary(options, migration))
    if using == "zip":
        migration.differs(
            'MarkLogic reads "9-vs-5" as nine ZIP digits against five, with a weight for each '
            "direction. Here five against nine earns the larger, equal codes earn the weight once, "
            "and two nine-digit codes that differ earn nothing unless you raise `nine_nine`."
        )
    return Condition(name, using)


def _thesaurus(options: Node, migration: Migration) -> dict[str, Any]:
    uri = (options["thesaurus"] or options["thesaurusURI"]).text
    if not (file := migration.word_list(uri)):
        migration.left_out(
            f'the thesaurus "{uri}", so built-in English nicknames stand in. Name its XML file '
            "among those to import."
        )
        return {}
    # A filter is an XML fragment, such as <qualifier>birds</qualifier>.
    qualifier = options["filter"].text.partition("</")[0].rpartition(">")[2].strip()
    return {"thesaurus": file} | ({"filter": qualifier} if qualifier else {})


def _dictionary(options: Node, migration: Migration) -> dict[str, Any]:
    migration.differs(
        "MarkLogic measures phonetic distance on a scale of its own (this one is "
        f"{options['distanceThreshold'].text or 100}; 100 is its default). Here the double "
        "metaphone codes must be equal; `distance: 1` allows an edit."
    )
    if options["collation"]:
        migration.left_out("the collation of a dictionary. Case and accents do not count.")
    uri = (options["dictionary"] or options["dictionaryURI"]).text
    if file := migration.word_list(uri):
        return {"dictionary": file}
    if uri:
        migration.left_out(
            f'the dictionary "{uri}", so any word may sound like another. To limit that, name its '
            "XML file among those to import."
        )
    return {}


def _threshold(own: Node, actions: dict[str, Node], migration: Migration) -> dict[str, Any]:
    name = (own["thresholdName"] or own["label"]).text
    action = own["action"].text or "notify"
    if action not in ("merge", "notify"):
        defined = actions.get(action, Node(None, ""))
        function = (own["actionModuleFunction"] or defined["function"]).text or action
        module = (own["actionModulePath"] or defined["at"]).text
        missed = f'pairs at the threshold "{name}" go to review instead'
        action = migration.function(function, module, missed, _ACTION) or "notify"
    at = (own["above"] or own["score"]).number
    return {"at": at, "action": action} | ({"name": name} if name else {})
