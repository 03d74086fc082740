"""Sampled figures. Each is in its event's own unit, and stands beside its count of samples."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

from ... import session
from ...render import listing, names, parts
from ...render.numbers import amount, count, counted, each, milliseconds, percent
from ...render.page import Column, Page
from ...results import Source
from ..results import Amount, Answer, Coverage, Names, OverTime, Row

Label = tuple[Column, Callable[[Row], str]]


def figure(value: float, unit: str) -> str:
    """Beneath a column's `title`."""
    return milliseconds(value) if unit == "ns" else f"{value:,.0f}"


def title(unit: str) -> str:
    return "time" if unit == "ns" else unit


def extent(coverage: Coverage) -> str:
    return "the run" if coverage["whole_run"] else "the selection"


def is_complete(coverage: Coverage) -> bool:
    """Every event was sampled, so nothing is left to chance."""
    return coverage["unit"] not in ("samples", "ns") and coverage["value"] == coverage["samples"]


def estimate(part: Amount, coverage: Coverage) -> str:
    """With two standard deviations, if the count of samples is Poisson's."""
    unit, samples = part["unit"], counted(part["samples"], "sample")
    share = f"{percent(part['value'], coverage['value'])} of {extent(coverage)}"
    if unit == "samples" or not part["samples"]:
        return f"{samples}, {share}"
    error = figure(2 * part["value"] / math.sqrt(part["samples"]), unit)
    margin = "" if is_complete(coverage) else f" +/- {error}"
    return f"{amount(part['value'], unit)}{margin} from {samples}, {share}"


def footnote(page: Page, answer: Answer, has_options: bool = True) -> None:
    coverage = answer["coverage"]
    kind = "one for each event" if is_complete(coverage) else "so figures are estimates"
    others = ", ".join(coverage["other_events"])
    page.text(
        f"Sampled: {counted(coverage['samples'], 'sample')} of {answer['event']}, {kind}."
        + (f" -event chooses {others}." if others and has_options else ""),
        "faint",
    )


def place(row: Source) -> str:
    """Its line, or failing that its function."""
    if row["line"] or not (row["function"] or "(").startswith("(no symbol"):
        return names.short_source(row)
    return row["function"] or ""


def foreign_module(row: Names) -> str:
    module = row.get("module", "")
    return "" if module == session.program_name() else module


def address(row: Names) -> str:
    """As the commands take it."""
    return row["pc"] if row["in_program"] else f"{row['module']}+{row['pc']}"


def instruction_text(row: Names) -> str:
    return listing.instruction_at(row["pc"], row["module"])


LINE: Label = Column("line", True, "place"), place
MODULE: Label = Column("module", True, spare=3), foreign_module
SOURCE: Label = Column("", True, "faint", spare=4), listing.source_text
PC: Label = Column("pc"), address
INSTRUCTION: Label = Column("", True), instruction_text
ACCESSED: Label = Column("accesses", True, "name", spare=2), lambda it: it.get("type", "")
OBJECT: tuple[Label, ...] = (
    (Column("object", True, "name"), lambda it: it["name"]),
    (Column("kind", True, spare=2), lambda it: it["kind"]),
    (Column("bytes", spare=4), lambda it: count(it["size"]) if "size" in it else ""),
    MODULE,
)


def _cells(row: Row, whole: int) -> list[str]:
    unit, inclusive = row["unit"], row["inclusive"]
    is_hit = row["samples"] > 0
    return [
        figure(row["value"], unit) if is_hit and unit != "samples" else "",
        percent(row["value"], whole) if is_hit else "",
        count(row["samples"]) if is_hit else "",
        percent(inclusive["value"], whole) if inclusive and inclusive["samples"] else "",
        count(inclusive["samples"]) if inclusive and inclusive["samples"] else "",
        count(row["miss_samples"]) if row["load_samples"] else "",
        "" if row["mean_latency"] is None else each(row["mean_latency"]),
    ]


def table(
    page: Page,
    rows: Sequence[Row],
    whole: int,
    labels: Sequence[Label],
    notes: Mapping[int, str] | None = None,
) -> None:
    """Shares are of `whole`. A row with no samples has no figures: its cost is small, not 0."""
    if not rows:
        return
    columns = [
        *map(Column, (title(rows[0]["unit"]), "share", "samples", "inclusive")),
        Column("(samples)", style="faint"),
        Column("missed", spare=1),
        Column("mean latency"),
    ]
    page.table(
        [*columns, *(column for column, _ in labels)],
        [[*_cells(row, whole), *(text(row) for _, text in labels)] for row in rows],
        notes,
    )


def section(
    page: Page, heading: str, rows: Sequence[Row], whole: int, labels: Sequence[Label]
) -> None:
    shown = parts.first(page, rows, 8)
    if shown:
        page.heading(heading, parts.of_how_many(len(shown), len(rows)))
        table(page, shown, whole, labels)


def levels(page: Page, report: OverTime) -> None:
    rows = sorted(report["latencies"], key=lambda it: -it["samples"])
    if not rows:
        return
    page.heading("Served by", "latency in cycles")
    page.table(
        [
            Column("", True),
            Column("", True, "name"),
            *map(Column, ("samples", "share", "shortest", "mean", "longest")),
        ],
        [
            [
                row["served_by"],
                page.bar(row["samples"] / report["samples"], 12),
                count(row["samples"]),
                percent(row["samples"], report["samples"]),
                count(row["shortest"]),
                each(row["mean_latency"]),
                count(row["longest"]),
            ]
            for row in rows
        ],
    )
    page.text("These are no hit ratios: a processor may sample only slow loads.", "faint", "  ")


def timeline(page: Page, report: OverTime) -> None:
    coverage, samples = report["coverage"], report["timeline"]["samples"]
    page.heading(f"Over {extent(coverage)}")
    line = page.sparkline(samples, min(len(samples), page.width - 12))
    page.spans(("  samples   ", ""), (line, "name"))
    first, last = milliseconds(coverage["first_ns"]), milliseconds(coverage["last_ns"])
    page.spans((" " * 12 + first + " " + last.rjust(len(line) - len(first) - 1), "faint"))


def history(page: Page, report: OverTime, with_lines: bool) -> None:
    """Only of samples with addresses: the others would show nothing but their times."""
    entries = report["history"]
    if not any(it["element"] for it in entries):
        return
    note = parts.of_how_many(len(entries), report["history_count"], "first")
    page.heading("History of samples", note and f"{note}; see -limit, -time")
    has_threads = len({it["thread"] for it in entries}) > 1
    page.table(
        [
            Column("at"),
            Column("thread", spare=3),
            Column("access", True),
            Column("element", True, "name"),
            Column("address", style="faint", spare=4),
            Column("served by", True),
            Column("latency"),
            Column("line", True, "place", spare=2),
        ],
        [
            [
                milliseconds(it["time_ns"], 3),
                str(it["thread"]) if has_threads else "",
                it["access"] or "",
                it["element"] or "-",
                it.get("address") or "-",
                it["served_by"] or "",
                count(it["latency"]) if it["latency"] else "",
                place(it) if with_lines else "",
            ]
            for it in entries
        ],
    )
