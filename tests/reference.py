"""What a policy means, worked out pair by pair in plain Python.

It shares only the policy's settings and the standardizers with the product. A record is its
(source, record id), and holds a sorted tuple of values for each field and part.
"""

import math
import re
from collections import Counter, defaultdict, namedtuple
from dataclasses import replace
from itertools import combinations, product

import networkx as nx

from matching.clusters.ambiguity import MAX_RIVALS
from matching.clusters.refinement import MAX_ROUNDS
from matching.columns import RECORD, VALUE_SEPARATOR, split_record_key, state_column, value_column
from matching.fields.spec import State
from matching.pipeline.in_memory import prepare_records
from tests.reference_similarities import key_piece, similarity, terms

Link = namedtuple("Link", "pass_name rule score action")
NEAR_ENOUGH = 1e-9


def bits(count):
    return math.floor(math.log2(count) + 0.5)


def strength(action):
    return {"merge": 0, "notify": 1}.get(action, 2)


def members_of(compare):
    changes = [{"field": name, "weight": weight} for name, weight in compare.weights.items()]
    return [compare.model_copy(update=change) for change in changes] or [compare]


def levels_of(compare):
    """Each level's comparison, least similarity and points. They must be written best first."""
    for key, points in compare.levels.items():
        words = key.split()
        using = words[0] if words[0][0].isalpha() else compare.using
        number = float(words[-1]) if words[-1][0].isdigit() else None
        change = {"using": using}
        if number is not None and using in ("edits", "double_metaphone", "number", "date"):
            change |= {"distance": number, "tolerance": number}
            number = None
        if key != "else":
            yield compare.model_copy(update=change), 1 if number is None else number, points


def most_points(compare):
    return max(0, compare.weight or 0, *compare.levels.values())


def within(limit, given):
    """Each comparison with its points, once the gains or losses of those named have shrunk."""
    named = {(one.field, one.part) for one in limit.fields}
    inside = [bool({(one.field, one.part), (one.field, None)} & named) for one, _ in given]
    own = [points for (_, points), is_in in zip(given, inside, strict=True) if is_in]
    most = math.inf if limit.at_most is None else limit.at_most
    most -= limit.alone * (sum(min(p, 0) for _, p in given) - sum(min(p, 0) for p in own))
    least = -math.inf if limit.at_least is None else limit.at_least
    excess = sum(own) - min(max(sum(own), least), most)
    shared = sum(points for points in own if points * excess > 0)
    return [
        (one, points - excess * points / shared if is_in and points * excess > 0 else points)
        for (one, points), is_in in zip(given, inside, strict=True)
    ]


