from __future__ import annotations

from collections.abc import Sequence

from ..results import Eviction, Group, SharedLine, VarReport
from . import names, parts
from .numbers import count, counted, percent, size
from .page import Column, Page


def _headline(page: Page, report: VarReport) -> None:
    facts = [report["type"] or ""]
    blocks, length = report["blocks"], report["size"]
    if blocks and blocks > 1 and length:
        is_uniform = (report["allocated_bytes"] or 0) >= blocks * length
        facts.append(f"{count(blocks)} blocks of {'' if is_uniform else 'up to '}{size(length)}")
    elif length:
        facts.append(size(length) + (f" at {report['address']}" if report["address"] else ""))
    described = ", ".join(filter(None, facts))
    page.title(
        (report["name"], "name"),
        (f" ({names.object_kind(report)})", ""),
        (described and f": {described}", "strong"),
    )


def _evictions(verb: str, found: list[Eviction] | None, name: str) -> str:
    listed = [
        f"{'itself' if it['object'] == name else it['object']} {count(it['lines'])}"
        for it in found or []
    ]
    return f"{verb} {', '.join(listed[:3])}" if listed else ""


def _figures(page: Page, report: VarReport) -> None:
    coverage = report["coverage"]
    page.text(parts.accesses(report))
    share = f"{percent(report['stall_cycles'], coverage['cycles'])} of {names.extent(coverage)}"
    if report["stall_cycles"] is not None:
        page.text(f"{counted(report['stall_cycles'], 'stall cycle')} (modelled), {share}")
    page.text(parts.fills(report, report["fill_kinds"]))
    if report["used_share"] is not None:
        page.text(f"{report['used_share']:.1%} of the fetched bytes were used", indent="  ")
    loss = "eviction or invalidation" if report["fill_kinds"]["coherence"] else "eviction"
    refills = _evictions(f"refills after {loss} by:", report["evicted_by"], report["name"])
    page.text(refills, indent="  ")
    page.text(_evictions("lines that it evicts:", report["evicts"], report["name"]), indent="  ")


def _sharing(page: Page, lines: Sequence[SharedLine]) -> None:
    for line in lines:
        kind = "False sharing" if line["false_sharing"] else "Sharing"
        fills = counted(line["coherence_fills"], "coherence fill")
        page.heading(f"{kind} of the line at {line['address']}", "modelled")
        page.text(
            f"{fills}, {count(line['false_fills'])} for bytes that no other core wrote", indent="  "
        )
        busiest = parts.first(
            page, sorted(line["users"], key=lambda it: -it["stores"] - it["loads"])
        )
        page.table(
            [
                *map(Column, ("thread", "stores", "loads", "byte")),
                Column("element", True, "name"),
                Column("line", True, "place"),
            ],
            [
                [
                    str(it["thread"]),
                    *map(count, (it["stores"], it["loads"], it["offset"])),
                    it["element"],
                    names.short_source(it),
                ]
                for it in line["users"]
                if it in busiest
            ],
        )


def _field_place(group: Group) -> list[str]:
    if "bit_size" in group:
        return [
            f"{count(group['offset'])}.{group['bit_offset']}",
            counted(group["bit_size"], "bit"),
        ]
    return [count(group["offset"]), count(group["size"])]


def _fields(page: Page, groups: list[Group]) -> None:
    page.heading("By field")
    rows = []
    for group in groups:
        is_touched = group["loads"] or group["stores"] or group["atomics"]
        note = group.get("type", "") + ("" if is_touched else " (untouched)")
        rows.append([*parts.access_cells(group), *_field_place(group), group["label"], note])
    described = [
        Column("offset"),
        Column("size"),
        Column("field", True, "name"),
        Column("type", True),
    ]
    page.table([*parts.ACCESS_COLUMNS, *described], rows)


def _slices(page: Page, report: VarReport) -> None:
    groups, total = report["groups"], report["group_count"]
    if total == 1 and groups[0]["label"] == report["name"]:
        return
    shown = parts.first(page, groups, 16)
    if len(shown) < total:
        by_cost = sorted(
            groups,
            key=lambda it: (
                it["stall_cycles"] or 0,
                it["load_misses"] or 0,
                (it["loads"] or 0) + (it["stores"] or 0),
            ),
            reverse=True,
        )
        shown = parts.first(page, by_cost, 5)
    note = parts.of_how_many(len(shown), total)
    page.heading(f"By {report['grouped_by']}", note and f"{note} touched; see -limit, -by")
    page.table(
        [*parts.ACCESS_COLUMNS, Column(report["grouped_by"], True, "name")],
        [[*parts.access_cells(group), group["label"]] for group in shown],
    )


def _lines(page: Page, report: VarReport) -> None:
    shown = parts.first(page, report["lines"], 8)
    page.heading("Lines", parts.of_how_many(len(shown), len(report["lines"])))
    described = [
        Column("stride", True),
        Column("line", True, "place"),
        Column("function", True, "name", spare=2),
    ]
    page.table(
        [*parts.ACCESS_COLUMNS, *described],
        [
            [
                *parts.access_cells(it),
                parts.strides(it["strides"][:1]),
                names.short_source(it),
                (it["line"] and it["function"]) or "",
            ]
            for it in shown
        ],
    )


def render_var(page: Page, report: VarReport) -> None:
    _headline(page, report)
    if not report["lines"]:
        page.text(f"No instruction accesses it in {names.extent(report['coverage'])}.")
        return
    _figures(page, report)
    _sharing(page, parts.first(page, report["sharing"] or [], 3))
    if report["grouped_by"] == "field":
        _fields(page, report["groups"])
    else:
        _slices(page, report)
    if len(report["heat"]["events"]) > 16:
        page.heading("Across its bytes")
        parts.strip(page, report["heat"], "accesses", ("offset 0", count(report["size"])))
    if len(report["objects"]) > 1 or (
        report["kind"] == "range" and report["objects"][0]["kind"] != "range"
    ):
        parts.objects(page, report["objects"])
    _lines(page, report)
    parts.latencies(page, report)
    parts.timeline(page, report, "accesses")
    parts.history(page, report, with_lines=True)
