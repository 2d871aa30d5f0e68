"""The routes. They hold no matching logic, and their OpenAPI document is generated from them."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from matching.fields.values import MAX_VALUES
from matching.lookup.answering import Lookup
from matching.lookup.answers import Answer, SearchAnswer, StoredCluster, StoredRecord
from matching.lookup.following import Follower
from matching.lookup.limits import MAX_BODY_BYTES, MAX_RECORDS, MAX_TEXT_LENGTH
from matching.lookup.questions import RecordError
from matching.web.application import json_response
from matching.web.lookup.metrics import CONTENT_TYPE, Metrics

UNAVAILABLE = "Records may have been erased since this run. Lookups wait for the next."
READ_ONLY = "This server only reads. Start it with MATCHLAKE_WRITE_TOKEN set."
_STALE = "The store cannot be read, or its latest run cannot be served. See the server's log."
_REFUSALS = {
    400: "The body is not JSON in UTF-8.",
    401: 'Send the token as "Authorization: Bearer TOKEN". Writes need the write token.',
    403: READ_ONLY,
    404: "The run being served has no such thing.",
    409: "The record was erased.",
    413: f"The body is over {MAX_BODY_BYTES:,} bytes.",
    422: "The request cannot be answered as it is written. `error` says why.",
    503: f"{UNAVAILABLE} Or the live writes cannot be kept.",
}
RECORD = {"$ref": "#/components/schemas/Record"}
_RECORDS = {"oneOf": [RECORD, {"type": "array", "items": RECORD, "maxItems": MAX_RECORDS}]}


@dataclass(frozen=True)
class Health:
    """`run` is the run being served. While it is "stale", lookups go on with that run."""

    run: int
    status: Literal["ok", "stale", "unavailable"]
    detail: str | None


@dataclass(frozen=True)
class Refusal:
    """What is wrong, and what to do."""

    run: int
    error: str


class Token(HTTPBearer):
    """A dependency that refuses a request without one of these tokens."""

    def __init__(self, tokens: Sequence[str], name: str = "token") -> None:
        super().__init__(scheme_name=name)
        self._tokens = [token.encode() for token in tokens]

    async def __call__(self, request: HTTPConnection) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = token.strip().encode("latin-1")
        is_right = any(secrets.compare_digest(given, own) for own in self._tokens)
        if scheme.lower() != "bearer" or not is_right:
            raise HTTPException(401, _REFUSALS[401], {"WWW-Authenticate": "Bearer"})


def lookup_routes(
    follower: Follower, lookup: Lookup, tokens: Sequence[str], metrics: Metrics
) -> APIRouter:
    routes = APIRouter(dependencies=[Depends(Token(tokens))], responses=refusals(401))

    @routes.post(
        "/v1/match",
        response_model=Answer | list[Answer],
        responses=refusals(400, 413, 422, 503),
        openapi_extra=json_body(_RECORDS),
    )
    async def match(request: Request, source: str | None = None) -> Response:
        """What a record would match, or each of a list."""
        if set(request.query_params) - {"source"}:
            raise RecordError('The only query parameter is "source".')
        body = await request.body()

        def answer() -> Response:
            found = lookup.find(parsed(body), source)
            metrics.count_answers(found if isinstance(found, list) else [found])
            return json_response(found)

        return await run_in_threadpool(answer)

    @routes.post(
        "/v1/search",
        response_model=SearchAnswer,
        responses=refusals(400, 413, 422, 503),
        openapi_extra=json_body(RECORD),
    )
    async def search(request: Request) -> Response:
        """The clusters that hold some values, such as an e-mail address alone."""
        body = await request.body()
        return await run_in_threadpool(lambda: json_response(lookup.search(parsed(body))))

    @routes.get(
        "/v1/keys/{match_key}", response_model=StoredCluster, responses=refusals(404, 422, 503)
    )
    def cluster(match_key: str) -> Response:
        """A key's golden record and members."""
        if found := lookup.cluster(match_key):
            return json_response(found)
        raise HTTPException(404, "There is no such key, or it was retired with no successor.")

    @routes.get(
        "/v1/records/{source}/{record_id:path}",
        response_model=StoredRecord,
        responses=refusals(404, 422, 503),
    )
    def record(source: str, record_id: str) -> Response:
        """A stored record's key."""
        if found := lookup.record(source, record_id):
            return json_response(found)
        raise HTTPException(404, 'There is no such record. An unnamed source is "default".')

    @routes.get("/metrics", name="metrics", response_class=Response)
    async def prometheus() -> Response:
        """Figures for Prometheus."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE)

    @routes.get("/openapi.json", include_in_schema=False)
    async def openapi(request: Request) -> Response:
        document = request.app.openapi()
        document["components"]["schemas"]["Record"] = _record_schema(follower.columns)
        return json_response(document)

    return routes


def health_routes(follower: Follower) -> APIRouter:
    routes = APIRouter()

    @routes.get("/healthz", response_model=Health, responses={503: {"model": Health}})
    async def health() -> Response:
        """The run being served."""
        run = follower.run.run_id
        if not follower.problem:
            return json_response(Health(run, "ok", None))
        if follower.holds_erased:
            return json_response(Health(run, "unavailable", UNAVAILABLE), 503)
        return json_response(Health(run, "stale", _STALE))

    return routes


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": _REFUSALS[status]} for status in statuses}


def json_body(schema: object) -> dict[str, Any]:
    """Describes a body that `parsed` reads. FastAPI's own parser would drop a repeated column."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def parsed(body: bytes) -> Any:
    try:
        return json.loads(body, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        raise HTTPException(400, _REFUSALS[400]) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise RecordError("A record has two columns of one name. Keep one.")
    return found


def _record_schema(columns: Sequence[str]) -> dict[str, Any]:
    """The columns are those of the policy that is served, which can change with any run."""
    value = {"type": ["string", "number", "boolean", "null"], "maxLength": MAX_TEXT_LENGTH}
    values = {"type": "array", "items": value, "maxItems": MAX_VALUES}
    return {
        "type": "object",
        "description": "Some of these columns, or a source's own. Only list fields take lists.",
        "properties": {name: {"anyOf": [value, values]} for name in columns},
        "minProperties": 1,
    }
