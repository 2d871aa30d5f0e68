"""What stalls a matcher, at a small size. The benchmarks have the same cases at a large one."""

import random
import string

import pyarrow as pa
import pytest

import matching
from matching.pipeline.in_memory import try_policy
from matching.pipeline.pairs import layout
from tests.stores import COLUMNS, contacts, frame_of, keys_in, read
from tests.trials import links_of

FUZZY_NAMES = "rules.contact.compare.0={field: name, using: levenshtein, levels: {0.9: 1}}"


@pytest.fixture(scope="module")
def skewed(spark):
    chance = random.Random(0)
    megabytes = ["".join(chance.choices(string.ascii_lowercase, k=2**20)) for _ in range(2)]
    rows = [(f"same{n}", "ann", "same", "same") for n in range(3000)]
    rows += [(f"wide{n}", "bob", f"p{n}", f"e{n}") for n in range(600)]
    rows += [(f"split{n}", "cat", f"q{n}", f"f{n}") for n in range(300)]
    rows += [(f"chain{n}", None, f"c{n // 2}", f"c{(n + 1) // 2}") for n in range(2000)]
    rows += [(f"huge{n}", name, "huge", None) for n, name in enumerate(megabytes)]
    return frame_of(spark, rows, COLUMNS)


def test_skew_costs_what_check_predicts_and_loses_nothing(skewed, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "_PAIRS_OF_A_STRIP", 10_000)
    monkeypatch.setattr(layout, "_RECORDS_OF_A_STRETCH", 100)
    monkeypatch.setattr(layout, "MAX_BROADCAST_ROWS", 100)
    policy = contacts(FUZZY_NAMES, "max_window=500", "neighbours=5")
    summary = matching.run(policy, skewed, tmp_path / "store")

    neighbourhood, split = 5 * 600 - 15, 300 * 299 // 2
    assert summary.pairs_scored == neighbourhood + split + 1999 + 1
    assert matching.check(policy, skewed).pairs == summary.pairs_scored
    assert summary.links == {"merge": 2999 + 1999 + 1, "notify": neighbourhood + split}
    assert summary.passes["name"]["uncompared"] == 600 * 599 // 2 - neighbourhood
    assert [(name, records) for name, _, records in summary.oversized_windows] == [("name", 600)]
    assert "sorted neighbourhoods" in summary.warnings[0]

    keys = keys_in(tmp_path / "store")
    for kind, count in (("same", 1), ("chain", 1), ("huge", 1), ("wide", 600)):
        assert len({key for record, key in keys.items() if record.startswith(kind)}) == count
    golden = read(tmp_path / "store", "golden_records")
    assert len(golden) == 903
    assert max(len(row["name"] or "") for row in golden) == 2**20


def test_a_run_over_its_budget_is_refused_before_scoring(skewed, tmp_path):
    with pytest.raises(
        matching.LimitError, match=r'(?i)"name" has 224,550; .* bob \(600 records\)'
    ):
        matching.run(contacts("max_pairs=100000"), skewed, tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_a_trial_in_memory_gives_the_links_of_a_run(spark, tmp_path):
    """The crowd takes its window back under the limit, so all the others there still meet."""
    rows = [(f"same{n}", "ann", "1", "a") for n in range(150)]
    rows += [(f"near{n}", "ann", f"p{n % 20}", None) for n in range(40)]
    rows += [(f"wide{n}", "bob", f"q{n % 70}", None) for n in range(130)]
    rows += [(f"vague{n}", "cat", None, None) for n in range(110)]
    policy = contacts("max_window=120", "neighbours=3")
    matching.run(policy, frame_of(spark, rows, COLUMNS), tmp_path)
    trial = try_policy(policy, pa.table(list(zip(*rows, strict=True)), COLUMNS))

    told = ("pass", "rule", "score", "action")
    of_the_run = {
        (link["left_id"], link["right_id"]): [link[name] for name in told]
        for link in read(tmp_path, "links")
    }
    assert {
        pair: [link[name] for name in told] for pair, link in links_of(trial).items()
    } == of_the_run
    assert (
        sum(right.startswith("same") and left.startswith("same") for left, right in of_the_run)
        == 149
    )
