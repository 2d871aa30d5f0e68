"""The web application, and who may use it: this machine, with the token, from its own pages."""

import base64
import hashlib
import re
import secrets
import socket
from pathlib import Path
from threading import Lock

from flask import Flask, Response, abort, g, redirect, request, send_from_directory
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server
from werkzeug.wrappers import Response as BaseResponse

from matching.errors import MatchlakeError
from matching.report.page import STATIC
from matching.web.workbench import decisions_api, draft_api, labels_api, look_api, trial_api
from matching.web.workbench.bench import Bench
from matching.web.workbench.messages import OutdatedError

LOOPBACK = "127.0.0.1"


def _import_map_digest() -> str:
    """The page's one inline script tells the browser where the bundled libraries are."""
    page = (Path(__file__).with_name("static") / "index.html").read_text(encoding="utf-8")
    (import_map,) = re.findall(r'<script type="importmap">(.*?)</script>', page, re.DOTALL)
    return base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()


_HEADERS = {
    # The chart library styles its drawings inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    f"script-src 'self' 'sha256-{_import_map_digest()}'; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _QuietHandler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """Addresses hold the token and record values, so none is logged."""


def listen(bench: Bench, port: int) -> tuple[BaseWSGIServer, str]:
    """A server on loopback, not yet serving, and the address that opens it."""
    token = secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise MatchlakeError(
            f"The workbench cannot listen on port {port}: {error.strerror}. Choose another --port."
        ) from None
    with listener:
        app = create_app(bench, token)
        server = make_server(LOOPBACK, port, app, True, 1, _QuietHandler, fd=listener.fileno())
        return server, f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"


def create_app(bench: Bench, token: str) -> Flask:
    app = Flask(__name__)
    app.config.update(BENCH=bench, MAX_CONTENT_LENGTH=8_000_000)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.before_request(lambda: _admit(token))
    app.after_request(_protect)
    app.register_error_handler(MatchlakeError, _mistake)
    app.register_error_handler(HTTPException, _refusal)
    for requests in (draft_api, trial_api, look_api, decisions_api, labels_api):
        app.register_blueprint(requests.routes, url_prefix="/api")
    _one_at_a_time(app, draft_api.routes.name, trial_api.routes.name)
    _one_at_a_time(app, decisions_api.routes.name)
    _one_at_a_time(app, labels_api.routes.name)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    app.add_url_rule(
        "/shared/<path:name>", "shared", lambda name: send_from_directory(STATIC, name)
    )
    return app


def _admit(token: str) -> BaseResponse | None:
    if request.host.partition(":")[0] not in (LOOPBACK, "localhost"):
        abort(403, "The workbench answers only as 127.0.0.1 or localhost.")
    own_origin = request.origin in (None, f"http://{request.host}")
    if not own_origin or request.headers.get("Sec-Fetch-Site", "none") not in (
        "none",
        "same-origin",
    ):
        abort(403, "The workbench takes no requests from other sites. Paste its address instead.")
    # Browsers send a cookie to every port, so its name keeps two workbenches apart.
    cookie = f"matchlake_{request.host.partition(':')[2]}"
    given = request.args.get("token") or request.cookies.get(cookie, "")
    if not secrets.compare_digest(given.encode(), token.encode()):
        abort(403, "Open the address that `matchlake workbench` printed: it holds the token.")
    if request.method == "POST" and not request.is_json:
        abort(415, "The workbench takes JSON only.")
    if request.path == "/" and "token" in request.args:
        response = redirect("/")
        response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        return response
    return None


def _protect(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _mistake(error: MatchlakeError) -> dict[str, object]:
    """An answer for the page to show. A browser would log any 4xx as a fault of its own."""
    return {"error": str(error), "outdated": isinstance(error, OutdatedError)}


def _refusal(error: HTTPException) -> tuple[dict[str, str | None], int]:
    failed = "The workbench failed; its terminal has the details. Your draft is kept."
    return {"error": failed if error.code == 500 else error.description}, error.code or 500


def _one_at_a_time(app: Flask, *blueprints: str) -> None:
    """Nothing may change between a request's check of what its page shows and its write."""
    lock = Lock()

    @app.before_request
    def acquire() -> None:
        if request.blueprint in blueprints:
            lock.acquire()
            g.lock = lock

    @app.teardown_request
    def release(_: BaseException | None) -> None:
        if held := g.pop("lock", None):
            held.release()
