"""Source and disassembly, with costs in the margin."""

from __future__ import annotations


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
    is_roomy = page.width >= ROOMY
    return [
        count(cost["cycles"]),
        percent(cost["cycles"], coverage["cycles"]) if is_roomy else "",
        count(cost["caused_cycles"]) if (caused or is_roomy) and cost["caused_cycles"] else "",
        count(executions),
        each(cost["cycles"] / executions if executions else None),
        count(cost["load_misses"]) if cost["loads"] else "",
        parts.main_cause(cost) if is_roomy else parts.main_cause(cost).partition(" ")[0],
    ]


def _note(text: str) -> list[str]:
    return [""] * 6 + [text]


def reindented(texts: list[str], is_roomy: bool) -> list[str]:
    """Without their common indent; in a narrow terminal, with one blank for each level."""
    depths = sorted({len(it) - len(it.lstrip()) for it in texts if it})
    indents = {depth: depth - depths[0] if is_roomy else at for at, depth in enumerate(depths)}
    return [it and " " * indents[len(it) - len(it.lstrip())] + it.lstrip() for it in texts]


def render_source(page: Page, listed: Listing) -> None:
    rows, coverage = listed["rows"], listed["coverage"]
    total = sum(row["cycles"] for row in rows)
    span = f"{names.short_file(listed['file'])}:{rows[0]['line']}-{rows[-1]['line']}"
    page.spans(
        (span, "place"),
        (f" ({names.extent(coverage)} has {counted(coverage['cycles'], 'cycle')})", "faint"),
    )
    texts = reindented([row["text"] or "" for row in rows], page.width >= ROOMY)
    table = []
    for at, row in enumerate(rows):
        if row["state"] == "ran":
            margin = _margin(page, row, row["executions"], coverage, caused=False)
        else:
            margin = _note({"removed": "removed", "not_run": "not run"}.get(row["state"], ""))
        table.append([*margin, str(row["line"]), texts[at]])
    page.table([*_COLUMNS, Column("line", style="place"), Column("", True)], table)
    if rows[0]["text"] is None:
        page.text("The source file is not found: see help directory.", "faint")
    if any(row["state"] == "not_run" for row in rows):
        page.text(
            "Not run: its own instructions never retire, though others may do its work.", "faint"
        )
    if any(row["state"] == "removed" for row in rows):
        page.text("A removed line has no instruction of its own; others may do its work.", "faint")
    if total:
        page.text("Causes are modelled; the rest is measured.", "faint")


def render_disassembly(page: Page, listed: Disassembly) -> None:
    rows, coverage = listed["rows"], listed["coverage"]
    functions = list(dict.fromkeys(row["function"] for row in rows if row["function"]))
    total = sum(row["cycles"] for row in rows)
    share = f"{percent(total, coverage['cycles'])} of {names.extent(coverage)}"
    page.spans(
        (", ".join(functions) or "Instructions", "strong"),
        (f" ({counted(total, 'cycle')}, {share})", "faint"),
    )
    table: list[list[str]] = []
    notes, place = {}, ""
    for row in rows:
        here = names.short_source(row) if row["line"] else ""
        if here != place or row["after_gap"]:
            notes[
                len(table)
            ] = f"{'... ' if row['after_gap'] else ''}{here}  {listing.source_text(row)}"
        place = here
        runs = row["executions"] or 0
        margin = (
            _margin(page, row, runs, coverage, caused=True) if runs or row["cycles"] else _note("")
        )
        table.append(
            [
                *margin,
                (">" if row["asked"] else "") + (row["pc"] or ""),
                row["text"] or row["name"] or "",
            ]
        )
    page.table([*_COLUMNS, Column("pc", style="faint"), Column("", True)], table, notes)
    page.text("Causes and caused cycles are modelled; the rest is measured.", "faint")
