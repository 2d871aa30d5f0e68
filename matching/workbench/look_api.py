"""The requests of the Look page, and of the frame around every page."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, request

from matching.api.store import Store
from matching.columns import RECORD, split_record_key
from matching.engines.sql import CLUSTER_SIZE, MATCH_KEY, PIVOT
from matching.report.graphs import cluster_graph
from matching.scoring.explanation import Row, mark_columns
from matching.workbench.bench import bench
from matching.workbench.messages import page, pair_json

routes = Blueprint("look", __name__)

_RECORDS_A_PAGE = 25
_MEMBERS_A_PAGE = 40
_LINKS_FETCHED = 1000
_LINKS_LISTED = 100
_ORIGINS_NAMED = 3


@routes.get("/store")
def describe_store() -> dict[str, Any]:
    opened = bench().latest()
    return {
        "location": bench().location,
        "steward": bench().steward,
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
    paging = _RECORDS_A_PAGE + 1, page() * _RECORDS_A_PAGE
    found = browser.search(text, *paging) if text else browser.pivots(*paging)
    named = browser.with_id(text, _RECORDS_A_PAGE) if text else []
    others = [row for row in found[:_RECORDS_A_PAGE] if row not in named]
    return {
        "columns": browser.columns,
        "more": len(found) > _RECORDS_A_PAGE,
        "records": [
            {
                "record": split_record_key(row[RECORD]),
                "size": row[CLUSTER_SIZE],
                "values": [row[name] for name in browser.columns],
            }
            for row in (others if page() else named + others)
        ],
    }


@routes.get("/cluster")
def cluster() -> dict[str, Any]:
    """Every page of a cluster starts with its pivot."""
    browser, asked = bench().open_run().browser, _asked_record()
    pivot = browser.records([asked[PIVOT]]).to_pylist()[0]
    rows = [
        pivot,
        *browser.members(asked[MATCH_KEY], _MEMBERS_A_PAGE, 1 + page() * _MEMBERS_A_PAGE),
    ]
    marked = mark_columns([[row[name] for name in browser.columns] for row in rows])
    links = browser.links([row[RECORD] for row in rows], _LINKS_FETCHED)
    return {
        "key": asked[MATCH_KEY],
        "size": asked[CLUSTER_SIZE],
        "pageSize": _MEMBERS_A_PAGE,
        "columns": browser.columns,
        "records": [
            {"record": split_record_key(row[RECORD]), "cells": cells}
            for row, cells in zip(rows, marked, strict=True)
        ],
        "links": [asdict(link) for link in links[:_LINKS_LISTED]],
        "graph": cluster_graph(browser.snapshot.policy, rows, links),
    }


@routes.get("/golden")
def golden() -> list[dict[str, Any]]:
    return [
        {
            "column": one.column,
            "value": one.value,
            "rule": one.rule,
            "records": list(map(split_record_key, one.records[:_ORIGINS_NAMED])),
            "count": len(one.records),
        }
        for one in bench().open_run().browser.golden(_asked_record()[MATCH_KEY])
    ]


@routes.get("/pair")
def pair() -> dict[str, Any]:
    browser = bench().open_run().browser
    return pair_json(browser.explain(request.args["left"], request.args["right"]))


def _asked_record() -> Row:
    return bench().open_run().browser.records([request.args["record"]]).to_pylist()[0]
