"""Source and disassembly, with samples in the margin."""

from __future__ import annotations

from ...render import listing, names
from ...render.margins import ROOMY, reindented
from ...render.page import Column, Page
from ..results import Table
from . import figures
from .figures import Label


def render_source(page: Page, listed: Table) -> None:
    rows, coverage = listed["rows"], listed["coverage"]
    span = f"{names.short_file(listed['file'] or '')}:{rows[0]['line']}-{rows[-1]['line']}"
    page.title((span, "place"), (f" ({figures.estimate(listed, coverage)})", "faint"))
    texts = reindented([row["text"] or "" for row in rows], page.width >= ROOMY)
    by_line = {row["line"]: text for row, text in zip(rows, texts)}
    labels: list[Label] = [
        (Column("", True), lambda it: "removed" if it["state"] == "removed" else ""),
        (Column("line", style="place"), lambda it: str(it["line"])),
        (Column("", True), lambda it: by_line[it["line"]]),
    ]
    figures.table(page, rows, coverage["value"], labels)
    if rows[0]["text"] is None:
        page.text("The source file is not found: see help directory.", "faint")
    if any(row["state"] == "removed" for row in rows):
        page.text("A removed line has no instruction of its own; others may do its work.", "faint")


def render_disassembly(page: Page, listed: Table) -> None:
    rows, coverage = listed["rows"], listed["coverage"]
    functions = list(dict.fromkeys(row["function"] for row in rows if row["function"]))
    modules = list(dict.fromkeys(filter(None, map(figures.foreign_module, rows))))
    page.spans(
        (", ".join(functions) or "Instructions", "strong"),
        (f" in {', '.join(modules)}" if modules else "", ""),
        (f" ({figures.estimate(listed, coverage)})", "faint"),
    )
    notes, place = {}, ""
    for at, row in enumerate(rows):
        here = names.short_source(row) if row["line"] else ""
        if here != place or row["after_gap"]:
            notes[at] = f"{'... ' if row['after_gap'] else ''}{here}  {listing.source_text(row)}"
        place = here
    labels: list[Label] = [
        (Column("pc", style="faint"), lambda it: (">" if it["asked"] else "") + it["pc"]),
        (Column("", True), lambda it: it["text"] or ""),
    ]
    figures.table(page, rows, coverage["value"], labels, notes)
    if not any(row["text"] for row in rows):
        page.text("The code's file is not at hand, so only sampled addresses are listed.", "faint")
    if coverage["unit"] != "faults" and listed["mean_latency"] is None:
        page.text("A sample tends to fall just after the instruction that was slow.", "faint")
