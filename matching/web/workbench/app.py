"""The web application: its pages, its routes, and the role that each needs."""

import base64
import hashlib
import re
from asyncio import Lock
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from fastapi import Depends, FastAPI, HTTPException, Request, Response, params
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from matching.errors import MatchlakeError
from matching.report.page import STATIC
from matching.web.application import Rules, application, json_response
from matching.web.server import Server
from matching.web.workbench import (
    decisions_api,
    draft_api,
    labels_api,
    look_api,
    overview_api,
    review_api,
    trial_api,
)
from matching.web.workbench.access import DECIDE, LOOPBACK, POLICY, Gate, TokenGate, needs
from matching.web.workbench.bench import Bench
from matching.web.workbench.messages import OutdatedError

_MAX_BODY_BYTES = 8_000_000
_PAGE = Path(__file__).with_name("static") / "index.html"


def _import_map_digest() -> str:
    """The page's one inline script tells the browser where the bundled libraries are."""
    page = _PAGE.read_text(encoding="utf-8")
    (import_map,) = re.findall(r'<script type="importmap">(.*?)</script>', page, re.DOTALL)
    return base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()


_HEADERS = {
    # The chart library styles its drawings inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    f"script-src 'self' 'sha256-{_import_map_digest()}'; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}


def listen(bench: Bench, gate: Gate, port: int = 0, host: str | None = None) -> tuple[Server, str]:
    """A server, not yet serving, and the address that opens it."""
    server = Server(partial(create_app, bench, gate), LOOPBACK if host is None else host, port)
    token = f"?token={gate.token}" if isinstance(gate, TokenGate) else ""
    return server, f"{server.address}/{token}"


def create_app(bench: Bench, gate: Gate) -> FastAPI:
    admit = partial(_admit, gate)
    app = application(Rules(_MAX_BODY_BYTES, lambda text: {"error": text}, _HEADERS, admit))
    app.state.bench, app.state.gate = bench, gate
    app.exception_handler(MatchlakeError)(_mistake)
    app.exception_handler(RequestValidationError)(_malformed)
    tuning = [needs(POLICY), _one_at_a_time()]
    for routes, conditions in (
        (overview_api.routes, []),
        (look_api.routes, []),
        (review_api.routes, [needs(DECIDE)]),
        (decisions_api.routes, [needs(DECIDE)]),
        (labels_api.routes, [needs(DECIDE), _one_at_a_time()]),
        (draft_api.routes, tuning),
        (trial_api.routes, tuning),
    ):
        app.include_router(routes, prefix="/api", dependencies=conditions)
    app.get("/")(lambda: FileResponse(_PAGE))
    app.mount("/static", StaticFiles(directory=_PAGE.parent))
    app.mount("/shared", StaticFiles(directory=STATIC))
    return app


def _admit(gate: Gate, request: Request) -> Response | None:
    """Whoever is refused the page itself reads the reason as it is, so it is not JSON."""
    try:
        return gate.admit(request)
    except HTTPException as refusal:
        if request.scope["path"] != "/":
            raise
        return PlainTextResponse(refusal.detail, refusal.status_code)


async def _mistake(_: Request, error: MatchlakeError) -> Response:
    """An answer for the page to show. A browser would log any 4xx as a fault of its own."""
    return json_response({"error": str(error), "outdated": isinstance(error, OutdatedError)})


async def _malformed(request: Request, failure: RequestValidationError) -> Response:
    error = failure.errors()[0]
    place = ".".join(map(str, error["loc"][1:])) or "request"
    return await _mistake(request, MatchlakeError(f"{place}: {error['msg']}."))


def _one_at_a_time() -> params.Depends:
    """Nothing may change between a request's check of what its page shows and its write."""
    lock = Lock()

    async def take_turn() -> AsyncIterator[None]:
        async with lock:
            yield

    return Depends(take_turn, scope="function")
