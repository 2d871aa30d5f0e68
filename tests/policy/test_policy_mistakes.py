import json
import re
import subprocess
import sys
from contextlib import suppress
from copy import deepcopy

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.errors import MatchlakeError, PolicyError
from matching.pipeline.in_memory import try_policy
from matching.policy.document import MAX_POLICY_SIZE, read_document
from matching.policy.loading import load_policy, parse_policy, policy_from_json
from matching.policy.structure import json_schema

POLICY = """\
version: 1
record: {id: id, updated_at: seen}
fields:
  name: {type: full_name}
  zip: {type: postal_code, ignore: [007]}
  born: {type: date, valid: {min: 1900-01-01}}
  both: {of: [name, zip]}
rules:
  household:
    compare:
      - {field: zip, using: exact, required: true}
      - {field: name, part: family, using: jaro_winkler, weight: 40}
      - {field: both, using: levenshtein, weight: 60}
    thresholds:
      - {at: 85, action: merge}
  person:
    scoring: points
    compare:
      - {field: born, using: date, tolerance: 1, weight: 20}
      - {field: name, using: jaro_winkler, levels: {1.0: 10, 0.9: 6, else: -4}}
    reduce:
      - {fields: [name, zip], weight: 5}
    thresholds:
      - {at: 19, action: merge}
passes:
  near:
    window: [{field: zip, take: 3}]
    rules: [household, person]
guards: {no_conflict: [born]}
golden:
  pick: [latest]
  columns:
    amount: {method: add}
"""


def edited(*changes):
    text = POLICY
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def mistakes(text, overrides=()):
    with pytest.raises(PolicyError) as failure:
        parse_policy(text, "p.yaml", overrides=overrides)
    return str(failure.value).splitlines()


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("weight: 60", "weight: 50", 9, 'rule "household": weights total 90, not 100. Raise one'),
        ("at: 19", "at: 31", 24, "no pair can reach 31: the most is 30"),
        ("at: 85", "at: 101", 15, "no pair can reach 101"),
        ("amount: {", "name: {", 33, "`add` needs numbers"),
        ("using: levenshtein", "using: nowhere:like", 13, '"nowhere:like" cannot be imported'),
        ("using: levenshtein", "using: math:pi", 13, "is not a function"),
        ("action: merge", "action: json:nothing", 15, "cannot be imported"),
        ("method: add", "method: nowhere:pick", 33, "cannot be imported"),
        ("using: levenshtein", "using: levenstein", 13, 'Did you mean "levenshtein"?'),
        ("field: born", "field: bron", 19, 'Did you mean "born"?'),
        ("part: family", "part: famly", 12, 'Did you mean "family"?'),
        ("type: full_name", "type: fullname", 4, 'Did you mean "full_name"?'),
        ("thresholds:", "treshold:", 14, 'Did you mean "thresholds"?'),
        ("household, person]", "household, persons]", 28, 'Did you mean "person"?'),
        ("[latest]", "[lates]", 31, 'Did you mean "latest"?'),
        ("no_conflict: [born]", "no_conflict: [ssn]", 29, 'unknown field "ssn"'),
        (", updated_at: seen", "", 31, "needs `updated_at`"),
        ("weight: 40", "weight: heavy", 12, '`weight` must be a number, not "heavy"'),
        ("weight: 20", "weight: .inf", 19, "must be a number"),
        ("weight: 40", "weight: 40, one_blank: 2", 12, 'from 0 to 1, or "skip"'),
        ("weight: 40", "weight: 40, tolerance: 2", 12, "does not apply to jaro_winkler"),
        ("weight: 40", "weight: 40, swap: name", 12, "names the other field"),
        ("required: true", "required: true, weight: 0", 11, "exactly one of"),
        ("using: levenshtein", "using: number", 13, "integer or decimal"),
        ("using: levenshtein", "using: synonym, thesaurus: no.csv", 13, "cannot be read"),
        ("tolerance: 1", "tolerance: 1.5", 19, "whole number"),
        ("tolerance: 1", "unit: percent", 19, "unit of date"),
        ("0.9: 6", "90: 6", 20, 'the level "90"'),
        ("0.9: 6", "edits 1.5: 6", 20, 'the level "edits 1.5"'),
        ("0.9: 6", "1.0: 6", 20, "given twice"),
        ("take: 3", "take: 0", 27, "`take`"),
        ("take: 3", "grams: 2}" + ", {field: name, grams: 2}" * 3 + ", {field: zip", 27, "32,768"),
        ("field: zip, take", "from: '', take", 27, "`from` is empty"),
        ("min: 1900-01-01", "min: long ago", 6, "no value of type date"),
        ("min: 1900-01-01", "min: 1900-01-01, max: 1800-01-01", 6, "no value is valid"),
        (
            "date, valid: {min: 1900-01-01",
            "date, order: mdy, valid: {min: 13/1/1900",
            6,
            "no value",
        ),
        ("min: 1900-01-01", "pattern: '('", 6, "no regular expression"),
        ("ignore: [007]", "ignore: 007", 5, "must be a list"),
        ("{type: date, ", "{type: date, split: ';', ", 29, "holds several values"),
        ("ignore: [007]", "order: dmy", 5, "is for date fields"),
        ("of: [name, zip]", "of: [name]", 7, "two or more"),
        ("method: add", "method: stack", 33, "needs `into`"),
        ("method: add", "method: first, separator: x", 33, "does not apply"),
        ("  near:", "  final:", 26, "Rename the pass"),
        ("version: 1", "version: 2", 1, "reads version 1"),
        ("version: 1\n", "", 1, "`version` is missing"),
        ("  zip: {", "\tzip: {", 5, "not valid YAML"),
    ],
)
def test_one_mistake_gets_one_message_with_its_line(old, new, line, words):
    (message,) = mistakes(edited((old, new)))
    assert message.startswith(f"p.yaml:{line}: ") and words in message


