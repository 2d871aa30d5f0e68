"""The signs of a broken feed in the input. Each function is a check, named as in `checks:`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from operator import eq, itemgetter

import numpy as np

from matching.checks.readings import MIN_RECORDS, Reading, chance, part
from matching.checks.samples import (
    INVALID,
    LASTING_TYPES,
    TIME_TYPE,
    CarriedColumn,
    Column,
    Delivery,
    Feed,
    Value,
)
from matching.golden.restrictions import restricts

Readings = Iterator[Reading]
INPUT_CHECKS: dict[str, Callable[[Delivery], Iterable[Reading]]] = {}
OF_CARRIED_COLUMNS: set[str] = set()

# Changes are no fair sample of their source, so most of them must show a sign.
_BATCH_LIMIT = 0.5
# Few records share a value of these types. Many may share a town, or a country.
_PERSONAL_TYPES = (*LASTING_TYPES, "email", "phone", "street", "address", "account")
_MIN_GAPS = 0.05
_POWERS_OF_TEN = (0.001, 0.01, 0.1, 10, 100, 1000)
# More than a week, so that a source may rest at weekends.
_RUNS_OF_A_HABIT = 8
# UTF-8 that was read as Latin-1 or Windows-1252, and what decoders put for a letter they lack.
_GARBLED = re.compile(r"[ÂÃÄÅÐÑâ][\x80-\xbf\u0152-\u0192\u2013-\u2122]|\ufffd|\w\?|\?\w")


def of_the_input(check: Callable[[Delivery], Readings]) -> None:
    INPUT_CHECKS[check.__name__] = check


def of_each_source(check: Callable[[Feed], Readings]) -> None:
    INPUT_CHECKS[check.__name__] = lambda delivery: (
        one.at(feed.source) for feed in delivery.feeds if feed.size for one in check(feed)
    )


def of_each_field(check: Callable[[Feed, Column], Readings]) -> None:
    INPUT_CHECKS[check.__name__] = lambda delivery: (
        one.at(feed.source, column.name)
        for feed in delivery.feeds
        for column in feed.comparable
        if column.type != TIME_TYPE or check.__name__ in ("blank", "invalid", "older")
        for one in check(feed, column)
    )


def of_each_carried_column(check: Callable[[Feed, CarriedColumn], Readings]) -> None:
    OF_CARRIED_COLUMNS.add(check.__name__)
    INPUT_CHECKS[check.__name__] = lambda delivery: (
        one.at(feed.source, column.name)
        for feed in delivery.feeds
        for column in feed.carried
        for one in check(feed, column)
    )


@of_the_input
def missing_source(delivery: Delivery) -> Readings:
    """A source that always came with tonight's."""
    if not (delivery.absent and all(feed.is_whole for feed in delivery.feeds)):
        return
    given = {feed.source for feed in delivery.feeds}
    earlier = [run["inputs"] for run in delivery.history()]
    alike = [one for one in earlier if given <= {name for name in one if one[name]["whole"]}]
    alike = alike[:_RUNS_OF_A_HABIT]
    if len(alike) >= (1 if delivery.is_one_table else _RUNS_OF_A_HABIT):
        for source, size in delivery.absent.items():
            if size >= MIN_RECORDS and all(source in one for one in alike):
                words = f"the input has none of its {size:,} records, which earlier inputs had"
                yield Reading(words, 1, 0, source)


@of_the_input
def renamed_source(delivery: Delivery) -> Readings:
    added = {feed.source: feed.added for feed in delivery.feeds}
    for (source, known), count in delivery.twins.items():
        share = count / max(added[source], delivery.absent[known])
        words = f'{count:,} of its {added[source]:,} records equal those of "{known}", ids and all'
        advice = f'If it is that source under a new name, give the input as "{known}".'
        yield Reading(words, share, 0.5, source, advice=advice)


@of_each_source
def deleted(feed: Feed) -> Readings:
    if not feed.is_whole:
        yield part(feed.deleted, feed.size, "stored records are marked as deleted", 0.2)
        return
    reading = part(feed.deleted, feed.size, "stored records would be deleted", 0.08)
    advice = (
        "If the input holds only what changed, use --changes. If the records are really gone, "
        "use --allow-deletions."
    )
    if 2 * feed.copies.of_deleted > feed.deleted:
        advice = "Most of them come back under new ids."
    # Over half is a sign in the smallest table too.
    yield replace(reading, advice=advice, slack=0 if reading.share > 0.5 else reading.slack)


@of_each_source
def added(feed: Feed) -> Readings:
    """A young store may grow at any rate, and so may one that takes changes."""
    words = f"{feed.added:,} records would be added to its {feed.size:,}"
    reading = replace(part(feed.added, feed.size, "", 1), words=words)
    is_settled = (
        feed.is_whole
        and reading.share > reading.limit
        and sum(feed.source in run["inputs"] for run in feed.history()) >= _RUNS_OF_A_HABIT
    )
    yield reading if is_settled else replace(reading, slack=reading.share)


