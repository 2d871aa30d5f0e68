"""The requests that read: search, a customer's page, any pair, and the list of decisions."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from matching.clusters.decisions import standing_overrides
from matching.columns import CLUSTER_SIZE, MATCH_KEY, PIVOT, RECORD, split_record_key
from matching.policy.golden_columns import source_column, spelling
from matching.report.graphs import cluster_graph
from matching.web.workbench.bench import Bench, TheBench
from matching.web.workbench.decision_list import ListedDecision, list_decisions
from matching.web.workbench.differences import column_values, marked_rows, pair_json
from matching.web.workbench.messages import Count
from matching.web.workbench.side_effects import coming_parts, rivals
from matching.web.workbench.staleness import view_of
from matching.web.workbench.whole_clusters import clustering_note

routes = APIRouter()

_RECORDS_A_PAGE = 25
_MEMBERS_A_PAGE = 40
_DECISIONS_A_PAGE = 25
_LINKS_FETCHED = 1000
_LINKS_LISTED = 100
_RECORDS_NAMED = 3
_RELATIVES_LISTED = 20


@routes.get("/search")
def search(bench: TheBench, q: str = "", page: Count = 0) -> dict[str, Any]:
    browser, words = bench.open_run().browser, q.casefold().split()
    # No record holds the value of an override.
    overridden: dict[str, list[str]] = {}
    for one in standing_overrides(bench.store.decisions()) if words else ():
        if one.value and all(word in one.value.casefold() for word in words):
            overridden.setdefault(one.records[0], []).append(f"{one.column}: {one.value}")
    paging = _RECORDS_A_PAGE + 1, page * _RECORDS_A_PAGE
    found = (
        browser.search(q.strip(), *paging, list(overridden)) if words else browser.pivots(*paging)
    )
    return {
        "columns": browser.columns,
        "more": len(found) > _RECORDS_A_PAGE,
        "records": [
            {
                "record": split_record_key(row[RECORD]),
                "size": row[CLUSTER_SIZE],
                "values": [row[name] for name in browser.columns],
                "overrides": overridden.get(row[RECORD], []),
            }
            for row in found[:_RECORDS_A_PAGE]
        ],
    }


@routes.get("/cluster")
def cluster(bench: TheBench, record: str, page: Count = 0) -> dict[str, Any]:
    """Every page of a cluster starts with its pivot."""
    opened = bench.open_run()
    browser, policy = opened.browser, opened.policy
    (asked,) = browser.records([record]).to_pylist()
    pivot = asked if asked[PIVOT] == record else browser.records([asked[PIVOT]]).to_pylist()[0]
    rows = [pivot, *browser.members(asked[MATCH_KEY], _MEMBERS_A_PAGE, 1 + page * _MEMBERS_A_PAGE)]
    marked = marked_rows([column_values(policy, browser.columns, row) for row in rows])
    links = browser.links([row[RECORD] for row in rows], _LINKS_FETCHED)
    return {
        "run": opened.run.run_id,
        "key": asked[MATCH_KEY],
        "name": opened.name_of(pivot),
        "size": asked[CLUSTER_SIZE],
        "page": page,
        "pageSize": _MEMBERS_A_PAGE,
        "columns": browser.columns,
        "records": [
            {"record": split_record_key(row[RECORD]), "cells": cells}
            for row, cells in zip(rows, marked, strict=True)
        ],
        "links": [asdict(link) for link in links[:_LINKS_LISTED]],
        "graph": cluster_graph(policy, rows, links),
    }


@routes.get("/cluster/golden")
def golden(bench: TheBench, record: str) -> dict[str, Any]:
    opened = bench.open_run()
    settings, columns = opened.policy.settings, opened.browser.snapshot.records.columns
    naming = [settings.record.id, source_column(settings, columns)]
    values = [
        {
            "column": one.column,
            "value": one.value,
            "rule": one.rule,
            "records": list(map(split_record_key, one.records[:_RECORDS_NAMED])),
            "count": len(one.records),
            "fixed": bool(spelling(one.column, naming)),
        }
        for one in opened.browser.golden(opened.place(record).key)
    ]
    return {"values": values}


@routes.get("/cluster/decisions")
def cluster_decisions(bench: TheBench, record: str) -> dict[str, Any]:
    """`parts` are the customers into which waiting decisions will split the cluster, if any."""
    opened, history = bench.open_run(), bench.store.decisions()
    listed, keys = list_decisions(history, opened), {opened.place(record).key}
    return _next_run(bench, listed) | {
        "view": view_of(opened, history, [record]),
        "decisions": [one.as_dict() for one in listed if one.touches(keys)],
        "parts": [
            {
                "record": split_record_key(record if record in part else part[0]),
                "names": list(map(opened.describe, part[:_RECORDS_NAMED])),
                "size": len(part),
            }
            for part in coming_parts(opened, history, record)
        ],
    }


@routes.get("/cluster/history")
def cluster_history(bench: TheBench, record: str) -> dict[str, Any]:
    opened, times = bench.open_run(), {run.run_id: run.finished_at for run in bench.store.runs()}
    changes = [asdict(one) for one in reversed(opened.timeline.changes(opened.place(record).key))]
    kinds = ("joined", "left", "updated")
    stored = opened.places(
        [key for o in changes for kind in kinds for key in o[kind][:_RECORDS_NAMED]]
    )

    def named(keys: list[str]) -> dict[str, Any]:
        first = [
            {"record": split_record_key(k), "stored": k in stored} for k in keys[:_RECORDS_NAMED]
        ]
        return {"records": first, "count": len(keys)}

    return {
        "changes": [
            one | {"time": times[one["run"]]} | {kind: named(one[kind]) for kind in kinds}
            for one in changes
        ]
    }


@routes.get("/cluster/relatives")
def cluster_relatives(bench: TheBench, record: str) -> dict[str, Any]:
    opened = bench.open_run()
    key = opened.place(record).key
    groups = list(opened.relatives.groups(key, _RELATIVES_LISTED))
    related = opened.relatives.related(key)
    listed = list(related)[:_RELATIVES_LISTED]
    pivots = opened.browser.pivots_of([*listed, *(one for own in groups for one in own["others"])])
    named = {
        key: {"record": split_record_key(row[RECORD]), "name": opened.name_of(row)}
        for key, row in pivots.items()
    }
    return {
        "groups": [
            one | {"others": list(filter(None, map(named.get, one["others"])))} for one in groups
        ],
        "related": [named[one] | {"reasons": related[one]} for one in listed if one in named],
        "count": len(related),
    }


@routes.get("/pair")
def pair(bench: TheBench, left: str, right: str) -> dict[str, Any]:
    opened, history = bench.open_run(), bench.store.decisions()
    found, places = opened.browser.explain(left, right), opened.places([left, right])
    keys = {place.key for place in places.values()}
    listed = list_decisions([one for one in history if opened.is_pending(one)], opened)
    others = [] if found.together else rivals(opened, (left, right))[:_RECORDS_NAMED]
    return pair_json(found) | {
        "run": opened.run.run_id,
        "rivals": [
            {"record": split_record_key(record), "name": place.name}
            for record, place in opened.places(others).items()
        ],
        "view": view_of(opened, history, places),
        "sizes": [places[left].size, places[right].size],
        "clustering": clustering_note(opened, left, right, found.link),
        "decisions": [one.as_dict() for one in listed if one.is_waiting and one.touches(keys)],
    }


@routes.get("/decisions")
def decisions(bench: TheBench, q: str = "", page: Count = 0) -> dict[str, Any]:
    """A page of those that hold the words `q`."""
    listed, words = list_decisions(bench.store.decisions(), bench.open_run()), q.split()
    found = [one for one in listed if one.mentions(words)] if words else listed
    return _next_run(bench, listed) | {
        "decisions": [
            one.as_dict() for one in found[page * _DECISIONS_A_PAGE :][:_DECISIONS_A_PAGE]
        ],
        "total": len(found),
        "pageSize": _DECISIONS_A_PAGE,
    }


def _next_run(bench: Bench, listed: list[ListedDecision]) -> dict[str, Any]:
    return {
        "waiting": sum(one.is_waiting for one in listed),
        "next": {"run": bench.open_run().run.run_id, "version": bench.unused_version()},
    }
