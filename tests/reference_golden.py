"""Golden records and their lineage in plain Python, for the columns of `random_policies`."""

from collections import Counter, defaultdict
from datetime import timezone
from decimal import Decimal
from fractions import Fraction

from dateutil import parser

EXPRESSIONS = {
    "length(first)": lambda row: None if row["first"] is None else len(row["first"]),
    "upper(street)": lambda row: row["street"] and row["street"].upper(),
}


class GoldenReference:
    def __init__(self, reference, table):
        self._reference, self._section = reference, reference.settings.golden
        self.rows = {(row["source"], row["id"]): row for row in table.to_pylist()}
        self._data = [name for name in table.schema.names if name not in ("id", "source", "seen")]

    def picked(self, cluster):
        """The cluster's records, the survivor first."""
        order = sorted(cluster)
        for criterion in reversed(self._section.pick):
            order = self._by_criterion(order, criterion)
        return order

    def merge(self, cluster):
        """Each golden column's value, the name of its rule, and the records that gave it."""
        section, survivor = self._section, self.picked(cluster)[0]
        shown = self.rows[survivor] | {name: self._usable(survivor, name) for name in self._data}
        found = {name: (value, "pick", [survivor]) for name, value in shown.items()}
        rules = {name: {"strategy": section.default} for name in self._data if section.default}
        rules |= {name: own.model_dump(exclude_unset=True) for name, own in section.columns.items()}
        for name, own in rules.items():
            strategy = section.strategies.get(own.get("strategy", section.default))
            rule = strategy.model_dump(exclude_unset=True) if strategy else {}
            if {"highest", "lowest"} & set(own):
                rule |= {"highest": None, "lowest": None}
            rule = defaultdict(lambda: None, rule | own)
            rule["is_default"] = name not in section.columns
            for target, (value, givers) in self._apply(name, rule, cluster).items():
                found[target] = value, own.get("strategy", rule["method"]), givers
        return found

    def _apply(self, name, rule, cluster):
        read, method, order = rule["expression"] or name, rule["method"], self.picked(cluster)
        if method == "ranked":
            order = self._ordered(order, "seen", highest=True)
        if expression := rule["highest"] or rule["lowest"]:
            order = self._ordered(order, expression, highest=bool(rule["highest"]))
        if method == "first":
            return {name: (self._usable(order[0], read), order[:1])}
        if method in ("add", "average"):
            numbers = {one: self._typed(one, read) for one in order}
            numbers = {one: number for one, number in numbers.items() if number is not None}
            total = Fraction(sum(numbers.values())) / (1 if method == "add" else len(numbers) or 1)
            return {name: (_as_text(total) if numbers else None, list(numbers))}
        held = {one: self._read(one, read) for one in order if not self._is_blank(one, read)}
        takes_one = method in ("first_non_empty", "most_frequent") or rule["max_values"] == 1
        if rule["is_default"] and takes_one and read in self._reference.settings.fields:
            held = {one: held[one] for one in held if self._reference.values(one, read)} or held
        if method == "stack":
            places = list(_holders(held).values()) if rule["distinct"] else [[one] for one in held]
            places += [[]] * len(rule["into"])
            return {
                target: (held[own[0]] if own else None, own)
                for target, own in zip(rule["into"], places, strict=False)
            }
        return {name: METHODS[method](held, rule) if held else (None, [])}

    def _by_criterion(self, order, criterion):
        if criterion.by in ("latest", "earliest"):
            return self._ordered(order, "seen", highest=criterion.by == "latest")
        if expression := criterion.highest or criterion.lowest:
            return self._ordered(order, expression, highest=bool(criterion.highest))
        if criterion.source:
            return sorted(order, key=lambda one: [*criterion.source, one[0]].index(one[0]))
        if criterion.by == "pivot":
            return sorted(order)
        return sorted(order, key=lambda one: -self._amount(one, criterion))

    def _amount(self, record, criterion):
        if criterion.by == "quality":
            fields = [name for name, one in self._reference.settings.fields.items() if not one.of]
            return sum(bool(self._reference.values(record, name)) for name in fields)
        names = [criterion.longest] if criterion.longest else self._data
        texts = [self._read(record, name) for name in names if not self._is_blank(record, name)]
        return len(texts if criterion.by == "most_complete" else " ".join(texts).split())

    def _ordered(self, order, expression, highest):
        known = [one for one in order if self._typed(one, expression) is not None]
        known.sort(key=lambda one: self._typed(one, expression), reverse=highest)
        return known + [one for one in order if one not in known]

    def _read(self, record, expression):
        row = self.rows[record]
        if expression == "labels" and (kept := self._reference.values(record, "labels")):
            items = row["labels"].split(";")
            return ";".join(one for one in items if one in kept)
        return row[expression] if expression in row else EXPRESSIONS[expression](row)

    def _usable(self, record, expression):
        is_field = expression in self._reference.settings.fields
        is_lost = is_field and self._is_blank(record, expression)
        return None if is_lost else self._read(record, expression)

    def _is_blank(self, record, expression):
        field = self._reference.settings.fields.get(expression)
        if field:
            return self._reference.is_blank(record, expression)
        return not (self._read(record, expression) or "").strip()

    def _typed(self, record, expression):
        value = self._read(record, expression)
        if not isinstance(value, str):
            return value
        if value.strip() in ("", "n/a"):
            return None
        if expression in ("amount", "spent"):
            return Decimal(value.replace(",", ""))
        if expression == "born":
            return next(iter(self._reference.values(record, "born")), None)
        if expression == "seen":
            moment = parser.parse(value)
            return moment.replace(tzinfo=moment.tzinfo or timezone.utc)
        return value.casefold().replace("ä", "a")


def _as_text(number):
    rounded = round(Decimal(number.numerator) / number.denominator, 16)
    return f"{rounded:f}".rstrip("0").rstrip(".")


def _holders(held):
    """Each distinct value, in order, with its records."""
    return {value: [one for one in held if held[one] == value] for value in held.values()}


def _first_non_empty(held, _):
    record = next(iter(held))
    return held[record], [record]


def _join(held, rule):
    separator = " " if rule["method"] == "join_with_spaces" else rule["separator"] or ""
    return separator.join(_holders(held) if rule["distinct"] else held.values()), list(held)


def _most_frequent(held, _):
    value = Counter(held.values()).most_common(1)[0][0]
    return value, _holders(held)[value]


def _ranked(held, rule):
    def weight(source):
        return Fraction(str((rule["source_weights"] or {}).get(source, 0)))

    sources = sorted(dict.fromkeys(source for source, _ in held), key=weight, reverse=True)
    best = sources[: rule["max_sources"]]
    holders = _holders({one: value for one, value in held.items() if one[0] in best})

    def rank(value):
        is_longest = len(value) == max(map(len, holders))
        bonus = Fraction(str(rule["length_weight"] or 0)) * is_longest
        return sum(weight(source) for source, _ in holders[value]) + bonus

    kept = sorted(holders, key=rank, reverse=True)[: rule["max_values"]]
    givers = [one for value in kept for one in holders[value]]
    return kept[0] if rule["max_values"] == 1 else kept, givers


METHODS = {
    "first_non_empty": _first_non_empty,
    "join": _join,
    "join_with_spaces": _join,
    "most_frequent": _most_frequent,
    "ranked": _ranked,
}
