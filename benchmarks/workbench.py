"""How long the workbench takes over each kind of click, by HTTP on loopback."""

import json
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from benchmarks.contenders import run_matchlake
from benchmarks.data import customers
from matching.columns import record_key, split_record_key
from matching.engine.embedded import embedded_session
from matching.web.workbench.access import TokenGate
from matching.web.workbench.app import listen
from matching.web.workbench.bench import open_bench
from matching.web.workbench.live_store import MAX_RECORDS_COPIED
from matching.web.workbench.open_run import Pair
from matching.web.workbench.review_queue import waiting_pairs

# So many decisions wait for a run while the clicks are timed.
_DECIDED = 1000
_WITH_REVIEW = "rules.same_person.thresholds=[{at: 8, action: merge}, {at: 4, action: notify}]"


def workbench(
    records: int = 1_000_000, store: Path | None = None, rounds: int = 5, copy: bool = True
) -> None:
    """Click times in the workbench. A --store that exists is left as it is.

    With --no-copy every click is a job of the engine, as it is before the workbench is warm.
    """
    with tempfile.TemporaryDirectory() as folder:
        own = Path(folder, "store")
        if store:
            shutil.copytree(store, own)
        else:
            run_matchlake(customers(records).records, own, "--set", _WITH_REVIEW)
        measure_clicks(own, rounds, copy)


def measure_clicks(store: Path, rounds: int, copy: bool) -> None:
    began = time.perf_counter()
    most = MAX_RECORDS_COPIED if copy else 0
    with open_bench(embedded_session(), str(store), most_copied=most) as bench:
        sampled = time.perf_counter() - began
        bench.open_run().warmed.wait()
        print(
            f"{bench.open_run().run.statistics['records']:,} records: a sample after "
            f"{sampled:.0f} s, warm after {time.perf_counter() - began:.0f} s"
        )
        server, address = listen(bench, TokenGate("benchmark"))
        person = _Person(address)
        with server.in_background():
            person.reject(waiting_pairs(bench.open_run(), [], {})["pair"][-_DECIDED:].tolist())
            for number in range(rounds):
                person.tune(number)
                person.look(number)
                person.review()
        for name, seconds in person.seconds.items():
            print(f"{name:34}median {median(seconds):6.2f} s   slowest {max(seconds):6.2f} s")
        memory = psutil.Process().memory_info()
        own = (memory.rss - getattr(memory, "shared", 0)) // 2**20
        print(f"Python holds {own:,} MB of memory, mapped files aside.")


class _Person:
    """Sends the requests that the pages send."""

    def __init__(self, address: str) -> None:
        self._root, _, self._token = address.partition("?token=")
        self._opener = build_opener(ProxyHandler({}))
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def tune(self, number: int) -> None:
        draft = self._ask("draft")
        rule, settings = next(iter(draft["data"]["rules"].items()))
        higher = str(float(settings["thresholds"][0]["at"]) + 0.5)
        change = {"path": ["rules", rule, "thresholds", 0, "at"], "value": higher}
        with self._click("edit a rule and see the result"):
            self._ask("draft/edit", {"revision": draft["revision"], "changes": [change]})
            self._ask("trial", rule=rule, alone="true")
        with self._click("page through the sample"):
            self._ask("trial", rule=rule, alone="true", view="overlapping", page=number)
        with self._click("reload the sample"):
            self._ask("sample", {"fresh": True})

    def look(self, number: int) -> None:
        with self._click("page through clusters"):
            pivot = self._ask("search", page=number * 200)["records"][0]
        with self._click("search, found"):
            self._ask("search", q=" ".join(filter(None, pivot["values"][:2])))
        with self._click("search, a phone number"):
            self._ask("search", q=f"+1 608 653 553{number}")
        with self._click("search, not found"):
            self._ask("search", q=f"nobody{number}")
        record = record_key(*pivot["record"])
        with self._click("a customer's page"):
            members = self._ask("cluster", record=record)["records"]
            for part in ("golden", "decisions", "history", "relatives"):
                self._ask(f"cluster/{part}", record=record)
        with self._click("a pair"):
            self._ask("pair", left=record, right=record_key(*members[-1]["record"]))

    def reject(self, pairs: list[Pair]) -> None:
        ends = [{"left": split_record_key(a), "right": split_record_key(b)} for a, b in pairs]
        view = self._ask("pair", left=pairs[0][0], right=pairs[0][1])["view"]
        with self._click(f"reject {len(pairs):,} pairs at once"):
            self._ask("decide", {"action": "reject", "pairs": ends, **view})

    def review(self) -> None:
        with self._click("the next pair, not read ahead"):
            pairs = self._ask("review/deal", {"desk": "only", "more": 5})["pairs"][:1]
            shown = [
                self._ask("pair", left=record_key(*one["left"]), right=record_key(*one["right"]))
                for one in pairs
            ]
        with self._click("the overview"):
            self._ask("overview")
        for pair in shown:
            with self._click("commit a decision (background)"):
                self._ask("decide", {"action": "merge", "pairs": pairs, **pair["view"]})
            self._ask("decisions")

    @contextmanager
    def _click(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - began)

    def _ask(self, path: str, body: object = None, **values: object) -> Any:
        address = f"{self._root}api/{path}?{urlencode(values | {'token': self._token})}"
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(
            Request(address, data, {"Content-Type": "application/json"})
        ) as reply:
            answer = json.load(reply)
        if "error" in answer:
            raise SystemExit(f"{path}: {answer['error']}")
        return answer
