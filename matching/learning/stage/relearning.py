"""A store's policy, learned again from its records and all that people have said of them."""

import io

from ruamel.yaml import YAML

from matching.engine.delta.tables import DeltaTables
from matching.engine.scratch import Scratch
from matching.engine.sql import column, id_of, source_of
from matching.errors import PolicyError
from matching.labels.pairs import verdicts
from matching.labels.stage.sampling import known_labels
from matching.labels.stage.sheets import shown_columns
from matching.learning.stage.learn import LearningOptions, learn_policy
from matching.policy.loading import Policy, parse_policy
from matching.sources.intake import Input
from matching.store.publishing import snapshot_of
from matching.store.runs import find_run

_LEARNED = ("fields", "rules", "passes", "guards", "clustering")
_ID, _SOURCE = "matchlake_record_id", "matchlake_source"


def learn_again(tables: DeltaTables) -> Policy:
    """How records are matched is learned. How they are read and made golden stays as it is."""
    snapshot = snapshot_of(tables, find_run(tables))
    naming = [id_of().alias(_ID), source_of().alias(_SOURCE)]
    records = snapshot.records.select(*naming, *map(column, shown_columns(snapshot)))
    options = LearningOptions(_ID, _SOURCE, decided=verdicts(known_labels(tables)))
    with Scratch(tables.spark, tables) as space:
        learned = learn_policy([Input(records, "The store")], options, space.hold)
    try:
        return _joined(snapshot.policy, learned, carried=())
    except PolicyError:  # The golden or final section needs fields or rules of the old policy.
        return _joined(snapshot.policy, learned, carried=("fields", "rules"))


def _joined(old: Policy, learned: Policy, carried: tuple[str, ...]) -> Policy:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    before, after = yaml.load(old.text), yaml.load(learned.text)
    for name in ("record", "golden"):
        if name not in before:
            after.pop(name, None)
    for name in before:
        if name == "sources":
            after.insert(list(after).index("fields"), name, before[name])
        elif name not in _LEARNED:
            after[name] = before[name]
    final_rules = old.settings.final.rules if old.settings.final else ()
    if final_rules:
        for one in after["passes"].values():
            one.setdefault("rules", list(after["rules"]))
    for section in carried:
        for name, value in before[section].items():
            if section == "fields" or name in final_rules:
                after[section].setdefault(name, value)
    text = io.StringIO()
    yaml.dump(after, text)
    overrides = [one for one in old.overrides if not one.startswith(_LEARNED)]
    resources = old.resources
    return parse_policy(
        text.getvalue(), old.document.name, resources.folder, overrides, resources.files
    )
