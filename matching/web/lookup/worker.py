"""One worker: the application, and the thread that takes up new runs."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import FastAPI, Request, Response

from matching.errors import MatchlakeError, StoreBusyError
from matching.lookup.answering import Lookup
from matching.lookup.following import Follower
from matching.lookup.limits import MAX_BODY_BYTES
from matching.lookup.live.writer import ErasedError
from matching.lookup.questions import RecordError
from matching.store.database import DatabaseError
from matching.web.application import Rules, application
from matching.web.lookup.building_apart import build_apart
from matching.web.lookup.metrics import Metrics
from matching.web.lookup.routes import UNAVAILABLE, Refusal, health_routes, lookup_routes
from matching.web.lookup.write_routes import write_routes

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_AFTER_A_FAILURE = 2


def lookup_application(store: Path, token: str, write_token: str | None) -> FastAPI:
    follower = Follower(store, build_apart)
    lookup = Lookup(follower, latest=False)
    if write_token:
        follower.finder(latest=False).live.log()  # A second machine is refused at the start.
    metrics = Metrics(follower)
    rules = Rules(
        MAX_BODY_BYTES,
        refusal=lambda message: Refusal(follower.run.run_id, message),
        observe=metrics.count_request,
    )

    @asynccontextmanager
    async def following(_: FastAPI) -> AsyncIterator[None]:
        ended = threading.Event()
        threading.Thread(target=_follow, args=(follower, metrics, ended), daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    app = application(
        rules,
        title="Matchlake lookup",
        version="1",
        lifespan=following,
        generate_unique_id_function=lambda route: route.name,
    )
    tokens = [token, write_token] if write_token else [token]
    app.include_router(lookup_routes(follower, lookup, tokens, metrics))
    app.include_router(write_routes(lookup, write_token, metrics))
    app.include_router(health_routes(follower))

    @app.exception_handler(RecordError)
    async def bad_record(_: Request, error: RecordError) -> Response:
        return rules.refuse(409 if isinstance(error, ErasedError) else 422, str(error))

    @app.exception_handler(DatabaseError)
    async def not_kept(_: Request, error: DatabaseError) -> Response:
        return rules.refuse(503, str(error), {"Retry-After": "1"})

    @app.exception_handler(StoreBusyError)
    async def unavailable(*_: object) -> Response:
        return rules.refuse(503, UNAVAILABLE, {"Retry-After": "1"})

    with suppress(MatchlakeError):
        follower.finder(latest=False).warm_up()
    # A full collection would otherwise walk every module and word list in the middle of a request.
    gc.freeze()
    return app


def _follow(follower: Follower, metrics: Metrics, ended: threading.Event) -> None:
    while not ended.wait(_SECONDS_AFTER_A_FAILURE if follower.problem else _SECONDS_BETWEEN_LOOKS):
        follower.catch_up()
        with suppress(MatchlakeError):  # The requests that meet it say what it is.
            metrics.waiting.set(follower.finder(latest=False).live.catch_up())