def test_every_mistake_comes_at_once_in_the_order_of_lines():
    text = edited(
        ("ignore", "ignor"),
        ("weight: 60", "weight: 50"),
        ("weight: 20", "weight: lots"),
        ("name, using: jaro_winkler, levels", "nam, using: jaro_winkler, levels"),
        ("take: 3", "take: three"),
        ("household, person]", "household, people]"),
        ("[latest]", "[newest]"),
        ("method: add", "distinct: maybe"),
    )
    lines = [int(message.split(":")[1]) for message in mistakes(text)]
    assert lines == [5, 9, 19, 20, 27, 28, 31, 33]


def test_warnings():
    assert parse_policy(POLICY).warnings == []
    text = edited(("weight: 40", "weight: 9"), ("weight: 60", "weight: 91"), ("at: 85", "at: 79"))
    light, low = parse_policy(text, "p.yaml").warnings
    assert re.match("p.yaml:12: .*under 10", light) and re.match("p.yaml:15: .*under 80", low)
    (unused,) = parse_policy(edited(("household, person]", "household]"))).warnings
    assert "no pass runs it" in unused
    (no_edits,) = parse_policy(edited(("levenshtein", "edits"))).warnings
    assert "without a `distance`" in no_edits


def test_a_pass_that_names_no_rules_leaves_out_those_of_the_final_pass():
    policy = parse_policy(edited(("rules: [household, person]", "\nfinal: {rules: [person]}")))
    assert policy.plan().main.linking.passes == ((list(policy.settings.rules).index("household"),),)


def test_a_word_list_without_words_is_refused(tmp_path):
    (tmp_path / "single.csv").write_text("Bob\nRobert\n")
    (tmp_path / "empty.csv").write_text("\n")
    for using, words in (
        ("synonym, thesaurus: single.csv", "has no synonyms"),
        ("double_metaphone, dictionary: empty.csv", "has no words"),
    ):
        with pytest.raises(PolicyError, match=f"policy:13: .*{words}"):
            parse_policy(edited(("levenshtein", using)), folder=str(tmp_path))


def test_scalars_stay_as_written():
    policy = parse_policy(edited(("[007]", "[007, no, 1.10, null, 1e3, '']")))
    assert policy.settings.fields["zip"].ignore == ("007", "no", "1.10", "null", "1e3", "")


def test_set_overrides_any_value():
    overrides = [
        "rules.household.thresholds.0.at=90",
        "rules.person.compare[1].levels.0.9=7",
        "rules.person.compare.1.levels.0.85=2",
        "final.rules=[person]",
        "max_window=20",
    ]
    found = parse_policy(POLICY, overrides=overrides).settings
    assert found.rules["household"].thresholds[0].at == 90
    assert found.rules["person"].compare[1].levels == {"1.0": 10, "0.9": 7, "0.85": 2, "else": -4}
    assert (found.final.rules, found.max_window) == (("person",), 20)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("max_window", "path=value"),
        ("max_windw=3", 'Did you mean "max_window"?'),
        ("max_window=many", "whole number"),
        ("rules.household.thresholds.3.at=1", "Lists count from 0"),
        ("rules.household.thresholds.0.at=[", "not valid YAML"),
    ],
)
def test_a_mistake_in_set_is_blamed_on_it(override, words):
    (message,) = mistakes(POLICY, [override])
    assert message.startswith("--set ") and words in message