@of_each_source
def new_ids(feed: Feed) -> Readings:
    expected = round(feed.copies.usual * feed.added)
    for count, words, limit in (
        (feed.copies.of_deleted, "records would be deleted and come back under new ids", 0.02),
        (feed.copies.of_kept, "records come a second time under new ids", 0.08),
    ):
        yield part(max(count - expected, 0), feed.size, words, limit)


@of_each_source
def stale(feed: Feed) -> Readings:
    """An old file lacks the records that came since, and hardly any others."""
    count = feed.deleted_news
    if feed.is_whole and count >= MIN_RECORDS and 2 * count * feed.step > feed.deleted:
        last = next((run["inputs"].get(feed.source) for run in feed.history()), None)
        if last and 0 < last["added"] < feed.size / 2:
            words = f"the input lacks the {last['added']:,} records that the last run added"
            if count * feed.step >= 0.9 * last["added"]:
                yield Reading(f"{words}, as an old file would", 1, 0)


@of_each_field
def older(feed: Feed, column: Column) -> Readings:
    if column.type == TIME_TYPE:
        # A plain number, such as a version, is no text that sorts.
        count = sum(
            int(new) < int(old) if (old + new).isdigit() else new < old
            for _, old, new in column.replaced
        )
        words = "updated records are older than the stored ones"
        yield part(count, feed.updated, words, 0.25 if feed.is_whole else _BATCH_LIMIT, feed.step)


@of_each_field
def blank(feed: Feed, column: Column) -> Readings:
    yield from _unusable(feed, column, None, "blank")


@of_each_field
def invalid(feed: Feed, column: Column) -> Readings:
    yield from _unusable(feed, column, INVALID, "invalid")


@of_each_field
def filled(feed: Feed, column: Column) -> Readings:
    """Nearly every gap closes at once where cells are filled down, or with a default."""
    gaps = column.before.count(None) / (len(column.before) or 1)
    if column.valid_before and gaps > _MIN_GAPS:
        count = sum(
            old is None and bool(new) for old, new in zip(column.old, column.new, strict=True)
        )
        yield part(count, gaps * feed.size, "stored blanks would be filled", 0.7, feed.step)


@of_each_field
def commonest(feed: Feed, column: Column) -> Readings:
    """One value that floods a field, such as a default or a shop's own e-mail address."""
    is_personal = column.type in _PERSONAL_TYPES
    if not (column.valid_before and (is_personal or feed.is_whole)):
        return
    counts = column.valid_incoming
    if not feed.is_whole:  # One customer may send many equal records.
        counts = Counter(filter(None, (column.incoming[at] for at in feed.distinct_rows)))
    sizes = len(column.before), len(column.incoming)
    common = [(one, n) for one, n in counts.items() if n >= MIN_RECORDS]
    shares = [(column.valid_before[one] / sizes[0], n / sizes[1]) for one, n in common]
    was, now = max(shares, key=lambda pair: (pair[1] - pair[0], pair), default=(0, 0))
    if now > was:
        words = f"one value is in {now:.1%} of the input's records, and was in {was:.1%}"
        limit = 0.02 if is_personal and feed.is_whole else 0.2
        yield _shift(feed, words, now - was, chance(was, sizes[0], now, sizes[1]), limit, limit)


@of_each_field
def swapped(feed: Feed, column: Column) -> Readings:
    places, news = [one[0] for one in column.replaced], [one[2] for one in column.replaced]
    for other in feed.matched:
        if count := sum(map(eq, news, map(other.old.__getitem__, places))):
            yield from _harmed(feed, column, count, f'became the value of "{other.name}"', 0.02)


@of_each_field
def shuffled(feed: Feed, column: Column) -> Readings:
    """Values that moved between records. Common values would seem to move by chance."""
    olds, news = (Counter(one[side] for one in column.replaced) for side in (1, 2))
    count = sum(times == 1 == olds[value] for value, times in news.items())
    yield part(count, len(column.replaced), "changed values came from another record", 0.3)


@of_each_field
def truncated(feed: Feed, column: Column) -> Readings:
    count = sum(old.startswith(new) or old.endswith(new) for _, old, new in column.replaced)
    yield from _harmed(feed, column, count, "were cut short", 0.03)


@of_each_field
def garbled(feed: Feed, column: Column) -> Readings:
    """A wrong encoding spoils only the few values that have accents."""
    rows = zip(column.old, column.new, column.texts, strict=True)
    texts = [text or "" for old, new, text in rows if old and old != new]
    count = sum(bool(_GARBLED.search(text)) for text in texts)
    yield part(count, len(texts), "changed values look like text in a wrong encoding", 0.1)


@of_each_field
def changed(feed: Feed, column: Column) -> Readings:
    limit = 0.05 if column.type in LASTING_TYPES else 0.2
    words = "stored values would be replaced"
    total = _in_store(feed, column.before, column.old)
    yield part(len(column.replaced), total, words, limit, feed.step)


