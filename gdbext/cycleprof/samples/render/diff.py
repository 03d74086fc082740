"""Recordings side by side, with the change that chance alone may bring."""

from __future__ import annotations

from collections.abc import Sequence

from ...render import names, parts
from ...render.numbers import amount, count, counted, percent
from ...render.page import Column, Page
from ..results import Diff, DiffRow
from . import figures


def _titles(row: DiffRow) -> list[str]:
    runs = len(row["runs"])
    return ["before", "after"] if runs == 2 else [f"run {at + 1}" for at in range(runs)]


def _sign(change: int) -> str:
    return "-" if change < 0 else "+" if change > 0 else ""


def _is_chance(row: DiffRow) -> bool:
    return row["noise"] is not None and 0 < row["noise"] >= abs(row["change"])


def _line_label(row: DiffRow) -> str:
    places = dict.fromkeys(figures.place(it) for it in row["runs"] if it["line"] or it["function"])
    return " -> ".join(places)


def _table(page: Page, heading: str, rows: Sequence[DiffRow], total: int) -> None:
    changed = [it for it in rows if len({run["value"] for run in it["runs"]}) > 1]
    if not changed:
        return
    unit = changed[0]["before"]["unit"]
    page.heading(heading, parts.of_how_many(len(changed), total))
    page.table(
        [
            *map(Column, ("change", *_titles(changed[0]), "samples")),
            Column("", True, "place"),
            Column("", True, "faint"),
        ],
        [
            [
                _sign(row["change"]) + figures.figure(abs(row["change"]), unit),
                *(
                    figures.figure(it["value"], unit) if it["samples"] else "-"
                    for it in row["runs"]
                ),
                " / ".join(count(it["samples"]) for it in row["runs"]),
                _line_label(row) if heading == "Lines" else names.short_name(row.get("name", "")),
                "noise" if _is_chance(row) else "",
            ]
            for row in changed
        ],
    )


def render_diff(page: Page, result: Diff) -> None:
    total, unit = result["total"], result["coverage"]["unit"]
    runs, change = total["runs"], total["change"]
    growth = _sign(change) + percent(abs(change), total["before"]["value"])
    verdict = f"{_sign(change)}{amount(abs(change), unit)} of {result['event']} ({growth})"
    page.text(
        ("" if len(runs) == 2 else f"Run {len(runs)} against run 1: ")
        + (verdict if change else f"No change in {result['event']}")
        + (": within the noise of sampling" if change and _is_chance(total) else ""),
        "strong",
    )
    for title, run in zip(_titles(total), runs):
        size = f"{amount(run['value'], unit)} from {counted(run['samples'], 'sample')}"
        page.labelled(title, [f"{run['trace']}: {size}"], "faint")
    if len({run["has_kernel"] for run in runs}) > 1:
        page.text("Only some of these runs sampled the kernel, so their totals differ.", "hot")
    if unit == "samples":
        page.text("With no periods, counts compare only if the runs were sampled alike.", "hot")
    _table(page, "Functions", result["functions"], result["function_count"])
    _table(page, "Lines", result["lines"], result["line_count"])
    if result["objects"] is not None:
        _table(page, "Objects", result["objects"], result["object_count"])
    if total["noise"]:
        page.text(
            "Noise is a change that sampling alone may bring. Real runs also vary in themselves.",
            "faint",
        )
