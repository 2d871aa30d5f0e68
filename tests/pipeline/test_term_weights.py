"""A night counts terms from the weights that are stored, and must arrive at those of the whole."""

import random

import pyarrow as pa

import matching
from matching.columns import RECORD
from matching.fields.frequencies import count_frequency
from tests.stores import frame_of, snapshot_in

POLICY = """\
version: 1
record: {id: id}
checks: off
fields: {title: text, maker: text, code: text}
rules:
  product:
    scoring: points
    compare:
      - {field: title, using: tfidf, levels: {0.8: 5, else: 0}}
      - {field: maker, using: tfidf, grams: 3, levels: {0.8: 3, else: 0}}
      - {field: code, weight: 2, term_frequency: 1}
    thresholds: [{at: 8, action: merge}]
passes: {code: {window: [code]}}
"""
WORDS = ["acme"] * 5 + ["oil", "oil", "tools", "12", "007", "東京", "𠮷野家", "a\x1eb", "crème"]
# The weights count from the logarithm of the size, which steps at 23 and at 46.
SIZES = [20, 21, 21, 50, 30]


def test_each_nights_weights_equal_those_of_the_whole(engine, tmp_path):
    chance, rows, before, reweighed = random.Random(1), {}, {}, 0

    def text():
        return " ".join(chance.choices(WORDS, k=chance.randrange(4))) or None

    for size in SIZES:
        changed = {*chance.sample(range(size), 3), *range(len(rows), size)}
        rows = {
            n: [str(n), text(), text(), chance.choice("xxxyz")] if n in changed else rows[n]
            for n in range(size)
        }
        frame = frame_of(engine, list(rows.values()), ["id", "title", "maker", "code"])
        matching.run(matching.parse_policy(POLICY), frame, tmp_path)
        snapshot = snapshot_in(matching.open_store(tmp_path, engine))
        records, frequencies = (
            snapshot.records.orderBy(RECORD).toPandas(),
            snapshot.plan.frequencies,
        )
        table = pa.Table.from_pandas(records)
        assert len(frequencies) == 3
        for one in frequencies:
            assert table[one.column].to_pylist() == count_frequency(one, table).to_pylist()
        now = dict(zip(records["id"], records[frequencies[0].column].fillna(""), strict=True))
        reweighed += sum(now[str(n)] != before[str(n)] for n in rows if n not in changed)
        before = now
    assert reweighed
