"""The routes that change records. They have a token of their own.

A write that waits for its turn holds no thread, so that it holds up no lookup.
"""

from asyncio import wrap_future
from typing import cast

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from matching.lookup.answering import Lookup
from matching.lookup.answers import Deleted, Written
from matching.lookup.live.written_records import written_key
from matching.web.application import json_response
from matching.web.lookup.metrics import Metrics
from matching.web.lookup.routes import READ_ONLY, RECORD, Token, json_body, parsed, refusals

_PATH = "/v1/records/{source}/{record_id:path}"


def write_routes(lookup: Lookup, token: str | None, metrics: Metrics) -> APIRouter:
    """With no token, they refuse every request."""
    guard = Token([token], "write_token") if token else _refuse
    routes = APIRouter(dependencies=[Depends(guard)], responses=refusals(401, 403, 422, 503))

    @routes.put(
        _PATH,
        response_model=Written,
        responses=refusals(400, 409, 413),
        openapi_extra=json_body(RECORD),
    )
    async def put(request: Request, source: str, record_id: str) -> Response:
        """Adds a record or replaces it whole, and gives its lasting key."""
        body = await request.body()
        done = lookup.writer.submit(written_key(source, record_id), lambda: parsed(body))
        written = cast(Written, await wrap_future(done))
        metrics.count_write("created" if written.created else "found", written.flags)
        return json_response(written)

    @routes.delete(_PATH, response_model=Deleted)
    async def delete(source: str, record_id: str) -> Response:
        """Removes a record."""
        done = lookup.writer.submit(written_key(source, record_id), None)
        deleted = cast(Deleted, await wrap_future(done))
        metrics.count_write("deleted" if deleted.deleted else "absent", [])
        return json_response(deleted)

    return routes


async def _refuse() -> None:
    raise HTTPException(403, READ_ONLY)
