"""The requests of the Look page, and of the frame around every page."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, request

from matching.api.store import Store
from matching.columns import CLUSTER_SIZE, MATCH_KEY, PIVOT, RECORD, split_record_key
from matching.outputs.explanation import Row
from matching.policy.golden_columns import source_column, spelling
from matching.report.graphs import cluster_graph
from matching.web.workbench.bench import bench
from matching.web.workbench.differences import column_values, marked_rows, pair_json
from matching.web.workbench.live_store import OpenRun
from matching.web.workbench.messages import asked_count

routes = Blueprint("look", __name__)

_RECORDS_A_PAGE = 25
_MEMBERS_A_PAGE = 40
_LINKS_FETCHED = 1000
_LINKS_LISTED = 100
_ORIGINS_NAMED = 3


@routes.get("/store")
def describe_store() -> dict[str, Any]:
    applying = bench().applying.status  # First: once it is over, its run must be the one below.
    opened = bench().latest()
    return {
        "location": bench().location,
        "steward": bench().steward,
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
def report() -> Response:
    tables = bench().store.tables
    with Store(tables.spark, tables.location) as store:
        html = store.report().html
    # The page states its own policy, under which only its own script runs.
    return Response(html, headers={"Content-Security-Policy": "frame-ancestors 'none'"})


@routes.get("/search")
def search() -> dict[str, Any]:
    browser, text = bench().open_run().browser, request.args.get("q", "").strip()
    paging = _RECORDS_A_PAGE + 1, asked_count("page") * _RECORDS_A_PAGE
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
def cluster() -> dict[str, Any]:
    """Every page of a cluster starts with its pivot."""
    opened = bench().open_run()
    browser, policy, asked = opened.browser, opened.browser.snapshot.policy, _asked_record(opened)
    pivot = browser.records([asked[PIVOT]]).to_pylist()[0]
    skip = 1 + asked_count("page") * _MEMBERS_A_PAGE
    rows = [pivot, *browser.members(asked[MATCH_KEY], _MEMBERS_A_PAGE, skip)]
    marked = marked_rows([column_values(policy, browser.columns, row) for row in rows])
    links = browser.links([row[RECORD] for row in rows], _LINKS_FETCHED)
    return {
        "run": opened.run.run_id,
        "key": asked[MATCH_KEY],
        "size": asked[CLUSTER_SIZE],
        "page": asked_count("page"),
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
def golden() -> dict[str, Any]:
    opened = bench().open_run()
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
        for one in opened.browser.golden(_asked_record(opened)[MATCH_KEY])
    ]
    return {"run": opened.run.run_id, "values": values}


@routes.get("/pair")
def pair() -> dict[str, Any]:
    opened = bench().open_run()
    found = opened.browser.explain(request.args["left"], request.args["right"])
    return pair_json(found) | {"run": opened.run.run_id}


def _asked_record(opened: OpenRun) -> Row:
    return opened.browser.records([request.args["record"]]).to_pylist()[0]