def test_the_fingerprint_follows_meaning_not_layout():
    fingerprints = parse_policy(POLICY).stage_fingerprints()
    assert parse_policy(f"# note\n{POLICY}\nmax_window: 5000").stage_fingerprints() == fingerprints
    changed = parse_policy(POLICY, overrides=["golden.pick=[earliest]"]).stage_fingerprints()
    assert [stage for stage in changed if changed[stage] != fingerprints[stage]] == ["survive"]


def test_a_default_value_that_overrides_a_strategy_changes_the_fingerprint():
    joined = [
        "golden.strategies.s={method: join, distinct: true}",
        "golden.columns.a={strategy: s}",
    ]
    repeated = [*joined, "golden.columns.a.distinct=false"]
    assert len({parse_policy(POLICY, overrides=own).fingerprint for own in (joined, repeated)}) == 2


def test_a_stored_policy_carries_its_word_lists(tmp_path):
    (tmp_path / "p.yaml").write_text(edited(("levenshtein", "synonym, thesaurus: words.csv")))
    (tmp_path / "words.csv").write_text("a,b\n")
    policy = load_policy(tmp_path / "p.yaml", ["max_window=9"])
    (tmp_path / "words.csv").write_text("a,c\n")
    assert policy_from_json(policy.to_json()).fingerprint == policy.fingerprint
    assert load_policy(tmp_path / "p.yaml", ["max_window=9"]).fingerprint != policy.fingerprint


def test_a_file_that_is_missing_or_not_text(tmp_path):
    (tmp_path / "people.yaml").write_bytes(b"\xff\xfe")
    with pytest.raises(PolicyError, match=r"Did you mean .*people\.yaml"):
        load_policy(tmp_path / "peple.yaml")
    with pytest.raises(PolicyError, match="not UTF-8"):
        load_policy(tmp_path / "people.yaml")


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(18))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#" * (MAX_POLICY_SIZE + 1), "characters at most"),
        ("[" * 100 + "]" * 100, "20 deep"),
        ("a: &a [*a]", "20 deep"),
        (ALIASES, "100,000 values"),
        ("", "`record` is missing"),
        ("a sentence", "must be a mapping"),
        ("a: 1\n---\nb: 2", "not valid YAML"),
        ("a: \x00", "control characters"),
        ('a: "\\UFFFFFFFF"', "not valid YAML"),
    ],
    ids=lambda text: text[:12],
)
def test_what_is_no_policy(text, words):
    assert any(words in message for message in mistakes(text))


def test_checking_a_policy_loads_no_spark():
    code = "import sys, matching.policy.loading; sys.exit('pyspark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def holders(node):
    if isinstance(node, dict | list):
        yield node
        for child in node.values() if isinstance(node, dict) else node:
            yield from holders(child)


DATA = read_document(POLICY, "p.yaml").data
SECTIONS = [json_schema(), *json_schema()["$defs"].values()]
KEYS = sorted({key for section in SECTIONS for key in section["properties"]} | {"", "else", "<<"})
WORDS = ["", "0", "-1", "0.5", "2", "1e30", "9" * 30, "true", "skip", "name", "both", "born", "?"]
WORDS += [
    "tfidf",
    "zip",
    "date",
    "token",
    "profile",
    "a:b",
    "edits 1e9",
    "\ud800",
    "\x00",
    "person",
]
ODD = st.recursive(
    st.none() | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS + WORDS), inner, max_size=2)
    ),
    max_leaves=3,
)
RECORDS = pa.table(
    {"id": ["1", "2"], "name": ["A Lee", "B Lee"], "zip": ["12345"] * 2}
    | dict.fromkeys(["born", "seen"], pa.array(["2001-02-03"] * 2))
    | {"amount": ["1", "2"]}
)


@settings(max_examples=250)
@given(st.randoms(use_true_random=True), st.lists(ODD, min_size=1, max_size=3))
def test_a_damaged_policy_is_refused_plainly_or_runs(random, values):
    data = deepcopy(DATA)
    for value in values:
        holder = random.choice(list(holders(data)))
        if isinstance(holder, list):
            holder[random.randrange(len(holder) + 1) :] = [value]
        elif holder and random.random() < 0.2:
            del holder[random.choice(list(holder))]
        else:
            known = [
                list(own["properties"])
                for own in SECTIONS
                if holder.keys() <= own["properties"].keys()
            ]
            holder[random.choice(random.choice([*known, [*holder, ""], KEYS]))] = value
    try:
        policy = parse_policy(json.dumps(data), "p.yaml")
    except PolicyError as error:
        assert re.match(r"p\.yaml:1: \S", str(error).encode().decode())
    else:
        with suppress(MatchlakeError):
            try_policy(policy, RECORDS)
