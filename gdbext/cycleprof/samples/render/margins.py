"""Source and disassembly, with samples in the margin."""

from __future__ import annotations

from ...render import margins
from ...render.page import Column, Page
from ..results import Table
from . import figures
from .figures import Label


def render_source(page: Page, listed: Table) -> None:
    rows, coverage = listed["rows"], listed["coverage"]
    estimate = figures.estimate(listed, coverage)
    page.title((margins.span_of(listed), "place"), (f" ({estimate})", "faint"))
    texts = margins.source_texts(page, rows)
    by_line = {row["line"]: text for row, text in zip(rows, texts)}
    labels: list[Label] = [
        (Column("", True), lambda it: "removed" if it["state"] == "removed" else ""),
        (Column("line", style="place"), lambda it: str(it["line"])),
        (Column("", True), lambda it: by_line[it["line"]]),
    ]
    figures.table(page, rows, coverage["value"], labels)
    margins.explain_lines(page, rows)


def render_disassembly(page: Page, listed: Table) -> None:
    rows, coverage = listed["rows"], listed["coverage"]
    modules = list(dict.fromkeys(filter(None, map(figures.foreign_module, rows))))
    page.spans(
        (margins.functions_of(rows), "strong"),
        (f" in {', '.join(modules)}" if modules else "", ""),
        (f" ({figures.estimate(listed, coverage)})", "faint"),
    )
    labels: list[Label] = [
        (Column("pc", style="faint"), margins.marked_pc),
        (Column("", True), lambda it: it["text"] or ""),
    ]
    figures.table(page, rows, coverage["value"], labels, margins.source_notes(rows))
    if not any(row["text"] for row in rows):
        page.text("The code's file is not at hand, so only sampled addresses are listed.", "faint")
    if coverage["skid_corrected"]:
        page.text(
            "A sample that fell just after a load, store or division is moved back to it; "
            "-uncorrected leaves it.",
            "faint",
        )
    elif coverage["unit"] != "faults" and listed["mean_latency"] is None:
        page.text("A sample tends to fall just after the instruction that was slow.", "faint")
