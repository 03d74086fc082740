"""Where branches went."""

from __future__ import annotations

import string

from ..study_results import Jump, Jumps
from . import listing, names, parts
from .numbers import count, counted, percent
from .page import Column, Page


def _jump(page: Page, jump: Jump) -> None:
    targets = jump["targets"]
    runs = sum(it["count"] for it in targets)
    shown = parts.first(page, targets)
    text = listing.instruction_at(jump["pc"]) or jump["name"]
    notes = (counted(runs, "execution"), parts.of_how_many(len(shown), len(targets)))
    page.heading(f"{jump['pc']}  {text}", "; ".join(filter(None, notes)))
    letters = string.ascii_lowercase.ljust(len(shown), "?")
    page.table(
        [
            *map(Column, ("", "count", "share", "mispredicts", "target")),
            Column("line", True, "place"),
            Column("", True, "faint", spare=1),
        ],
        [
            [
                ("T" if it["taken"] else "N") if jump["conditional"] else letter,
                count(it["count"]),
                percent(it["count"], runs),
                count(it["mispredicts"]),
                it["pc"],
                names.short_source(it),
                listing.source_text(it),
            ]
            for letter, it in zip(letters, shown)
        ],
    )
    page.text(f"pattern: {jump['pattern']}", indent="  ")


def render_jumps(page: Page, report: Jumps) -> None:
    rows = report["rows"]
    if not rows:
        page.text(f"No branch or indirect jump runs there in {names.extent(report['coverage'])}.")
        return
    page.text(
        f"{names.short_source(rows[0])}: {counted(len(rows), 'branch', 'branches')}", "strong"
    )
    for jump in rows:
        _jump(page, jump)
