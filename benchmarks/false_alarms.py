"""How often the checks stop an ordinary night."""

import tempfile
from collections.abc import Iterator

import numpy as np
import pandas as pd

import matching
from benchmarks.contenders import POLICY
from benchmarks.data import TRUTH
from matching.demo.customers import generate_customers

CAMPAIGN, CLEAN_UP = range(60, 65), 130
EDITS = [["street", "city", "zip"], ["phone"], ["email"], ["last_name"], ["first_name"], ["dob"]]
_OVERRIDES = [
    "fields.city=text",
    "record.deleted=gone",
    "passes={email: {window: [email]}, surname_birthday: {window: [last_name, dob]}}",
]


def false_alarms(nights: int = 200, seed: int = 1) -> None:
    """A large source and a small one, with weekends, a campaign and a clean-up of 5%.

    Every third night brings only their changes.
    """
    policy, spark = matching.load_policy(POLICY, _OVERRIDES), matching.embedded_session()
    sources = _ordinary_nights(3000, seed, nights), _ordinary_nights(300, seed + 1, nights)
    stopped = 0
    with tempfile.TemporaryDirectory() as store:
        for day, (crm, shop) in enumerate(zip(*sources, strict=True)):
            changes = day % 3 == 1
            inputs = {"crm": crm[changes], "shop": shop[changes]}
            done = matching.run(policy, inputs, store, spark=spark, changes=changes, accept=True)
            if done.sources != {"crm": len(crm[0]), "shop": len(shop[0])}:
                raise SystemExit(f"After night {day} the store does not hold its sources' records.")
            if done.accepted:
                stopped += 1
                print(f"night {day}:", *done.alarms)
    print(f"{stopped} of {nights} nights had a false alarm.")


def _customers(count: int, seed: int, start: int = 0) -> pd.DataFrame:
    table = generate_customers(count, seed, start=start, population=5000)
    return table.drop(columns=TRUTH).assign(gone="no")


def _ordinary_nights(
    size: int, seed: int, nights: int
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each night's whole table, and its changes. A campaign's records are thin, and of one town."""
    rng, table, start = np.random.default_rng(seed), _customers(size, seed), size
    yield table, table
    for day in range(nights):
        pace = rng.lognormal(0, 0.4) * (0.1 if day % 7 > 4 else 1) * (10 if day in CAMPAIGN else 1)
        rates = (0.003 * pace, 0.001 * pace, 0.008 * pace, 0.001 * min(pace, 1))
        new, again, edited, gone = (rng.poisson(rate * len(table)) for rate in rates)
        gone = len(table) // 20 if day == CLEAN_UP else gone
        count = new + again + edited + 1
        others, start = _customers(count, seed, start), start + count
        table = table.sample(frac=1, random_state=rng).reset_index(drop=True)
        deleted, table = table[:gone], table[gone:].reset_index(drop=True)
        for row, kind in enumerate(rng.choice(6, edited, p=[0.4, 0.25, 0.2, 0.07, 0.05, 0.03])):
            table.loc[row, EDITS[kind]] = others.loc[row, EDITS[kind]]
        added = others[edited : edited + new].copy()
        if day in CAMPAIGN:
            added = added.assign(dob=None, ssn=None, city="Springfield", zip="01103")
        returned = table[edited : edited + again].assign(
            record_id=others.record_id.values[count - again :]
        )
        arrived = pd.concat([table[:edited], added, returned])
        arrived["updated_at"] = str(pd.Timestamp("2026-01-01") + pd.Timedelta(days=day))
        table = pd.concat([table[edited:], arrived])
        yield table, pd.concat([arrived, deleted.assign(gone="yes")])
