"""The golden rules that a column's header and values call for: refusals, totals and dates."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.fields.dates_and_numbers import read_date, read_number
from matching.fields.headers import Header
from matching.golden.restrictions import Answer, answers, restriction_of
from matching.learning.column_values import have_one_order
from matching.policy.golden import quoted

Rule = dict[str, Any]

# Codes for the reason of a block are few. Notes that mention one are not statuses.
MAX_STATUSES = 20
# The rest may be typing errors. In a total they stop the run, which beats a sum that is too low.
MIN_READABLE = 0.9
MAX_VALUES_READ = 2_000


def propose_rules(table: pd.DataFrame, evidence: Collection[str]) -> dict[str, Rule]:
    """`table` holds text. `evidence` has the columns in which duplicates agree."""
    rules: dict[str, Rule] = {}
    for name in table:
        texts = _distinct(table[name])
        if rule := _restriction(name, texts) or _total(name, texts, evidence) or _date(name, texts):
            rules[name] = rule
    dates = [name for name, rule in rules.items() if rule.keys() & {"highest", "lowest"}]
    for date in dates:
        # The amount of the last order comes from the record that has its date.
        subject = {word for word in Header(date).words if not Header(word).has_only()}
        for name in table:
            if len(subject) > 1 and subject <= set(Header(name).words):
                rules.setdefault(name, rules[date])
    return rules


def is_restrictive(name: str, values: pd.Series) -> bool:
    return bool(_restriction(name, _distinct(values)))


def _restriction(name: str, texts: list[str]) -> Rule | None:
    meant = restriction_of(name)
    said = answers(pa.array(texts, pa.string()), is_status=meant.is_status)
    others = [text for text, one in zip(texts, said, strict=True) if one == Answer.OTHER]
    are_statuses = len(others) <= MAX_STATUSES
    if meant.is_sure:
        fits = are_statuses or _are_dates(others)
    else:
        fits = not others and bool({Answer.YES, Answer.NO} & set(said))
    if meant.values and fits:
        return {"restrictive": list(meant.values)}
    refusing = [texts[n] for n in np.argsort(-said, kind="stable") if said[n] >= Answer.REFUSAL]
    is_status = are_statuses and 0 < len(refusing) <= MAX_STATUSES
    return {"restrictive": refusing} if is_status else None


def _total(name: str, texts: list[str], evidence: Collection[str]) -> Rule | None:
    """A firm's revenue is the same in each of its records, and a customer's is not."""
    header = Header(name)
    signs = header.has("totals") + header.has("activities")
    if signs <= (name in evidence) or header.has("no_totals", "firsts", "lasts"):
        return None
    numbers = _share([any(read_number(text)) for text in _filled(texts)])
    return {"method": "add"} if numbers >= MIN_READABLE else None


def _date(name: str, texts: list[str]) -> Rule | None:
    header = Header(name)
    is_first, is_last = header.has("firsts"), header.has("lasts")
    if not ((is_first or is_last) and _are_dates(texts := _filled(texts))):
        return None
    return {"highest" if is_last else "lowest": quoted(name)} if have_one_order(texts) else None


def _distinct(values: pd.Series) -> list[str]:
    return list(values.dropna().str.strip().str.lower().unique()[:MAX_VALUES_READ])


def _filled(texts: list[str]) -> list[str]:
    said = answers(pa.array(texts, pa.string()))
    return [text for text, one in zip(texts, said, strict=True) if one != Answer.BLANK]


def _are_dates(texts: list[str]) -> bool:
    return _share([any(read_date(text)) for text in texts]) >= MIN_READABLE


def _share(flags: list[bool]) -> float:
    return sum(flags) / max(len(flags), 1)