@of_each_field
def unlike(feed: Feed, column: Column) -> Readings:
    """Values of another kind, also in new records, which have no stored value to differ from."""
    before, now = column.valid_before, column.valid_incoming
    if (noise := chance(0.5, len(before), 0.5, len(now))) >= 1:
        return
    # By records, lest a few odd values count; by distinct values, lest one common value does.
    distance = 0.0
    for measure in (_lengths, _leading_digits):
        if (apart := _distance(measure(before), measure(now))) > noise:
            by_records = _distance(measure(before.elements()), measure(now.elements()))
            distance = max(distance, min(apart, by_records))
    words = f"{distance:.1%} of the input's values are unlike the stored, in length or in kind"
    yield _shift(feed, words, distance, noise, 0.25, 0.4)


@of_each_carried_column
def refusals(feed: Feed, column: CarriedColumn) -> Readings:
    """A column of consent that was blanked, or filled with a default."""
    if column.restriction.values:
        rows = (column.before, column.old, column.new)
        before, old, new = (restricts(column.restriction, one) for one in rows)
        total = _in_store(feed, before.tolist(), old.tolist())
        yield part(int((old & ~new).sum()), total, "stored refusals would be lost", 0.1, feed.step)


@of_each_carried_column
def emptied(feed: Feed, column: CarriedColumn) -> Readings:
    count = sum(bool(old) and not new for old, new in zip(column.old, column.new, strict=True))
    count += int(((abs(column.old_amounts) > 1) & (column.new_amounts == 0)).sum())
    total = _in_store(feed, column.before, column.old)
    yield part(count, total, "stored values would become blank or zero", 0.5, feed.step)


@of_each_carried_column
def scaled(feed: Feed, column: CarriedColumn) -> Readings:
    """Cents for euros, or a decimal mark that was lost."""
    ratios = (column.new_amounts / column.old_amounts).to_numpy(float, na_value=np.nan)
    count = int(np.isclose(ratios[:, None], _POWERS_OF_TEN, rtol=1e-3, atol=0).sum())
    total = _in_store(feed, column.before, column.old)
    yield part(count, total, "stored numbers would move by a power of ten", 0.3, feed.step)


def _unusable(feed: Feed, column: Column, state: Value, word: str) -> Readings:
    """Stored values that are lost, and a fall in the input's share of records with a value."""
    pairs = zip(column.old, column.new, strict=True)
    lost = sum(bool(old) and new == state for old, new in pairs)
    yield from _harmed(feed, column, lost, f"would become {word}", 0.1)
    if (valid := column.valid_before.total()) and column.incoming:
        sizes = len(column.before), len(column.incoming)
        was, now = column.before.count(state) / sizes[0], column.incoming.count(state) / sizes[1]
        usable, usable_now = valid / sizes[0], column.valid_incoming.total() / sizes[1]
        fall = min(now - was, usable - usable_now) / usable
        noise = chance(usable, sizes[0], usable_now, sizes[1]) / usable
        words = f"it is {word} in {now:.1%} of the input's records, and was in {was:.1%}"
        yield _shift(feed, words, fall, noise, 0.35, 0.6)


def _harmed(feed: Feed, column: Column, count: int, words: str, limit: float) -> Readings:
    """Sampled values as a share of the source's; and of changes, as a share of their own too."""
    total = _in_store(feed, column.before, column.old)
    yield part(count, total, f"stored values {words}", limit, feed.step)
    if not feed.is_whole:
        total = column.valid_old * feed.step
        reading = part(count, total, f"values of updated records {words}", _BATCH_LIMIT, feed.step)
        yield replace(reading, noise=reading.slack, slack=0, min_limit=_BATCH_LIMIT)


def _shift(
    feed: Feed, words: str, share: float, noise: float, limit: float, batch_limit: float
) -> Reading:
    if feed.is_whole:
        return Reading(words, share, limit, noise=noise)
    return Reading(words, share, batch_limit, noise=noise, min_limit=batch_limit)


def _in_store(feed: Feed, before: Sequence[object], old: Sequence[object]) -> float:
    """An estimate of the source's true values, which the updated records alone bound from below."""
    sampled = feed.size * sum(map(bool, before)) / (len(before) or 1)
    return max(sampled, sum(map(bool, old)) * feed.step)


def _lengths(values: Iterable[str]) -> Counter[int]:
    return Counter(map(len, values))


def _leading_digits(values: Iterable[str]) -> Counter[int]:
    return Counter(map(str.isdigit, map(itemgetter(0), values)))


def _distance(one: Counter[int], other: Counter[int]) -> float:
    """Kolmogorov and Smirnov's: the widest gap between two samples' cumulative shares."""
    sizes = one.total(), other.total()
    gaps = (one[at] / sizes[0] - other[at] / sizes[1] for at in sorted({*one, *other}))
    return max(map(abs, accumulate(gaps)))
