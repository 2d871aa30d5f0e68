"""Every output and its filters in plain Python. A cluster's pivot stands for its match key."""

from collections import defaultdict, namedtuple

import networkx as nx

from tests.reference import components
from tests.reference_golden import GoldenReference

# `values` are compared with the product's; the rest are what the filters look at.
Row = namedtuple("Row", "values matched score new related")
DEFAULT_TAGS = {
    "on_merge": "merged",
    "on_no_match": "unique",
    "on_archive": "archived",
    "on_notification": "review",
}


def filtered(found, only=None, min_score=None, rows="all"):
    return [
        row.values
        for row in found
        if (only is None or row.matched == (only == "matched"))
        and (min_score is None or (row.score is not None and row.score >= min_score))
        and {"all": True, "new": row.new, "related": row.related}[rows]
    ]


def named(prefix, record):
    source, record_id = record or (None, None)
    return {f"{prefix}_source": source, f"{prefix}_id": record_id}


def own_name(record):
    return {"source": record[0], "record_id": record[1]}


class OutputReference:
    """Each public method gives the rows of the output of its name."""

    def __init__(self, reference, table, new):
        self._reference, self._new = reference, set(new)
        self._golden = GoldenReference(reference, table)
        self.all_links, self.groups = reference.resolve()
        self.all_final_links, self.final_groups = reference.resolve_final(self.groups)
        self._merges = {pair: one for pair, one in self.all_links.items() if one.action == "merge"}
        self._group_of = {record: group for group in self.groups for record in group}
        self._best = self._best_links()

    def links(self):
        return [self._pair(pair, one, action=one.action) for pair, one in self.all_links.items()]

    def final_links(self):
        links = self.all_final_links
        return [self._pair(pair, one, action=one.action) for pair, one in links.items()]

    def match_keys(self):
        finals = {record: group[0] for group in self.final_groups for record in group}
        return [self._record(one, final_key=finals[one], **own_name(one)) for one in self._group_of]

    def clusters(self):
        return self._members(self.groups, lambda record, _: self._best.get(record))

    def best_match_clusters(self):
        graph = nx.empty_graph(self._reference.records)
        graph.add_edges_from((record, partner) for record, (partner, _) in self._best.items())
        return self._members(components(graph), lambda record, _: self._best.get(record))

    def overlapping_clusters(self):
        groups = defaultdict(set)
        for lower, higher in self._merges:
            groups[lower] |= {lower, higher}
        kept = [sorted(own) for own in groups.values() if not any(own < g for g in groups.values())]
        loners = [group for group in self.groups if len(group) == 1]

        def link_to_pivot(record, pivot):
            return None if record == pivot else (pivot, self._merges[pivot, record])

        return self._members(kept + loners, link_to_pivot)

    def matched_pairs(self):
        return [
            self._pair(pair, link, match_key=self._group_of[pair[0]][0], **self._sides(*pair))
            for pair, link in self._merges.items()
        ]

    def review(self):
        tags = self._tags("on_notification")
        return [
            self._pair(pair, link, action=link.action, tags=tags, **self._sides(*pair))
            for pair, link in self.all_links.items()
            if link.action in ("notify", "cut") and pair[1] not in self._group_of[pair[0]]
        ]

    def best_match(self, master):
        best, rows = self._best_links(lambda partner: partner[0] != master), []
        for record in (one for one in self._group_of if one[0] == master):
            partner, link = best.get(record, (None, None))
            score, new = link and link.score, record in self._new
            values = named("master", record) | named("partner", partner) | {"score": score}
            values |= self._sides(record, partner, ("master", "partner"))
            rows.append(Row(values, bool(link), score, new, new or partner in self._new))
        return rows

    def pass_through(self):
        rows = []
        for group in self.groups:
            tags = self._tags("on_archive" if len(group) > 1 else "on_no_match")
            statuses = ["survivor", *["duplicate"] * len(group)] if len(group) > 1 else ["unique"]
            for record, status in zip(self._golden.picked(group), statuses, strict=False):
                rows.append(
                    self._record(record, status=status, tags=tags, **self._golden.rows[record])
                )
        return rows

    def golden_records(self):
        return [self._merged(group) for group in self.groups]

    def survivors(self):
        return [
            self._merged(group, cluster_size=len(group), tags=self._tags(event))
            for group in self.groups
            for event in ["on_merge" if len(group) > 1 else "on_no_match"]
        ]

    def lineage(self):
        return [
            Row({"match_key": group[0], "column": name, "rule": rule} | own_name(one), *[None] * 4)
            for group in self.groups
            for name, (_, rule, givers) in self._golden.merge(group).items()
            for one in givers
        ]

    def _best_links(self, wanted=lambda partner: True):
        """Each linked record's best partner and their link; the lowest partner on a tie."""
        offers = defaultdict(list)
        for pair, link in self._merges.items():
            for record, partner in (pair, pair[::-1]):
                if wanted(partner):
                    offers[record].append((partner, link))
        return {one: min(own, key=lambda o: (-o[1].score, o[0])) for one, own in offers.items()}

    def _best_score(self, record):
        return self._best[record][1].score if record in self._best else None

    def _members(self, groups, link_of):
        rows = []
        for pivot, *others in groups:
            scores = {one: self._reference.best_score(pivot, one) for one in others}
            highest = max((score for score in scores.values() if score is not None), default=None)
            related = not self._new.isdisjoint([pivot, *others])
            for record in (pivot, *others):
                partner, link = link_of(record, pivot) or (None, None)
                values = own_name(record) | named("pivot", pivot) | named("link", partner)
                values |= {"cluster_size": len(others) + 1, "score": scores.get(record)}
                values |= {"link_score": link and link.score, "link_rule": link and link.rule}
                values |= {"note": self._golden.rows[record]["note"]}
                score = scores.get(record, highest)
                rows.append(Row(values, bool(others), score, record in self._new, related))
        return rows

    def _record(self, record, **values):
        group = self._group_of[record]
        values |= {"match_key": group[0], "cluster_size": len(group)}
        new, related = record in self._new, not self._new.isdisjoint(group)
        return Row(values, len(group) > 1, self._best_score(record), new, related)

    def _pair(self, pair, link, **values):
        values |= named("left", pair[0]) | named("right", pair[1])
        values |= {"pass": link.pass_name, "rule": link.rule, "score": link.score}
        new = not self._new.isdisjoint(pair)
        return Row(values, True, link.score, new, new)

    def _sides(self, one, other, prefixes=("left", "right")):
        notes = [record and self._golden.rows[record]["note"] for record in (one, other)]
        return {f"{prefix}_note": note for prefix, note in zip(prefixes, notes, strict=True)}

    def _merged(self, group, **values):
        values |= {name: found[0] for name, found in self._golden.merge(group).items()}
        weakest = min(map(self._best_score, group)) if len(group) > 1 else None
        new = not self._new.isdisjoint(group)
        return Row(values | {"match_key": group[0]}, len(group) > 1, weakest, new, new)

    def _tags(self, event):
        change = getattr(self._reference.settings.golden.tags, event)
        tags = [DEFAULT_TAGS[event]] if change.replace is None else change.replace
        return [tag for tag in (*tags, *change.add) if tag not in change.remove]
