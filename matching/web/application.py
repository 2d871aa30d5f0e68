"""What every application does around its routes: limits, security headers and errors."""

import logging
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.telemetry import TelemetryConfig
from pydantic_core import to_json
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rules:
    """How one application differs from another.

    `refusal` makes the body of an error from its message. `admit` sees each request before its
    body is read, and may raise or answer it. `observe` gets a route's path, status and seconds.
    """

    max_body_bytes: int
    refusal: Callable[[str], object]
    headers: Mapping[str, str] = field(default_factory=dict)
    admit: Callable[[Request], Response | None] = lambda _: None
    observe: Callable[[str, int, float], None] = lambda *_: None

    def refuse(
        self, status: int, message: str, headers: Mapping[str, str] | None = None
    ) -> Response:
        return json_response(self.refusal(message), status, headers)


def application(rules: Rules, **settings: Any) -> FastAPI:
    # FastAPI's pages of documentation load scripts from other sites, and its telemetry would
    # hand on paths, which hold record ids.
    silent: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False}
    app = FastAPI(openapi_url=None, telemetry=silent, **settings)
    app.add_middleware(_Guard, rules=rules)

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> Response:
        return rules.refuse(error.status_code, error.detail, error.headers)

    return app


def json_response(
    content: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """Skips FastAPI's check of the content, which costs more than encoding it."""
    body = to_json(content, bytes_mode="hex", inf_nan_mode="null")
    return Response(body, status, headers, "application/json")


class _Guard:
    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self._app, self._rules, self._headers = app, rules, {**_HEADERS, **rules.headers}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, request = time.perf_counter(), Request(scope)

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
                if route := scope.get("route"):
                    seconds = time.perf_counter() - began
                    self._rules.observe(route.path, message["status"], seconds)
            await send(message)

        try:
            answer = self._rules.admit(request) or self._app
            await answer(scope, self._limited(request, receive), send_protected)
        except Exception as error:
            await self._refusal_for(error)(scope, receive, send_protected)

    def _limited(self, request: Request, receive: Receive) -> Callable[[], Awaitable[Message]]:
        limit, size = self._rules.max_body_bytes, 0

        def check(length: int) -> None:
            if length > limit:
                raise HTTPException(413, f"The body is over the limit of {limit:,} bytes.")

        async def receive_within_limit() -> Message:
            nonlocal size
            check(int(request.headers.get("content-length", 0)))
            message = await receive()
            check(size := size + len(message.get("body", b"")))
            return message

        return receive_within_limit

    def _refusal_for(self, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return self._rules.refuse(error.status_code, error.detail, error.headers)
        if isinstance(error, ClientDisconnect):
            return self._rules.refuse(400, "The body was cut short.")
        # Without its message, which may quote a value.
        place = "".join(traceback.format_tb(error.__traceback__))
        logger.error("A request failed with %s at:\n%s", type(error).__name__, place)
        return self._rules.refuse(500, "The request failed. The server's log says where.")
