"""The windows of `layout prof`. Each function returns its window's title."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from ..results import LineReport
from ..study_results import ListedLine, Listing
from . import line, names, parts
from .numbers import count, counted, percent
from .page import Page

_BAR = 6
ROOMY = 100
# The lines of the pane that come before its history's entries.
_ABOVE_HISTORY = 4
_LONGEST_HISTORY = 10


class Marks(NamedTuple):
    cursor: int
    frame: int
    breakpoints: Collection[int]


class Margin(NamedTuple):
    """The figures beside a file's lines. Its widths are the whole file's, so that nothing shifts
    as it scrolls."""

    titles: Sequence[str]
    widths: Sequence[int]
    cells: Callable[[Any], list[str]]
    # A row's cost, as a share of the costliest's.
    heat: Callable[[Any], float]
    # What the shares are of.
    whole: str


def _heat(share: float) -> str:
    """`share` is of the file's costliest line."""
    return "hot" if share >= 0.5 else "warm" if share >= 0.1 else "faint"


def _figures(row: ListedLine, listed: Listing, is_roomy: bool) -> list[str]:
    if row["state"] != "ran":
        return [{"removed": "removed", "not_run": "not run"}.get(row["state"], "")]
    figures = [count(row["cycles"]), percent(row["cycles"], listed["coverage"]["cycles"])]
    more = [count(row["executions"]), count(row["load_misses"]) if row["loads"] else ""]
    return figures + more * is_roomy


def margin_of(listed: Listing, width: int) -> Margin:
    is_roomy, coverage = width >= ROOMY, listed["coverage"]
    hottest = max(it["cycles"] for it in listed["rows"])
    busiest = max(it["executions"] for it in listed["rows"])
    return Margin(
        ["cycles", "share", *["runs", "misses"] * is_roomy],
        [max(len(count(hottest)), 7), 6, *[max(len(count(busiest)), 6)] * 2],
        lambda row: _figures(row, listed, is_roomy),
        lambda row: float(row["cycles"] / (hottest or 1)),
        f"{coverage['focus'] or 'the run'}: {counted(coverage['cycles'], 'cycle')}",
    )


def render_source(
    page: Page, listed: Listing, margin: Margin, rows: Sequence[ListedLine], marks: Marks, left: int
) -> str:
    """`rows` are those in sight, from their column `left` on."""
    titles = list(margin.titles)
    digits = max(len(str(len(listed["rows"]))), 4)

    def aligned(cells: list[str]) -> str:
        padded = cells + [""] * (len(titles) - len(cells))
        return " ".join(it.rjust(width) for it, width in zip(padded, margin.widths)) + " "

    page.spans((aligned(titles) + "line".rjust(_BAR + 2 + digits), "faint"))
    for row in rows:
        number, share = row["line"], margin.heat(row)
        is_cursor = number == marks.cursor
        mark = ">" if number == marks.frame else "*" if is_cursor else " "
        page.spans(
            (aligned(margin.cells(row)), "" if row["state"] in ("ran", "sampled") else "faint"),
            (page.bar(share, _BAR), _heat(share)),
            ("b" if number in marks.breakpoints else " ", "hot"),
            (mark, "strong"),
            (f"{number:>{digits}} ", "place"),
            ((row["text"] or "")[left:] or " ", "selected" if is_cursor else ""),
        )
    title = names.short_file(listed["file"])
    if listed["rows"][0]["text"] is None:
        return f"{title} is not found: see help directory"
    return f"{title} ({margin.whole})"


def history_length(height: int) -> int:
    return max(1, min(height - _ABOVE_HISTORY, _LONGEST_HISTORY))


def _brief(page: Page, label: str, text: str) -> None:
    page.spans((f"  {label:<9}", "faint"), (text, ""))


def _objects(report: LineReport) -> str:
    rows = report["objects"]
    if not rows:
        return parts.accesses(report) or "none"
    others = ", ".join(it["name"] for it in rows[1:])
    return f"{rows[0]['name']}: {parts.accesses(rows[0])}" + (others and f"; also {others}")


def _history(page: Page, report: LineReport) -> None:
    """Words take the place of the numbers, since prof-goto does not go by this history."""
    rows, past = parts.history_rows(report, with_lines=False), parts.entries_past(report)
    labels = {0: "first"} if report["now"] is None else {past - 1: "last", past: "next"}
    for at, row in enumerate(rows):
        row[0] = labels.get(at, "")
    parts.history_table(page, rows, "History")


def render_line(page: Page, report: LineReport) -> str:
    """Its first rows fit a small window: the cost, the causes, the objects and the history."""
    title = line.place(report) + line.within(report)
    if not report["insns"]:
        page.text(line.never_retires(report), "faint")
        return title
    page.spans((line.cost(report), "strong"))
    causes = [it for it in parts.largest_first(report["causes"]) if it[1] > report["cycles"] / 200]
    shares = ", ".join(f"{name} {percent(it, report['cycles'], 0)}" for name, it in causes)
    unknown = "".join(f", {name} unknown" for name, it in report["causes"].items() if it is None)
    _brief(page, "Causes", f"{shares}{unknown} (modelled)" if causes else "none")
    _brief(page, "Objects", _objects(report))
    _history(page, report)
    line.details(page, report)
    return title
