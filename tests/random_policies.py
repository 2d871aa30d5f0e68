"""Random policies over every rule feature, and records that are often nearly alike."""

import pyarrow as pa
from hypothesis import strategies as st

from matching.errors import PolicyError
from matching.fields.phonetics import CODES
from matching.fields.window_keys import CHARACTERS
from matching.golden.methods import METHODS
from matching.policy.comparisons import most_points
from matching.policy.golden import DEFAULT_TAGS, NUMERIC_METHODS
from matching.policy.golden_model import CRITERIA
from matching.policy.model import Compare
from matching.scoring.comparators import COMPARATORS
from tests.trials import policy_of

# Those with a naive twin in reference_similarities.py. Cases of their own test the others.
MEASURES = [
    *("exact", "edits", "levenshtein", "damerau", "jaro_winkler", "token_sort", "token_set"),
    *("ngram", "tfidf", "containment", "codes", "soundex", "metaphone", "nysiis"),
    *("double_metaphone", "synonym", "initial", "zip", "number", "date"),
]
FIELDS = {
    "first": "given_name",
    "last": "surname",
    "street": "street",
    "zip": "postal_code",
    "born": {"type": "date", "order": "mdy"},
    "amount": "decimal",
    "labels": {"type": "text", "split": ";"},
    "name": {"of": ["first", "last"]},
    "everyone": "text",
}
RECORD = {"id": "id", "source": "source", "updated_at": "seen", "order": "mdy"}
NAMES = ["Smith", "Smyth", "Schmidt", "Robert", "Bob", "R", "Mary Ann", "Ann", "Иван", "山田"]
VALUES = {
    "first": NAMES,
    "last": NAMES,
    "street": ["5 Main St", "5 Main Street Apt 2", "15 Maine Rd", "7 Elm Rd", "Elm"],
    "zip": ["01876", "01876-1111", "01876-2222", "01754", "00000"],
    "born": ["1980-03-04", "1980-04-03", "3/5/1980", "1981-03-04", "1980-01-31", "1980-02-30"],
    "amount": ["0", "0.3", "0.4", "90", "100", "-100"],
    "labels": ["red fox", "red fox;blue", "blue;green", "fox", "reed box;fox"],
    "seen": ["2020-01-05", "1/5/2020", "12/1/2019", "2020-01-05T08:00:00+09:00", "Feb 3, 2021"],
    "note": ["b", "B", "Ärger", "two words", " ", "three little words", "山田"],
    "spent": ["0.1", "0.2", "9", "10", "-3.50", "1,200.25"],
}
SINGLE = [{"field": name} for name in ("first", "last", "street", "zip", "name")]
SINGLE += [{"field": "street", "part": "name"}, {"field": "born", "part": "year"}]
TEXTUAL = [*SINGLE, {"field": "labels"}]
TEXT_COLUMNS = ["first", "zip", "born", "note", "upper(street)"]
LADDERS = [
    ["1.0", "0.9", "0.6"],
    ["exact", "synonym", "edits 1", "edits 2", "jaro_winkler 0.8", "initial"],
    ["exact", "double_metaphone 1", "tfidf 0.4", "token_set 0.7"],
    ["exact"],
]


def sometimes(random, share, **choices):
    """Each key with the given chance, set to one of its choices."""
    return {key: random.choice(own) for key, own in choices.items() if random.random() < share}


def some_of(random, items, most):
    return random.sample(list(items), random.randint(1, min(most, len(items))))


def random_records(random, count):
    def value(name):
        text = random.choice(VALUES[name])
        if name in ("first", "last") and random.random() < 0.3:
            place = random.randrange(len(text))
            text = text[:place] + random.choice(["", "e", "tt"]) + text[place + 1 :]
        return random.choice([None, "", "n/a"]) if random.random() < 0.15 else text

    rows = []
    for number in random.sample(range(count * 2), count):
        model = random.choice(rows) if rows and random.random() < 0.6 else {}
        row = {n: model[n] if model and random.random() < 0.8 else value(n) for n in VALUES}
        rows.append(row | {"id": str(number), "source": random.choice("aabbc"), "everyone": "x"})
    return pa.Table.from_pylist(rows, pa.schema([(name, pa.string()) for name in rows[0]]))


