"""The pieces that several reports have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from .. import figures
from ..results import (
    AccessCost,
    AccessCounts,
    Cost,
    Coverage,
    Figure,
    HistoryEntry,
    ObjectRow,
    OverTime,
    Strip,
    Stride,
)
from ..study_results import Spread
from . import names
from .numbers import count, counted, percent
from .page import Column, Page

T = TypeVar("T")

ACCESS_FIGURES = figures.of_objects("objects")
# On a narrow screen, those after the first four give way.
ACCESS_COLUMNS = [
    Column(it["heading"], spare=max(at - 3, 0)) for at, it in enumerate(ACCESS_FIGURES)
]


def first(page: Page, items: Sequence[T], usually: int = 10) -> Sequence[T]:
    """The part of a side list to show: it grows with a limit above the default."""
    return items[: page.limit if page.limit > 10 else usually] if page.limit else items


def of_how_many(shown: int, total: int, which: str = "top") -> str:
    return f"{which} {shown} of {count(total)}" if shown < total else ""


def access_cells(cost: AccessCost) -> list[str]:
    return [count(figures.value(cost, it)) for it in ACCESS_FIGURES]


def modelled_headings(shown: Sequence[Figure]) -> list[str]:
    """Of the counts among them."""
    return [it["heading"] for it in shown if it["modelled"] and not it["in_cycles"]]


def say_what_is_modelled(page: Page, coverage: Coverage, *things: str) -> None:
    """Of a run that was timed on a model, the command's footnote says more."""
    if coverage["modelled_on"]:
        return
    listed = " and ".join(filter(None, (", ".join(things[:-1]), things[-1])))
    page.text(f"{listed[0].upper()}{listed[1:]} are modelled; the rest is measured.", "faint")


def marked(figure: Figure, words: str, is_run_modelled: bool = False) -> str:
    is_modelled = figure["modelled"] or (figure["timed"] and is_run_modelled)
    return f"{words} (modelled)" if is_modelled else words


def remarks(cost: Cost, apart_from: str = "") -> list[str]:
    """As "3 mispredicts", for each such figure of which there is any."""
    return [
        marked(it, counted(value, it["singular"], it["label"]))
        for it in figures.of_code("remarks")
        if it["key"] != apart_from and (value := figures.value(cost, it))
    ]


def largest_first(causes: Mapping[str, float | None]) -> list[tuple[str, float]]:
    return sorted(((name, it) for name, it in causes.items() if it), key=lambda it: -it[1])


def main_cause(cost: Cost) -> str:
    for cause, cycles in largest_first(cost["causes"]):
        return f"{cause} {percent(cycles, cost['cycles'], 0)}"
    return ""


def causes(page: Page, cost: Cost) -> None:
    known = largest_first(cost["causes"])
    total = sum(cycles for _, cycles in known)
    rows = []
    for cause, cycles in known:
        rows.append([cause, page.bar(cycles / total), count(cycles), percent(cycles, total)])
        parts = largest_first(cost["core_causes"]) if cause == "core" else []
        rows += [["", f"  {figures.label(it)}", count(n), percent(n, total)] for it, n in parts]
    for cause, figure in cost["causes"].items():
        rows += [[cause, "unknown; in the rest", "-", "-"]] if figure is None else []
    page.heading("Causes", "modelled, apart from base")
    page.table([Column("", True), Column("", True, "name"), Column(""), Column("")], rows)


def spread(cycles: Spread) -> str:
    return (
        f"min {count(cycles['min'])}, median {count(cycles['median'])}, max {count(cycles['max'])}"
    )


def hidden_misses(cost: AccessCounts) -> int:
    """At least this many fetched a line and are no load misses: stores, and loads that were
    replayed until their line had come."""
    fetched, missed = cost["line_fills"], cost["load_misses"]
    return 0 if fetched is None or missed is None else max(fetched - missed, 0)


def accesses(cost: AccessCounts) -> str:
    parts = []
    if cost["loads"]:
        missed = (
            f"{count(cost['load_misses'])} missed ({percent(cost['load_misses'], cost['loads'])})"
        )
        missed = "misses unknown" if cost["load_misses"] is None else missed
        parts.append(f"{counted(cost['loads'], 'load')}, {missed}")
    if cost["stores"]:
        parts.append(counted(cost["stores"], "store"))
    if cost["atomics"]:
        parts.append(counted(cost["atomics"], "atomic"))
    if hidden := hidden_misses(cost):
        parts.append(f"{counted(hidden, 'hidden miss', 'hidden misses')} (modelled)")
    return "; ".join(parts)


def fills(cost: AccessCounts, kinds: dict[str, int | None]) -> str:
    if cost["line_fills"] is None:
        return "Line fills are unknown without addresses and the cache's geometry"
    listed = ", ".join(f"{count(number)} {kind}" for kind, number in kinds.items() if number)
    return f"{counted(cost['line_fills'], 'line fill')} (modelled)" + (
        f": {listed}" if listed else ""
    )


