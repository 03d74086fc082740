"""Source and disassembly, with costs in the margin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..results import Cost, Coverage
from ..study_results import Disassembly, Listing
from . import listing, names, parts
from .numbers import count, counted, each, percent
from .page import Column, Page

ROOMY = 110


_COLUMNS = (
    *map(Column, ("cycles", "share")),
    Column("caused", spare=1),
    *map(Column, ("runs", "each", "misses")),
    Column("cause", True),
)


def _margin(page: Page, cost: Cost, executions: int, coverage: Coverage, caused: bool) -> list[str]:
    cycles = None if parts.is_untimed(cost, coverage) else cost["cycles"]
    is_roomy = page.width >= ROOMY
    return [
        count(cycles),
        percent(cycles, coverage["cycles"]) if is_roomy else "",
        count(cost["caused_cycles"]) if (caused or is_roomy) and cost["caused_cycles"] else "",
        count(executions),
        each(cycles / executions if executions and cycles is not None else None),
        count(cost["load_misses"]) if cost["loads"] else "",
        parts.main_cause(cost) if is_roomy else parts.main_cause(cost).partition(" ")[0],
    ]


def _note(text: str) -> list[str]:
    return [""] * 6 + [text]


def span_of(listed: Any) -> str:
    """Here and below, a listing and its rows may be a trace's or samples'."""
    rows = listed["rows"]
    return f"{names.short_file(listed['file'])}:{rows[0]['line']}-{rows[-1]['line']}"


def source_texts(page: Page, rows: Sequence[Any]) -> list[str]:
    """Without their common indent; in a narrow terminal, with one blank for each level."""
    texts, is_roomy = [row["text"] or "" for row in rows], page.width >= ROOMY
    depths = sorted({len(it) - len(it.lstrip()) for it in texts if it})
    indents = {depth: depth - depths[0] if is_roomy else at for at, depth in enumerate(depths)}
    return [it and " " * indents[len(it) - len(it.lstrip())] + it.lstrip() for it in texts]


def explain_lines(page: Page, rows: Sequence[Any]) -> None:
    if rows[0]["text"] is None:
        page.text("The source file is not found: see help directory.", "faint")
    if any(row["state"] == "not_run" for row in rows):
        page.text(
            "Not run: its own instructions never retire, though others may do its work.", "faint"
        )
    if any(row["state"] == "removed" for row in rows):
        page.text("A removed line has no instruction of its own; others may do its work.", "faint")


def functions_of(rows: Sequence[Any]) -> str:
    functions = dict.fromkeys(row["function"] for row in rows if row["function"])
    return ", ".join(functions) or "Instructions"


def source_notes(rows: Sequence[Any]) -> dict[int, str]:
    """What to say before each instruction that starts another line, or follows a gap."""
    notes, place = {}, ""
    for at, row in enumerate(rows):
        here = names.short_source(row) if row["line"] else ""
        if here != place or row["after_gap"]:
            notes[at] = f"{'... ' if row['after_gap'] else ''}{here}  {listing.source_text(row)}"
        place = here
    return notes


def marked_pc(row: Any) -> str:
    return (">" if row["asked"] else "") + str(row["pc"] or "")


def render_source(page: Page, listed: Listing) -> None:
    rows, coverage = listed["rows"], listed["coverage"]
    total = sum(row["cycles"] for row in rows)
    page.spans(
        (span_of(listed), "place"),
        (f" ({names.extent(coverage)} has {counted(coverage['cycles'], 'cycle')})", "faint"),
    )
    texts = source_texts(page, rows)
    table = []
    for at, row in enumerate(rows):
        if row["state"] == "ran":
            margin = _margin(page, row, row["executions"], coverage, caused=False)
        else:
            margin = _note({"removed": "removed", "not_run": "not run"}.get(row["state"], ""))
        table.append([*margin, str(row["line"]), texts[at]])
    page.table([*_COLUMNS, Column("line", style="place"), Column("", True)], table)
    explain_lines(page, rows)
    if total:
        parts.say_what_is_modelled(page, coverage, "causes")


def render_disassembly(page: Page, listed: Disassembly) -> None:
    rows, coverage = listed["rows"], listed["coverage"]
    total = sum(row["cycles"] for row in rows)
    share = f"{percent(total, coverage['cycles'])} of {names.extent(coverage)}"
    page.spans(
        (functions_of(rows), "strong"),
        (f" ({counted(total, 'cycle')}, {share})", "faint"),
    )
    table = []
    for row in rows:
        runs = row["executions"] or 0
        margin = (
            _margin(page, row, runs, coverage, caused=True) if runs or row["cycles"] else _note("")
        )
        table.append([*margin, marked_pc(row), row["text"] or row["name"] or ""])
    columns = [*_COLUMNS, Column("pc", style="faint"), Column("", True)]
    page.table(columns, table, source_notes(rows))
    parts.say_what_is_modelled(page, coverage, "causes", "caused cycles")
