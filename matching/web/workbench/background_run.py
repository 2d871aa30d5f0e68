"""*Apply now*: a run of the store, with no input, that goes on while the pages are used."""

import logging
from threading import Thread
from typing import Any

from matching.api.functions import run
from matching.errors import MatchlakeError
from matching.store.summary import STAGES
from matching.web.workbench.live_store import LiveStore

_log = logging.getLogger(__name__)


class BackgroundRun:
    """`status` has the `stage` of a run in progress, or else how the last one ended."""

    def __init__(self) -> None:
        self.status: dict[str, Any] = {}

    def start(self, store: LiveStore) -> None:
        if "stage" in self.status:
            raise MatchlakeError("A run is already under way. Wait for it to end.")
        self._enter(STAGES[0])
        Thread(target=self._run, args=[store], daemon=True).start()

    def _enter(self, stage: str) -> None:
        self.status = {"stage": stage, "stages": STAGES}

    def _run(self, store: LiveStore) -> None:
        tables = store.tables
        try:
            summary = run(None, None, tables.location, spark=tables.spark, progress=self._enter)
            ended = {"run": summary.run_id, "warnings": summary.warnings}
        except MatchlakeError as error:
            ended = {"error": str(error)}
        except Exception as error:
            # The text of Spark's errors can hold record values.
            _log.error("The run failed with %s.", type(error).__name__)
            ended = {"error": "The run failed. `matchlake run --store` will give the details."}
        store.latest.look_again()
        self.status = ended