def strides(found: list[Stride], unit: str = "") -> str:
    def one(stride: Stride, unit: str) -> str:
        share = f" ({stride['share']:.0%})" if stride["share"] < 0.995 else ""
        return f"{stride['bytes']:,}{unit}{share}"

    return ", ".join(map(one, found, (unit, "")))


def objects(page: Page, rows: Sequence[ObjectRow]) -> None:
    shown = first(page, rows, 5)
    page.heading("Objects", of_how_many(len(shown), len(rows)))
    page.table(
        [*ACCESS_COLUMNS, Column("object", True, "name"), Column("kind", True, spare=2)],
        [[*access_cells(row), row["name"], names.object_kind(row, rows)] for row in shown],
    )


def latencies(page: Page, report: OverTime) -> None:
    total = sum(row["loads"] for row in report["latencies"])
    if not total:
        return
    page.heading("Load latency", "cycles")
    page.table(
        [Column("", True), Column(""), Column("", True, "name"), Column(""), Column("")],
        [
            [
                row["served_by"],
                "-".join(map(count, dict.fromkeys((row["shortest"], row["longest"])))),
                page.bar(row["loads"] / total),
                count(row["loads"]),
                percent(row["loads"], total),
            ]
            for row in report["latencies"]
        ],
    )


def strip(page: Page, shown: Strip, events: str, ends: tuple[str, str]) -> None:
    width = min(len(shown["events"]), page.width - 12)
    rows = ((events, shown["events"], "name"), ("misses", shown["misses"], "hot"))
    line = ""
    for label, values, style in (*rows, ("stalls", shown["stalls"], "hot")):
        if values is None:
            continue
        line = page.sparkline(values, width)
        page.spans((f"  {label:<10}", ""), (line, style))
    gap = max(len(line) - len(ends[0]) - len(ends[1]), 1)
    page.spans((" " * 12 + ends[0] + " " * gap + ends[1], "faint"))


def timeline(page: Page, report: OverTime, events: str) -> None:
    coverage = report["coverage"]
    page.heading(f"Over {names.extent(coverage)}")
    ends = (f"cycle {count(coverage['first_cycle'])}", count(coverage["last_cycle"]))
    strip(page, report["timeline"], events, ends)


def _fill_mark(entry: HistoryEntry) -> str:
    if not entry.get("fill"):
        return ""
    return "hidden miss" if entry.get("served_by") == "L1" else "fill"


def _history_cells(entry: HistoryEntry, has_threads: bool, with_lines: bool) -> list[str]:
    is_access = "access" in entry
    return [
        count(entry["cycle"]),
        str(entry["thread"]) if has_threads else "",
        f"{entry['access']:<5} {entry['element']}" if is_access else "",
        (entry.get("served_by") or "-") if is_access else "",
        count(entry.get("latency")) if is_access else "",
        count(entry["stall_cycles"]),
        count(entry["caused_cycles"]),
        names.short_source(entry) if with_lines else "",
        "mispredict" if entry["mispredicted"] else _fill_mark(entry),
    ]


def history(page: Page, report: OverTime, with_lines: bool) -> None:
    entries, total, now = report["history"], report["history_count"], report["now"]
    if not entries:
        page.heading("History", "empty")
        return
    note = of_how_many(len(entries), total, "first" if now is None else "around now,")
    page.heading("History", f"{note}; see -limit, -misses, -cycles" if note else "")
    rows = history_rows(report, with_lines)
    if now is not None:
        rows.insert(entries_past(report), ["now", *[""] * (len(rows[0]) - 1)])
    history_table(page, rows)


def entries_past(report: OverTime) -> int:
    return sum(entry["position"] < (report["now"] or 0) for entry in report["history"])


def history_rows(report: OverTime, with_lines: bool) -> list[list[str]]:
    entries = report["history"]
    has_threads = len({entry["thread"] for entry in entries}) > 1
    return [
        [f"#{number}", *_history_cells(entry, has_threads, with_lines)]
        for number, entry in enumerate(entries, report["history_skipped"] + 1)
    ]


def history_table(page: Page, rows: list[list[str]], title: str = "") -> None:
    columns = [
        Column(title, style="faint"),
        Column("cycle"),
        Column("thread"),
        Column("access", True, "name"),
        Column("served by", True),
        Column("latency"),
        Column("stall"),
        Column("caused", spare=1),
        Column("line", True, "place", spare=2),
        Column("", True, "hot", spare=3),
    ]
    page.table(columns, rows)


def is_untimed(cost: Cost, coverage: Coverage) -> bool:
    """Whether it ran only between the windows of a sampled run, so that its cycles are unknown."""
    return coverage["estimated"] and bool(cost["instructions"]) and not cost["cycles"]
