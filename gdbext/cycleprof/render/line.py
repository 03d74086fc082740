from __future__ import annotations

from ..results import Blame, LineReport
from . import listing, names, parts
from .numbers import count, counted, percent
from .page import Column, Page


def place(report: LineReport) -> str:
    return report["pc"] or names.short_source(report)


def within(report: LineReport) -> str:
    functions = report["functions"] or list(filter(None, [report["function"]]))
    more = f" and {len(functions) - 1} more" if len(functions) > 1 else ""
    return f" in {names.short_name(functions[0])}{more}" if functions else ""


def never_retires(report: LineReport) -> str:
    return f"This line has code, but none of it retires in {names.extent(report['coverage'])}."


def cost(report: LineReport) -> str:
    coverage, executions = report["coverage"], report["executions"]
    if parts.is_untimed(report, coverage):
        return f"{counted(executions, 'execution')}, and none was timed. Record it with --func."
    share = f"{percent(report['cycles'], coverage['cycles'])} of {names.extent(coverage)}"
    runs = counted(executions, "execution")
    runs += f" in {report['copies']} copies" if report["copies"] > 1 else ""
    runs += f", {report['cycles'] / executions:,.1f} cycles each" if executions > 1 else ""
    cpi = "" if report["cpi"] is None else f"; CPI {report['cpi']:.2f}"
    return f"{counted(report['cycles'], 'cycle')}, {share}; {runs}{cpi}"


def _figures(page: Page, report: LineReport) -> None:
    page.text(cost(report))
    own = report["self"]
    if own["instructions"] != report["instructions"]:
        own_cycles = counted(own["cycles"], "cycle")
        page.text(f"Its own instructions take {own_cycles}; the rest is code inlined into it")
    facts = [parts.accesses(report)]
    if report["strides"]:
        facts.append(f"stride {parts.strides(report['strides'], unit=' bytes')}")
    facts += parts.remarks(report)
    page.text("; ".join(filter(None, facts)))
    if report["loads"] or report["stores"]:
        page.text(parts.fills(report, report["fill_kinds"]))


def _blames(page: Page, title: str, blames: list[Blame], are_culprits: bool) -> None:
    if not blames:
        return
    shown = parts.first(page, blames, 3)
    total = counted(sum(it["cycles"] for it in blames), "cycle")
    page.heading(
        title, "; ".join(filter(None, (total, parts.of_how_many(len(shown), len(blames)))))
    )
    rows = []
    for it in shown:
        what = f"loads of {it['object']}" if it["object"] else "mispredicts"
        where = f"{names.short_source(it)} ({it['pc']})" if are_culprits else names.short_source(it)
        rows.append(
            [count(it["cycles"]), f"{what} at {where}" if are_culprits else f"{where}, by {what}"]
        )
    page.table([Column(""), Column("", True)], rows)


def _instructions(page: Page, report: LineReport) -> None:
    rows = report["insns"]
    costliest = parts.first(page, sorted(rows, key=lambda it: -it["cycles"]), 8)
    shown = sorted(costliest, key=lambda it: int(it["pc"] or "0", 16))
    page.heading("Instructions", parts.of_how_many(len(shown), len(rows)))
    page.table(
        [*map(Column, ("cycles", "caused", "runs", "misses", "pc")), Column("", True)],
        [
            [
                *map(count, (it["cycles"], it["caused_cycles"], it["executions"])),
                count(it["load_misses"]) if it["loads"] else "",
                it["pc"] or "",
                text,
            ]
            for it, text in zip(shown, listing.disassembly(shown))
        ],
    )


def details(page: Page, report: LineReport) -> None:
    parts.causes(page, report)
    _blames(page, "Stalled by", report["culprits"], are_culprits=True)
    _blames(page, "Caused stalls at", report["victims"], are_culprits=False)
    _instructions(page, report)
    if report["objects"]:
        parts.objects(page, report["objects"])
    parts.latencies(page, report)
    parts.timeline(page, report, "runs")


def render_line(page: Page, report: LineReport) -> None:
    text = listing.source_text(report)
    page.title((place(report), "place"), (within(report), ""), (text and f":  {text}", "strong"))
    if not report["insns"]:
        page.text(never_retires(report))
        return
    _figures(page, report)
    details(page, report)
    parts.history(page, report, with_lines=False)
