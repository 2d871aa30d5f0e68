"""Merge options of either format, as a policy's `golden` section."""

from typing import Any

from matching.policy.importers.marklogic.migration import Migration, leaf_name, nested_sql
from matching.policy.importers.marklogic.options import Node, property_names

_KEEP_ALL = "all_values"
_MAX_VALUES = 99
_EVENTS = {
    "onMerge": "on_merge",
    "onNoMatch": "on_no_match",
    "onArchive": "on_archive",
    "onNotification": "on_notification",
}
_TAG_CHANGES = {"add": "add", "remove": "remove", "set": "replace"}
_UNDERSTOOD = {
    *("name", "default", "propertyName", "strategy", "algorithmRef", "sourceWeights", "length"),
    *("maxValues", "maxSources", "entityPropertyPath", "documentXPath", "priorityOrder"),
    *("mergeType", "strategyName", "mergeStrategyName"),
    *("mergeModulePath", "mergeModuleFunction", "mergeModuleNamespace"),
}
_METHOD = (
    "(values)`: it gets a list of dicts (value, source, record_id, updated_at, record), and "
    "returns the golden value."
)

Entry = dict[str, Any]


def time_property(options: Node, migration: Migration) -> str | None:
    """The property that dates a record; None also where only the envelope holds it."""
    quickstart = options["algorithms"]["stdAlgorithm"]["timestamp"]["path"]
    path = (options["lastUpdatedLocation"]["documentXPath"] or quickstart).text
    if path and "headers/" in path:
        migration.left_out(
            f"the timestamp {path}, so ties go to the lowest record id, not the newest. Export it "
            "as a column, and name that in `record.updated_at`."
        )
        return None
    return leaf_name(path) or None


def golden_section(options: Node, migration: Migration) -> Entry:
    if not options:
        migration.left_out("merge options, as none were given. One record supplies every column.")
        return {}
    strategies: Entry = {}
    default = None
    for own in options["mergeStrategies"]:
        name = (own["strategyName"] or own["name"]).name
        strategies[name] = {"method": "ranked"} | _settings(own, options, name, migration)
        default = name if own["default"].is_true else default
    columns: Entry = {}
    for own in (*options["merging"], *options["mergeRules"]):
        if own["default"].is_true:
            rule = _rule(own, options, "the default", migration)
            default = "default_rule"
            strategies[default] = strategies.get(rule.pop("strategy", None), {}) | rule
        elif own["documentXPath"] and "headers/" in own["documentXPath"].text:
            migration.left_out(f"the merge rule for the header {own['documentXPath'].text}.")
        else:
            columns |= _column(own, options, migration)
    if default is None:
        default = _KEEP_ALL
        strategies.setdefault(default, {"method": "ranked"})
        migration.differs(
            "a column with no merge rule keeps all its distinct values, as in MarkLogic, and so is "
            "always an array. Remove `golden.default` for plain values."
        )
    _isolate_from_default(columns, strategies, default)
    section = {"strategies": strategies, "default": default, "columns": columns}
    return {key: own for key, own in (section | {"tags": _tags(options, migration)}).items() if own}


def _isolate_from_default(columns: Entry, strategies: Entry, default: str) -> None:
    """In MarkLogic a property's own rule inherits nothing from the default one."""
    if strategies[default] == {"method": "ranked"}:
        return
    for rule in columns.values():
        if "strategy" not in rule:
            strategies.setdefault(_KEEP_ALL, {"method": "ranked"})
            rule["strategy"] = _KEEP_ALL


def _column(own: Node, options: Node, migration: Migration) -> Entry:
    name = (own["entityPropertyPath"] or own["documentXPath"] or own["propertyName"]).name
    path = property_names(options).get(name) or name
    path = leaf_name(path) if "/" in path else path
    rule = _rule(own, options, path, migration)
    if sql := nested_sql(path):
        migration.differs(f"the golden value of {path} is a column of its own.")
        return {path.replace(".", "_"): {"from": sql} | rule}
    return {path: rule}


def _rule(own: Node, options: Node, subject: str, migration: Migration) -> Entry:
    strategy = (own["mergeStrategyName"] or own["strategy"]).text
    base = {"strategy": strategy} if strategy else {"method": "ranked"}
    return base | _settings(own, options, subject, migration)


def _settings(own: Node, options: Node, subject: str, migration: Migration) -> Entry:
    order = own["priorityOrder"]
    unknown = [key for key in own.keys if key not in _UNDERSTOOD]
    unknown += [key for key in order.keys if key not in ("sources", "lengthWeight")]
    if unknown:
        migration.left_out(f"{', '.join(f'`{key}`' for key in unknown)} in merging {subject}.")
    if method := _custom_method(own, options, subject, migration):
        return {"method": method}
    sources = [entry["source"] or entry for entry in (*own["sourceWeights"], *order["sources"])]
    length = own["length"]["weight"] or order["lengthWeight"]
    found = {
        "max_values": _limit(own["maxValues"]),
        "max_sources": _limit(own["maxSources"]),
        "source_weights": {
            (entry["sourceName"] or entry["name"]).name: entry["weight"].number for entry in sources
        },
        "length_weight": length and length.number,
    }
    _report_differences(found, migration)
    return {key: value for key, value in found.items() if value}


def _limit(node: Node) -> float | None:
    if not node:
        return None
    return _MAX_VALUES if node.text.lower() == "all" else node.number


def _report_differences(settings: Entry, migration: Migration) -> None:
    if settings["source_weights"] or settings["length_weight"]:
        migration.differs(
            "MarkLogic ranks a value by the larger of its source weight and its length weight; "
            "here they are added. Source weights need `record.source`, or inputs as NAME=FILE."
        )
    if settings["max_sources"] not in (None, _MAX_VALUES):
        migration.differs("`maxSources` counts records in MarkLogic; `max_sources` counts sources.")


def _custom_method(own: Node, options: Node, subject: str, migration: Migration) -> str | None:
    reference = own["algorithmRef"].text
    custom = {one["name"].text: one for one in options["algorithms"]["custom"]}
    defined = custom.get(reference, Node(None, ""))
    function = (own["mergeModuleFunction"] or defined["function"]).text or reference
    if function in ("", "standard"):
        return None
    module = (own["mergeModulePath"] or defined["at"]).text
    return migration.function(function, module, f"{subject} is merged by `ranked`", _METHOD)


def _tags(options: Node, migration: Migration) -> Entry:
    events = options["targetCollections"] or options["algorithms"]["collections"]
    tags = {}
    for theirs, ours in _EVENTS.items():
        event = events[theirs]
        if event["function"] or event["at"]:
            migration.left_out(
                f"the function that sets collections {theirs}. Tags are fixed lists."
            )
        changes = {
            change: [tag.name for tag in event[key].items("collection")]
            for key, change in _TAG_CHANGES.items()
        }
        if any(changes.values()):
            tags[ours] = {change: names for change, names in changes.items() if names}
    if tags:
        migration.differs("the default tags are merged, unique, archived and review.")
    return tags
