"""The routes. They hold no matching logic, and log nothing of a request."""

import json
import logging
import secrets
import time
import traceback
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from matching.errors import StoreBusyError
from matching.lookup.answering import Lookup
from matching.lookup.following import Follower
from matching.lookup.limits import MAX_BODY_BYTES
from matching.lookup.questions import RecordError
from matching.web.lookup.bodies import Health, Refusal
from matching.web.lookup.metrics import CONTENT_TYPE, Metrics
from matching.web.lookup.openapi import openapi_document

Handler = Callable[[Request], Awaitable[Response]]

_HEALTH = "/healthz"
_DETAILS = {
    "ok": None,
    "stale": "The store cannot be read, or its latest run cannot be served. See the server's log.",
    "unavailable": "Records may have been erased since this run. Lookups wait for the next.",
}

logger = logging.getLogger(__name__)


class LookupRoutes:
    def __init__(self, follower: Follower, token: str, metrics: Metrics) -> None:
        self._follower, self._lookup = follower, Lookup(follower, latest=False)
        self._token, self._metrics = token.encode(), metrics

    def all(self) -> list[Route]:
        handlers: dict[tuple[str, str], Handler] = {
            ("POST", "/v1/match"): self._match,
            ("GET", "/v1/keys/{match_key}"): self._key,
            ("GET", "/v1/records/{source}/{record_id:path}"): self._record,
            ("GET", _HEALTH): self._health,
            ("GET", "/openapi.json"): self._openapi,
            ("GET", "/metrics"): self._prometheus,
        }
        return [
            Route(path, self._guarded(path, handler), methods=[method])
            for (method, path), handler in handlers.items()
        ]

    async def refuse(self, _: Request, error: Exception) -> Response:
        """Also for the paths and methods that no route has."""
        assert isinstance(error, HTTPException)
        response = _json(Refusal(self._follower.run.run_id, error.detail), error.status_code)
        response.headers.update(error.headers or {})
        return response

    def _guarded(self, path: str, handler: Handler) -> Handler:
        async def guarded(request: Request) -> Response:
            began = time.perf_counter()
            try:
                if path != _HEALTH:
                    self._check_token(request)
                response = await handler(request)
            except Exception as error:
                response = await self.refuse(request, _as_refusal(error))
            self._metrics.count_request(path, response.status_code, time.perf_counter() - began)
            return response

        return guarded

    def _check_token(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_right = secrets.compare_digest(token.strip().encode("latin-1"), self._token)
        if scheme.lower() != "bearer" or not is_right:
            words = 'Send the server\'s token in the header "Authorization: Bearer TOKEN".'
            raise HTTPException(401, words, {"WWW-Authenticate": "Bearer"})

    async def _match(self, request: Request) -> Response:
        if set(request.query_params) - {"source"}:
            raise RecordError('The only query parameter is "source".')
        body, source = await _body(request), request.query_params.get("source")

        def answer() -> Response:
            found = self._lookup.find(_parsed(body), source)
            self._metrics.count_answers(found if isinstance(found, list) else [found])
            return _json(found)

        return await run_in_threadpool(answer)

    async def _key(self, request: Request) -> Response:
        found = await run_in_threadpool(self._lookup.cluster, **request.path_params)
        if found is None:
            raise HTTPException(404, "There is no such key, or it was retired with no successor.")
        return _json(found)

    async def _record(self, request: Request) -> Response:
        found = await run_in_threadpool(self._lookup.record, **request.path_params)
        if found is None:
            raise HTTPException(404, 'There is no such record. An unnamed source is "default".')
        return _json(found)

    async def _health(self, _: Request) -> Response:
        follower = self._follower
        status: Literal["ok", "stale", "unavailable"] = "stale" if follower.problem else "ok"
        if follower.problem and follower.holds_erased:
            status = "unavailable"
        health = Health(follower.run.run_id, status, _DETAILS[status])
        return _json(health, 503 if status == "unavailable" else 200)

    async def _openapi(self, _: Request) -> Response:
        return _json(openapi_document(self._follower.columns))

    async def _prometheus(self, _: Request) -> Response:
        return Response(self._metrics.exposition(), media_type=CONTENT_TYPE)


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return bytes(body)


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        raise HTTPException(400, "The body is not JSON in UTF-8.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise RecordError("A record has two columns of one name. Keep one.")
    return found


def _as_refusal(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RecordError):
        return HTTPException(422, str(error))
    if isinstance(error, StoreBusyError):
        return HTTPException(503, _DETAILS["unavailable"], {"Retry-After": "1"})
    if isinstance(error, ClientDisconnect):
        return HTTPException(400, "The body was cut short.")
    # Without its message, which may quote a value.
    place = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A request failed with %s at:\n%s", type(error).__name__, place)
    return HTTPException(500, "The lookup failed. The server's log says where.")


def _json(content: object, status: int = 200) -> Response:
    body = to_json(content, bytes_mode="hex", inf_nan_mode="null")
    return Response(body, status, {"Cache-Control": "no-store"}, "application/json")
