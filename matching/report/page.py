"""From a run's findings to its page."""

import base64
import hashlib
import html
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from matching.errors import MatchlakeError
from matching.keys.events import CHANGED, CREATED, MERGED, RETIRED, SPLIT
from matching.labels.audit import Audit
from matching.permissions import create_private
from matching.profiling.profiles import Profile, percent_of
from matching.store.summary import RunSummary
from matching.store.trends import Trend

STATIC = Path(__file__).with_name("static")
# In a chart of scores: reached `notify`, but is decided, or in one cluster by other links.
SETTLED = "settled"

_SCRIPTS = ("vendor/d3.min.js", "vendor/plot.min.js", "charts.js", "report.js")
_LICENCES = ("vendor/LICENSE.d3.txt", "vendor/LICENSE.plot.txt")
_KEY_EVENTS = (CREATED, CHANGED, MERGED, SPLIT, RETIRED)
_MIN_SHARE_DRAWN = 0.05

Figures = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    """Contributions are by ("pass" or "rule", name); `sizes` is by the labels of ranges."""

    run: RunSummary
    previous: RunSummary | None
    fingerprint: str
    values: bool
    profile: Profile
    scores: list[Figures]
    contributions: dict[tuple[str, str], Figures]
    contributions_before: dict[tuple[str, str], Figures]
    sizes: dict[str, int]
    largest: list[Figures]
    weakest: list[Figures]
    review: int
    review_before: int | None
    audit: Audit | None
    trends: list[Trend]


@dataclass(frozen=True)
class Report:
    """A page that works offline. As the last value of a notebook's cell, it shows there."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with create_private(Path(path)) as file:
                file.write(self.html.encode())
        except OSError as error:
            raise MatchlakeError(f'"{path}" cannot be written: {error.strerror}.') from None

    def _repr_html_(self) -> str:
        # In a frame of its own, the page and the notebook cannot restyle or script each other.
        return (
            '<iframe title="Matchlake report" sandbox="allow-scripts" '
            f'srcdoc="{html.escape(self.html)}" style="width:100%;height:900px;border:0"></iframe>'
        )


def render(found: Findings) -> Report:
    pages = Environment(
        loader=PackageLoader("matching.report"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {"number": _number, "percent_of": percent_of, "line_of": _line_of}
    run, previous = found.run, found.previous
    script = "\n".join([*(f"/* {_read(name)} */" for name in _LICENCES), *map(_read, _SCRIPTS)])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = pages.get_template("report.html").render(
        vars(found),
        script=script,
        content_policy="default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
        f"script-src 'sha256-{digest}'",
        styles=_read("base.css") + _read("report.css"),
        logo=_read("logo.svg"),
        overall=_overall(run, found.review),
        overall_before=previous and _overall(previous, found.review_before),
        key_events=[
            (name, run.key_events.get(name, 0), previous and previous.key_events.get(name, 0))
            for name in _KEY_EVENTS
        ],
        size_bars=_bars(found.sizes),
        stage_bars=_bars(run.seconds, " s"),
    )
    return Report(page)


def _overall(run: RunSummary, review: int | None) -> Figures:
    return {
        "records": run.records,
        "matched": run.matched,
        "unmatched": run.records - run.matched,
        "clusters": run.clusters,
        "mean": round(run.matched / run.clusters, 2) if run.clusters else None,
        "least": run.smallest_cluster,
        "greatest": run.largest_cluster,
        "review": review,
    }


def _bars(values: dict[str, Any], unit: str = "") -> list[Figures]:
    return [
        {"label": label, "value": value, "text": _number(value) + unit}
        for label, value in values.items()
    ]


def _line_of(trend: Trend) -> str:
    """An SVG line's points in a box of 100 by 20. It starts from 0, so that noise looks small."""
    first, last = min(trend.values), max(trend.values)
    top = max(*trend.values.values(), _MIN_SHARE_DRAWN)
    return " ".join(
        f"{100 * (run - first) / (last - first):.1f},{20 - 20 * value / top:.1f}"
        for run, value in trend.values.items()
    )


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:,.2f}".rstrip("0").rstrip(".")


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
