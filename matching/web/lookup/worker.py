"""One worker: the application, and the thread that takes up new runs."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException

from matching.errors import MatchlakeError
from matching.lookup.following import Follower
from matching.web.lookup.building_apart import build_apart
from matching.web.lookup.metrics import Metrics
from matching.web.lookup.routes import LookupRoutes

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_AFTER_A_FAILURE = 2


def application(store: Path, token: str) -> Starlette:
    follower = Follower(store, build_apart)
    routes = LookupRoutes(follower, token, Metrics(follower))

    @asynccontextmanager
    async def following(_: Starlette) -> AsyncIterator[None]:
        ended = threading.Event()
        threading.Thread(target=_follow, args=(follower, ended), daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    with suppress(MatchlakeError):
        follower.finder(latest=False).warm_up()
    # A full collection would otherwise walk every module and word list in the middle of a request.
    gc.freeze()
    return Starlette(
        routes=routes.all(), exception_handlers={HTTPException: routes.refuse}, lifespan=following
    )


def _follow(follower: Follower, ended: threading.Event) -> None:
    while not ended.wait(_SECONDS_AFTER_A_FAILURE if follower.problem else _SECONDS_BETWEEN_LOOKS):
        follower.catch_up()