class Reference:
    def __init__(self, policy, table):
        self.settings = policy.settings
        self._known = {}
        self._prepare(policy, table, dict.fromkeys(self.settings.fields, ()))
        shared = {name: self._shared(name) for name in self.settings.fields}
        if any(shared.values()):
            self._prepare(policy, table, shared)

    def _prepare(self, policy, table, ignored):
        fields = {
            name: one.model_copy(update={"max_names": "off", "ignore": one.ignore + ignored[name]})
            for name, one in self.settings.fields.items()
        }
        policy = replace(policy, settings=self.settings.model_copy(update={"fields": fields}))
        rows = prepare_records(policy, table)[1].to_pylist()
        self._rows = {split_record_key(row[RECORD]): row for row in rows}
        self.records = sorted(self._rows)

    def _shared(self, field):
        """The values that more than `max_names` hold, where the surname is in the field "last"."""
        if not isinstance(limit := self.settings.fields[field].max_names, int):
            return ()
        names = defaultdict(set)
        for record in self.records:
            for value, name in product(self.values(record, field), self.values(record, "last")):
                names[value].add((name[0] + re.sub("[ aeiouаеиоу]", "", name[1:]))[:2])
        return tuple(value for value, own in names.items() if len(own) > limit)

    def values(self, record, field, part=None):
        text = self._rows[record][value_column(field, part)]
        return tuple(text.split(VALUE_SEPARATOR)) if text else ()

    def is_blank(self, record, field):
        """Blank, as against invalid."""
        return self._rows[record][state_column(field)] == State.BLANK

    def resolve(self):
        """The links and the clusters."""
        settings, windows = self.settings, {}
        for name, one in settings.passes.items():
            windows[name] = defaultdict(list)
            for record in self.records:
                for key in product(*(self._pieces(record, part) for part in one.window)):
                    windows[name][key].append(record)
            if one.oversized == "skip":
                most = one.max_window or settings.max_window
                windows[name] = {k: own for k, own in windows[name].items() if len(own) <= most}
        passes = [
            (name, windows[name].values(), settings.rules_of(one), one.max_window)
            for name, one in settings.passes.items()
        ]
        return self._cluster(self._link(passes), settings.guards)

    def resolve_final(self, clusters):
        final = self.settings.final
        return self._cluster(self._link([("final", clusters, final.rules, None)]), final.guards)

    def score(self, rule, left, right):
        """None where the rule is off."""
        compares = [member for compare in rule.compare for member in members_of(compare)]
        earned = [self._earned(rule, compare, left, right) for compare in compares]
        if all(points is None for points in earned):
            return None
        given, left_out = [], 0
        for compare, points in zip(compares, earned, strict=True):
            if compare.required:
                if not points:
                    return None
                continue
            if points is None:
                points = self._for_blank(compare, left, right)
            left_out += most_points(compare) if points is None else 0
            given.append((compare, points or 0))
        for limit in rule.limits:
            given = within(limit, given)
        total = sum(points for _, points in given)
        possible = sum(map(most_points, compares))
        if possible - left_out > NEAR_ENOUGH:
            total *= possible / (possible - left_out)
        for reduce in rule.reduce:
            if all(self._agree(field, left, right) for field in reduce.fields):
                total -= reduce.weight
        return round(total, 6)

    def best_score(self, left, right):
        """The score of the rule that wins any pair, whether or not it reaches a threshold."""
        settings, found = self.settings, []
        for name in {name for one in settings.passes.values() for name in settings.rules_of(one)}:
            link = self._judge("", name, (left, right))
            if (score := self.score(settings.rules[name], left, right)) is not None:
                found.append((-strength(link.action) if link else -math.inf, score))
        return max(found)[1] if found else None

    def _agree(self, field, left, right):
        one, other = (self.values(record, field.field, field.part) for record in (left, right))
        return bool(set(one) & set(other))

    def _pieces(self, record, part):
        values = self.values(record, part.field, part.part)
        if part.each == "token":
            values = [word for value in values for word in value.split()]
        pieces = {key_piece(part, value) for value in values} - {""}
        if size := part.grams:
            return {p[at : at + size] for p in pieces for at in range(max(len(p) - size, 0) + 1)}
        return pieces

    def _link(self, passes):
        in_use = [rule for rule in self.settings.rules if any(rule in one[2] for one in passes)]
        found = defaultdict(list)
        for name, windows, rules, limit in passes:
            for pair in {pair for window in windows for pair in self._pairs(window, limit, in_use)}:
                found[pair] += filter(None, (self._judge(name, rule, pair) for rule in rules))
        links = {}
        for pair, own in found.items():
            if own:
                best = min(own, key=lambda k: (strength(k.action), -k.score, in_use.index(k.rule)))
                first = next(k for k in own if strength(k.action) == strength(best.action))
                links[pair] = best._replace(pass_name=first.pass_name)
        return links

    def _pairs(self, window, limit, rules):
        if len(window) <= (limit or self.settings.max_window):
            return combinations(sorted(window), 2)
        line = sorted(window, key=lambda record: (self._sort_key(record, rules), record))
        return [
            tuple(sorted((record, other)))
            for place, record in enumerate(line)
            for other in line[place + 1 : place + 1 + self.settings.neighbours]
        ]

    def _sort_key(self, record, rules):
        """Rule by rule: required fields, then the weightiest, then those of `reduce`."""
        fields = []
        for rule in map(self.settings.rules.get, rules):
            for one in sorted(
                (member for compare in rule.compare for member in members_of(compare)),
                key=lambda one: (
                    not one.required,
                    -max((level[2] for level in levels_of(one)), default=one.weight or 0),
                ),
            ):
                fields += [(name, one.part) for name in (one.field, one.swap) if name]
            fields += [(one.field, one.part) for reduce in rule.reduce for one in reduce.fields]
        held = [self.values(record, *field) for field in fields]
        return [(not values, values) for values in held]

    def _judge(self, pass_name, name, pair):
        rule = self.settings.rules[name]
        score = self._once((name, pair), lambda: self.score(rule, *pair))
        reached = [one for one in rule.thresholds if score is not None and score >= one.at]
        return reached and Link(pass_name, name, score, max(reached, key=lambda t: t.at).action)

    def _earned(self, rule, compare, left, right):
        one, other = (self.values(record, compare.field, compare.part) for record in (left, right))
        points = self._points(rule, compare, one, other)
        if compare.term_frequency and one and one == other:
            points += compare.term_frequency * self._rarity(compare, one)
        if compare.swap:
            crossings = (
                self._points(rule, compare, own, self.values(record, compare.swap, compare.part))
                for own, record in ((one, right), (other, left))
            )
            crossed = min((found for found in crossings if found is not None), default=None)
            if crossed is not None and crossed > (points or 0):
                blank = [
                    name
                    for name in sorted((compare.field, compare.swap))
                    if not all(self.values(record, name, compare.part) for record in (left, right))
                ]
                if compare.required or blank[:1] != [compare.swap]:
                    return crossed
                return points if (points or 0) > 0 else None
        return points

    def _points(self, rule, compare, ones, others):
        def best(measure):
            return max(
                similarity(measure, a, b, lambda term: self._term_weight(compare, term))
                for a, b in product(ones, others)
            )

        def work_out():
            if compare.levels:
                return self._level_points(compare, best)
            if compare.required:
                return best(compare) >= 1 - NEAR_ENOUGH
            usual = 0 if compare.using == "zip" else rule.floor
            floor = usual if compare.floor is None else compare.floor
            return compare.weight * best(compare) * (best(compare) >= floor - NEAR_ENOUGH)

        key = (id(rule), repr(vars(compare)), ones, others)
        return self._once(key, work_out) if ones and others else None

    @staticmethod
    def _level_points(compare, similarity_by):
        for measure, least, points in levels_of(compare):
            if similarity_by(measure) >= least - NEAR_ENOUGH:
                return points
        return compare.levels.get("else", 0)

    def _for_blank(self, compare, left, right):
        either = any(self.values(record, compare.field, compare.part) for record in (left, right))
        handling = compare.one_blank if either else compare.both_blank
        if handling in (None, "skip"):
            return None if handling else 0
        if compare.levels:
            return self._level_points(compare, lambda _: handling)
        return handling * compare.weight

    def _rarity(self, compare, value):
        held = (self.values(record, compare.field, compare.part) for record in self.records)
        counts = self._once((compare.label, "values"), lambda: Counter(filter(None, held)))
        usual = sum(count**2 for count in counts.values()) / counts.total()
        return max(-8, min(8, bits(usual) - bits(counts[value])))

    def _term_weight(self, compare, term):
        def terms_of(record):
            fields = filter(None, (compare.field, compare.swap))
            held = [value for name in fields for value in self.values(record, name, compare.part)]
            return set().union(*(terms(value, compare.grams) for value in held))

        counts = self._once(
            (compare.label, compare.swap, compare.grams),
            lambda: Counter(one for record in self.records for one in terms_of(record)),
        )
        return 1 + bits(len(self.records)) - bits(counts[term])

    def _cluster(self, links, guards):
        """Adds links from the strongest down, but for those that break a guard or are ambiguous."""
        merges = {pair: link.score for pair, link in links.items() if link.action == "merge"}
        allowed, cut = nx.empty_graph(self.records), set()
        allowed.add_weighted_edges_from(
            (*pair, score) for pair, score in merges.items() if not self._breaks(guards, pair)
        )
        cluster, redone = {}, set(self.records)
        for _ in range(MAX_ROUNDS):
            cluster |= {record: {record} for record in redone}
            for pair in sorted(merges, key=lambda pair: (-merges[pair], pair)):
                joined = cluster[pair[0]] | cluster[pair[1]]
                is_open = redone >= set(pair) and frozenset(pair) not in cut
                if is_open and not self._breaks(guards, joined):
                    cluster |= dict.fromkeys(joined, joined)
            more = self._ambiguous_links(guards, allowed, cluster, cut) - cut
            redone = {end for one, other in more if other in cluster[one] for end in cluster[one]}
            if not redone:
                break
            cut |= more
        for one, other in merges:
            if other not in cluster[one]:
                links[one, other] = links[one, other]._replace(action="cut")
        return links, sorted(sorted(own) for record, own in cluster.items() if record == min(own))

    def _ambiguous_links(self, guards, allowed, cluster, cut):
        bars = {}
        for record, own in cluster.items():
            scores = {other: edge["weight"] for other, edge in allowed[record].items()}
            live = {other for other in scores if frozenset((record, other)) not in cut}
            for rival in sorted(set(scores) - own, key=lambda r: (-scores[r], r))[:MAX_RIVALS]:
                fits = rival in live and not self._breaks(guards, cluster[rival] | {record})
                against = [scores[one] for one in live & own if one not in allowed[rival]]
                bar = scores[rival] + self.settings.clustering.lead + 1e-6
                if fits or self._breaks(guards, own | {rival}):
                    bars |= {(record, rival): bar} if against and max(against) <= bar else {}
        torn = {record for record, _ in bars}
        return {
            frozenset((record, other))
            for (record, rival), bar in bars.items()
            for other, edge in allowed[record].items()
            if edge["weight"] <= bar and not (other in torn and other in allowed[rival])
        }

    def _breaks(self, guards, records):
        sources = Counter(source for source, _ in records)
        return (
            len(records) > (guards.max_size or math.inf)
            or any(sources[source] > 1 for source in guards.duplicate_free)
            or any(
                len({self.values(record, one.field, one.part) for record in records} - {()}) > 1
                for one in guards.no_conflict
            )
        )

    def _once(self, key, make):
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]


def components(graph):
    """Each starts with its pivot."""
    return sorted(sorted(component) for component in nx.connected_components(graph))