def random_measure(random):
    using = random.choice([*MEASURES, "exact", "exact", "jaro_winkler"])
    choices = {"distance": [1, 2], "grams": [2, 3], "swap_day_month": [True], "tolerance": [1, 10]}
    choices["unit"] = ["percent"] if using == "number" else ["months", "years"]
    allowed = {key: choices[key] for key in COMPARATORS[using].options if key in choices}
    field = {"number": "amount", "date": "born", "zip": "zip"}.get(using)
    compare = ({"field": field} if field else random.choice(TEXTUAL)) | {"using": using}
    if other := {"first": "last", "last": "first"}.get(compare["field"]):
        compare |= sometimes(random, 0.5, swap=[other])
    return compare | sometimes(random, 0.6, **allowed)


def random_comparison(random, weight, by_points, skips):
    compare = random_measure(random)
    blanks = [0.5, 1, "skip", "skip"] if skips else [0, 0.5, 1]
    compare |= sometimes(random, 0.3, one_blank=blanks, both_blank=blanks)
    if by_points and not skips and compare["field"] != "labels":
        compare |= sometimes(random, 0.3, term_frequency=[1, 2.5])
    if compare["using"] in ("exact", "levenshtein", "jaro_winkler") and random.random() < 0.7:
        ladder = random.choice(LADDERS)
        levels = {key: weight / (1 + place) for place, key in enumerate(ladder)}
        return compare | {"levels": levels | ({"else": -weight / 2} if by_points else {})}
    if compare["using"] == "zip" and weight > 0:
        compare |= sometimes(random, 0.5, five_nine=[weight / 2], nine_nine=[0, weight / 4])
    if compare["field"] == "name" and random.random() < 0.5:
        return compare | {"weights": {"first": weight / 4, "last": weight * 3 / 4}}
    return compare | {"weight": weight} | sometimes(random, 0.2, floor=[0, 0.8])


def random_rule(random):
    by_points, skips = random.random() < 0.5, random.random() < 0.4
    weights = random.choice([[100], [60, 40], [30, 30, 40], [12.5, 27.5, 35, 25]])
    if by_points:
        weights = [10, *random.choices([-6, 0.7, 4, 20], k=random.randint(0, 3))]
    compare = [random_comparison(random, weight, by_points, skips) for weight in weights]
    most = sum(most_points(Compare(**one)) for one in compare)
    if random.random() < 0.25:
        compare.append(random_measure(random) | {"required": True})
    shares = some_of(random, [0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1], 3)
    actions = ["merge", "merge", "merge", "notify", "builtins:id"]
    reductions = [[{"fields": some_of(random, TEXTUAL, 2), "weight": most / 5}]]
    fields = [{"field": one["field"]} for one in compare]
    limits = [
        {"fields": fields[:2], "at_most": most / 2, "at_least": -2},
        {"fields": fields[-2:], "at_most": most / 3, "alone": True},
    ]
    return {
        "scoring": "points" if by_points else "percent",
        "compare": compare,
        "limits": limits * (by_points and not skips and len(compare) > 2),
        "thresholds": [
            {"at": round(most * share, 3), "action": random.choice(actions)} for share in shares
        ],
    } | sometimes(random, 0.3, floor=[0, 0.75], reduce=reductions)


def random_pass(random, rules, wide):
    def part():
        shape = sometimes(random, 0.25, chars=list(CHARACTERS), code=list(CODES), repeats=[False])
        shape |= sometimes(random, 0.4, take=[1, 1, 2, -1], each=["token"])
        shape |= sometimes(random, 0.15, grams=[2, 3])
        return random.choice(TEXTUAL) | shape

    window = ["everyone"] if wide else [part() for _ in range(random.choice([1, 1, 2]))]
    rare = {"oversized": "skip", "max_window": 5} if not wide and random.random() < 0.2 else {}
    return {"window": window} | rare | sometimes(random, 0.5, rules=[some_of(random, rules, 2)])


