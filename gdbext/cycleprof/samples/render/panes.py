"""The windows of `layout prof`, on samples."""

from __future__ import annotations

from collections.abc import Sequence

from ...render import names
from ...render.numbers import count, counted, percent
from ...render.page import Page
from ...render.panes import ROOMY, Margin
from ..results import LineReport, Row, Table
from . import figures, reports


def margin_of(listed: Table, width: int) -> Margin:
    coverage, unit = listed["coverage"], listed["unit"]
    hottest = max(listed["rows"], key=lambda it: it["value"])
    is_roomy = width >= ROOMY and unit != "samples"

    def cells(row: Row) -> list[str]:
        if not row["samples"]:
            return ["removed" if row["state"] == "removed" else ""]
        known = [count(row["samples"]), percent(row["value"], coverage["value"])]
        return known + [figures.figure(row["value"], unit)] * is_roomy

    busiest = max(it["samples"] for it in listed["rows"])
    return Margin(
        ["samples", "share", *[figures.title(unit)] * is_roomy],
        [
            max(len(count(busiest)), 7),
            6,
            max(len(figures.figure(hottest["value"], unit)), len(figures.title(unit))),
        ],
        cells,
        lambda row: float(row["value"] / (hottest["value"] or 1)),
        f"the run: {counted(coverage['samples'], 'sample')} of {listed['event']}",
    )


def _objects(report: LineReport) -> str:
    return ", ".join(f"{it['name']} {count(it['samples'])}" for it in report.get("objects", []))


def render_line(page: Page, by_event: Sequence[LineReport]) -> str:
    """Its first rows fit a small window: the cost in each event, and the objects."""
    report = by_event[0]
    reports.totals(page, report)
    for it in by_event:
        if it["samples"] and (it is not report or _objects(it)):
            found = ": ".join(filter(None, (counted(it["samples"], "sample"), _objects(it))))
            page.spans((f"  {it['event']}  ", "faint"), (found, ""))
    reports.line_details(page, report)
    figures.footnote(page, report, has_options=False)
    place = figures.address(report) if "pc" in report else names.short_source(report)
    return place + (f" in {report['function']}" if report["function"] else "")
