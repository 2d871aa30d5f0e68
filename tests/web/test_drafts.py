import pytest

from matching.errors import MatchlakeError, PolicyError
from matching.policy.document import read_document
from matching.policy.loading import load_policy
from matching.web.workbench.draft import Draft
from matching.web.workbench.editing import edit_text

POLICY = """\
# Who is the same customer.
version: 1
record: {id: id}
fields:
    name:   {type: text, ignore: [007, "n/a"]}   # odd spacing stays
    city: text
rules:
    near:
        compare:
        # The name says most.
        - field: name
          using: levenshtein
          weight: 60   # since March
        - {field: city, weight: 40}

        # Agreed with sales.
        thresholds: [{at: 85, action: merge}]
    same:
        compare: [{field: name, weight: 100}]
        thresholds: [{at: 100, action: merge}]
passes:
    city: {window: [city]}  # the end"""
NEAR = ("rules", "near")
AT = (*NEAR, "thresholds", 0, "at")


def paths(data, path=()):
    steps = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for step in steps:
        yield (*path, step)
        yield from paths(data[step], (*path, step))


def value_at(text, path):
    data = read_document(text, "policy").data
    for step in path:
        data = data[step]
    return data


@pytest.fixture
def draft(tmp_path):
    file = tmp_path / "policy.yaml"
    file.write_text(POLICY)
    return Draft(load_policy(file), file)


@pytest.mark.parametrize(
    ("path", "value", "old", "new"),
    [
        ((*NEAR, "compare", 0, "weight"), "55", "60   # since", "55   # since"),
        ((*NEAR, "compare", 0, "floor"), "0.7", "March\n", "March\n          floor: 0.7\n"),
        ((*NEAR, "compare", 1, "floor"), "0.7", "weight: 40}", "weight: 40, floor: 0.7}"),
        ((*NEAR, "compare", 2), {"field": "city"}, "40}\n", "40}\n        - {field: city}\n"),
        ((*NEAR, "compare", 1), None, "        - {field: city, weight: 40}\n", ""),
        ((*NEAR, "compare", 0, "using"), None, "          using: levenshtein\n", ""),
        (AT, "a: b, #c", "at: 85", 'at: "a: b, #c"'),
    ],
)
def test_an_edit_changes_nothing_else(path, value, old, new):
    assert edit_text(POLICY, path, value) == POLICY.replace(old, new)


def test_every_key_can_be_set_and_removed():
    for path in paths(read_document(POLICY, "policy").data):
        assert value_at(edit_text(POLICY, path, "null"), path) == "null"
        remaining = value_at(edit_text(POLICY, path, None), path[:-1])
        assert len(remaining) == len(value_at(POLICY, path[:-1])) - 1


def test_an_edit_that_would_reach_another_rule_through_an_alias_is_refused():
    aliased = POLICY.replace("[{at: 85", "&shared [{at: 85").replace(
        "[{at: 100, action: merge}]", "*shared"
    )
    with pytest.raises(PolicyError, match="alias"):
        edit_text(aliased, AT, "90")


def test_an_invalid_edit_is_kept_beside_the_last_valid_policy(draft):
    draft.edit([((*NEAR, "compare", 0, "weight"), "50")])
    assert "weights total 90" in draft.problems[0]
    assert "weight: 50" in draft.text
    assert draft.policy.text == POLICY
    with pytest.raises(PolicyError, match="mistakes"):
        draft.save()
    draft.edit([((*NEAR, "compare", 1, "weight"), "50")])
    assert not draft.problems
    assert draft.policy.settings.rules["near"].compare[1].weight == 50


def test_reverting_a_rule_leaves_the_edits_of_other_rules(draft):
    draft.edit([(AT, "90")])
    draft.edit([(("rules", "same", "thresholds", 0, "at"), "99")])
    draft.revert_rule("near")
    assert draft.text == POLICY.replace("at: 100", "at: 99")
    with pytest.raises(MatchlakeError, match='no rule "new"'):
        draft.revert_rule("new")


def test_undo_and_redo_walk_every_step_valid_or_not(draft):
    texts = [draft.text]
    for change in [(AT, "90"), (AT, "many"), (("rules", "same"), None), (AT, "95")]:
        draft.edit([change])
        texts.append(draft.text)
    for text in reversed(texts[:-1]):
        draft.undo()
        assert (draft.text, bool(draft.problems)) == (text, "many" in text)
    assert not draft.can_undo
    for text in texts[1:]:
        draft.redo()
        assert draft.text == text
    draft.undo()
    draft.edit([(AT, "99")])
    assert not draft.can_redo


def test_the_previous_version_passes_over_comments_and_mistakes(draft):
    assert draft.previous is None
    draft.edit([(AT, "many")])
    draft.edit([(AT, "90")])
    draft.replace(f"{draft.text}\n# a note")
    assert draft.previous.text == POLICY


def test_merging_under_notify_gets_a_warning(draft):
    draft.edit([((*NEAR, "thresholds", 1), {"at": "90", "action": "notify"})])
    (warning,) = draft.policy.warnings
    assert 'rule "near": `merge` at 85 is under `notify` at 90' in warning


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_saving_keeps_comments_line_ends_and_a_byte_order_mark(tmp_path, encoding):
    file = tmp_path / "policy.yaml"
    file.write_bytes(POLICY.replace("\n", "\r\n").encode(encoding))
    draft = Draft(load_policy(file), file)
    draft.edit([(AT, "90")])
    draft.save()
    assert file.read_bytes() == POLICY.replace("85", "90").replace("\n", "\r\n").encode(encoding)


def test_a_file_changed_on_disk_is_not_overwritten_and_the_draft_survives_reading_it(draft):
    draft.edit([(AT, "90")])
    theirs = POLICY.replace("at: 100", "at: 95")
    draft.file.write_text(theirs)
    with pytest.raises(MatchlakeError, match="changed on disk"):
        draft.save()
    assert draft.file.read_text() == theirs
    draft.read_file()
    assert draft.text == theirs
    draft.undo()
    assert draft.text == POLICY.replace("at: 85", "at: 90")


def test_a_stored_policy_shows_its_overrides(draft):
    overridden = load_policy(draft.file, ["rules.near.thresholds.0.at=91", "max_window=99"])
    opened = Draft(overridden, None)
    assert opened.policy.settings == overridden.settings
    assert "at: 91" in opened.text