def random_guards(random):
    conflicts = [some_of(random, SINGLE, 2)]
    return sometimes(random, 0.25, no_conflict=conflicts, duplicate_free=[["a"]], max_size=[2, 5])


def random_order(random):
    expression = random.choice(["amount", "born", "seen", "note", "spent", "length(first)"])
    return {random.choice(["highest", "lowest"]): expression}


def random_column_rule(random, method):
    options = {
        "join": {"separator": [", ", "|"], "distinct": [True]},
        "join_with_spaces": {"distinct": [True]},
        "stack": {"distinct": [True]},
        "ranked": {
            "max_values": [1, 2],
            "max_sources": [1, 2],
            "source_weights": [{"a": 4, "b": 3}, {"b": 0.1, "c": 0.3}, {"a": -1}],
            "length_weight": [0.2, 5],
        },
    }
    rule = {"method": method} | sometimes(random, 0.5, **options.get(method, {}))
    return rule | (random_order(random) if random.random() < 0.5 else {})


def random_golden(random):
    """Every method makes a column of its own; `last` and the default replace the user's."""
    columns = {"last": {"strategy": "own"} | sometimes(random, 0.5, lowest=["born"])}
    for number, method in enumerate([*METHODS, "ranked"]):
        readable = ["amount", "spent"] if method in NUMERIC_METHODS else TEXT_COLUMNS
        rule = random_column_rule(random, method) | {"from": random.choice(readable)}
        into = {"into": [f"stack_{n}" for n in range(3)]} if method == "stack" else {}
        columns[f"{method}_{number}"] = rule | into
    criteria = [*CRITERIA, {"source": ["c", "a"]}, {"longest": "note"}, random_order(random)]
    shared = ["first_non_empty", "most_frequent", "ranked", "join"]
    changes = [{"add": ["x"]}, {"replace": ["y", "z"], "remove": ["z"]}, {"replace": []}]
    return {
        "pick": random.sample(criteria, random.randint(0, 3)),
        "strategies": {
            name: random_column_rule(random, random.choice(shared)) for name in ("own", "all")
        },
        "columns": columns,
        "tags": sometimes(random, 0.5, **dict.fromkeys(DEFAULT_TAGS, changes)),
    } | sometimes(random, 0.3, default=["all"])


def random_policy(random, wide=False, limits_names=True, **sections):
    """With `wide`, one pass compares everyone."""
    rules = {f"rule{number}": random_rule(random) for number in range(random.randint(1, 3))}
    widths = [False] * random.randint(0 if wide else 1, 2) + [True] * wide
    random.shuffle(widths)
    passes = {f"pass{n}": random_pass(random, rules, width) for n, width in enumerate(widths)}
    usual = {
        "record": RECORD,
        "guards": random_guards(random),
        "final": {"rules": some_of(random, rules, 2), "guards": random_guards(random)},
        "clustering": sometimes(random, 0.5, lead=[1, 5]),
    }
    if not wide and random.random() < 0.3:
        usual |= {"max_window": random.choice([3, 6]), "neighbours": random.choice([1, 3])}
    fields = dict(FIELDS)
    for name, limit in sometimes(random, 0.3, zip=[1, 2, 3], labels=[2, 3, 5]).items():
        rule = fields[name] if isinstance(fields[name], dict) else {"type": fields[name]}
        fields[name] = rule | {"max_names": limit} if limits_names else rule
    try:
        return policy_of(fields, rules, passes, **(usual | sections))
    except PolicyError as refusal:
        if "this window can give one record" not in str(refusal):
            raise
        return random_policy(random, wide, limits_names, **sections)


def cases(count, wide=False):
    """A policy and its records."""
    return st.randoms(use_true_random=True).map(
        lambda random: (random_policy(random, wide), random_records(random, count))
    )
