"""The requests of the Look page, and of the frame around every page."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from matching.api.store import Store
from matching.columns import CLUSTER_SIZE, MATCH_KEY, PIVOT, RECORD, split_record_key
from matching.policy.golden_columns import source_column, spelling
from matching.report.graphs import cluster_graph
from matching.web.workbench.bench import TheBench
from matching.web.workbench.differences import column_values, marked_rows, pair_json
from matching.web.workbench.messages import Count

routes = APIRouter()

_RECORDS_A_PAGE = 25
_MEMBERS_A_PAGE = 40
_LINKS_FETCHED = 1000
_LINKS_LISTED = 100
_ORIGINS_NAMED = 3


@routes.get("/store")
def describe_store(bench: TheBench) -> dict[str, Any]:
    applying = bench.applying.status  # First: once it is over, its run must be the one below.
    opened = bench.latest()
    return {
        "location": bench.location,
        "steward": bench.steward,
        "applying": applying,
        "run": opened
        and {
            "id": opened.run.run_id,
            "records": opened.run.statistics["records"],
            "time": opened.run.finished_at and opened.run.finished_at.isoformat(),
            "warm": opened.warmed.is_set(),
        },
    }


@routes.get("/report")
def report(bench: TheBench) -> Response:
    tables = bench.store.tables
    with Store(tables.spark, tables.location) as store:
        html = store.report().html
    # The page states its own policy, under which only its own script runs.
    return HTMLResponse(html, headers={"Content-Security-Policy": "frame-ancestors 'none'"})


@routes.get("/search")
def search(bench: TheBench, q: str = "", page: Count = 0) -> dict[str, Any]:
    browser, text = bench.open_run().browser, q.strip()
    paging = _RECORDS_A_PAGE + 1, page * _RECORDS_A_PAGE
    found = browser.search(text, *paging) if text else browser.pivots(*paging)
    return {
        "columns": browser.columns,
        "more": len(found) > _RECORDS_A_PAGE,
        "records": [
            {
                "record": split_record_key(row[RECORD]),
                "size": row[CLUSTER_SIZE],
                "values": [row[name] for name in browser.columns],
            }
            for row in found[:_RECORDS_A_PAGE]
        ],
    }


@routes.get("/cluster")
def cluster(bench: TheBench, record: str, page: Count = 0) -> dict[str, Any]:
    """Every page of a cluster starts with its pivot."""
    opened = bench.open_run()
    browser, policy = opened.browser, opened.browser.snapshot.policy
    (asked,) = browser.records([record]).to_pylist()
    pivot = browser.records([asked[PIVOT]]).to_pylist()[0]
    skip = 1 + page * _MEMBERS_A_PAGE
    rows = [pivot, *browser.members(asked[MATCH_KEY], _MEMBERS_A_PAGE, skip)]
    marked = marked_rows([column_values(policy, browser.columns, row) for row in rows])
    links = browser.links([row[RECORD] for row in rows], _LINKS_FETCHED)
    return {
        "run": opened.run.run_id,
        "key": asked[MATCH_KEY],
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


@routes.get("/golden")
def golden(bench: TheBench, record: str) -> dict[str, Any]:
    opened = bench.open_run()
    snapshot = opened.browser.snapshot
    settings = snapshot.policy.settings
    naming = [settings.record.id, source_column(settings, snapshot.records.columns)]
    values = [
        {
            "column": one.column,
            "value": one.value,
            "rule": one.rule,
            "records": list(map(split_record_key, one.records[:_ORIGINS_NAMED])),
            "count": len(one.records),
            "fixed": bool(spelling(one.column, naming)),
        }
        for one in opened.browser.golden(opened.browser.records([record])[MATCH_KEY][0].as_py())
    ]
    return {"run": opened.run.run_id, "values": values}


@routes.get("/pair")
def pair(bench: TheBench, left: str, right: str) -> dict[str, Any]:
    opened = bench.open_run()
    found = opened.browser.explain(left, right)
    return pair_json(found) | {"run": opened.run.run_id}
