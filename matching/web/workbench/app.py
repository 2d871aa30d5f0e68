"""The web application, and who may use it: this machine, with the token, from its own pages."""

import base64
import hashlib
import re
import secrets
from asyncio import Lock
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from fastapi import Depends, FastAPI, HTTPException, Request, Response, params
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from matching.errors import MatchlakeError
from matching.report.page import STATIC
from matching.web.application import Rules, application, json_response
from matching.web.server import Server
from matching.web.workbench import decisions_api, draft_api, labels_api, look_api, trial_api
from matching.web.workbench.bench import Bench
from matching.web.workbench.messages import OutdatedError

LOOPBACK = "127.0.0.1"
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


def listen(bench: Bench, port: int) -> tuple[Server, str]:
    """A server on loopback, not yet serving, and the address that opens it."""
    token = secrets.token_urlsafe(24)
    server = Server(partial(create_app, bench, token), LOOPBACK, port)
    return server, f"{server.address}/?token={token}"


def create_app(bench: Bench, token: str) -> FastAPI:
    rules = Rules(
        _MAX_BODY_BYTES, lambda message: {"error": message}, _HEADERS, partial(_admit, token)
    )
    app = application(rules)
    app.state.bench = bench
    app.exception_handler(MatchlakeError)(_mistake)
    app.exception_handler(RequestValidationError)(_malformed)
    app.include_router(look_api.routes, prefix="/api")
    for group in ((draft_api, trial_api), (decisions_api,), (labels_api,)):
        turns = _one_at_a_time()
        for requests in group:
            app.include_router(requests.routes, prefix="/api", dependencies=[turns])
    app.get("/")(lambda: FileResponse(_PAGE))
    app.mount("/static", StaticFiles(directory=_PAGE.parent))
    app.mount("/shared", StaticFiles(directory=STATIC))
    return app


def _admit(token: str, request: Request) -> Response | None:
    host, site = request.headers.get("host", ""), request.headers.get("sec-fetch-site", "none")
    name, _, port = host.partition(":")
    if name not in (LOOPBACK, "localhost"):
        raise HTTPException(403, "The workbench answers only as 127.0.0.1 or localhost.")
    is_own_origin = request.headers.get("origin") in (None, f"http://{host}")
    if not is_own_origin or site not in ("none", "same-origin"):
        raise HTTPException(
            403, "The workbench takes no requests from other sites. Paste its address instead."
        )
    # Browsers send a cookie to every port, so its name keeps two workbenches apart.
    cookie = f"matchlake_{port}"
    given = request.query_params.get("token") or request.cookies.get(cookie, "")
    if not secrets.compare_digest(given.encode(), token.encode()):
        raise HTTPException(
            403, "Open the address that `matchlake workbench` printed: it holds the token."
        )
    is_json = request.headers.get("content-type", "").partition(";")[0] == "application/json"
    if request.method == "POST" and not is_json:
        raise HTTPException(415, "The workbench takes JSON only.")
    if request.scope["path"] == "/" and "token" in request.query_params:
        response = RedirectResponse("/")
        response.set_cookie(cookie, token, httponly=True, samesite="strict")
        return response
    return None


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
