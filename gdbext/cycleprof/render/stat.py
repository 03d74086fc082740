from __future__ import annotations

from ..study_results import Stat
from . import names, parts
from .numbers import count, counted, duration, each, percent, rate
from .page import Column, Page


def _rates(page: Page, stat: Stat) -> None:
    hertz, seconds = stat["clock_hz"], stat["seconds"]
    rows = [
        ["CPI", each(stat["cpi"]), f"IPC {each(stat['ipc'])}"],
        ["MIPS", each(stat["mips"]), counted(stat["instructions"], "instruction")],
        [
            "MFLOPS",
            each(stat["mflops"]),
            f"{count(stat['flops'])} FLOP, {each(stat['flops_per_cycle'])} a cycle",
        ],
    ]
    page.table([Column("", True, "strong"), Column(""), Column("", True, "faint")], rows)
    if hertz is None or seconds is None:
        page.text("Rates need a clock: -clock 2GHz, or set prof clock.", "faint", "  ")
    else:
        time = duration(seconds)
        page.text(f"{time} at {rate(hertz)} (from {stat['clock_source']})", "faint", "  ")


def _own_code(page: Page, stat: Stat) -> None:
    own, total = stat["own"], sum(it or 0 for it in stat["causes"].values())
    if own is None:
        page.text("With no debug information, which code is your own is unknown.", "faint")
        return
    page.heading("Whose code", "yours has line information outside system libraries")
    costs = [
        ("(your own)", own),
        *(
            (it["name"] or "(no symbol)", it)
            for it in parts.first(page, stat["other_functions"], 5)
        ),
    ]
    page.table(
        [
            *map(Column, ("cycles", "share", "instructions", "CPI")),
            Column("function", True, "name"),
        ],
        [
            [
                count(cost["cycles"]),
                percent(cost["cycles"], total),
                count(cost["instructions"]),
                each(cost["cycles"] / cost["instructions"] if cost["instructions"] else None),
                name,
            ]
            for name, cost in costs
        ],
    )


def render_stat(page: Page, stat: Stat) -> None:
    coverage = stat["coverage"]
    region = coverage["focus"] or names.extent(coverage)
    region = region[0].upper() + region[1:]
    if not stat["instructions"]:
        timed = " in the windows that were timed" if coverage["estimated"] else ""
        page.text(f"{region}: nothing retires there{timed}.")
        return
    passes = "" if stat["passes"] is None else f" in {counted(stat['passes'], 'pass', 'passes')}"
    page.text(f"{region}: {counted(stat['cycles'], 'cycle')}{passes}", "strong")
    if stat["partial_passes"] and stat["partial_passes"] == stat["passes"]:
        page.text("No pass is whole: the region's start or its end is never seen.", "hot")
    elif stat["partial_passes"]:
        page.text(
            f"{counted(stat['partial_passes'], 'pass is', 'passes are')} partial: cut by a return, "
            "or by an end of the trace or the selection.",
            "hot",
        )
    if stat["pass_cycles"] and stat["pass_cycles"]["count"] > 1:
        page.text(f"Cycles for each pass: {parts.spread(stat['pass_cycles'])}")
    _rates(page, stat)
    facts = (parts.accesses(stat), *parts.remarks(stat, apart_from="flops"))
    page.text("; ".join(filter(None, facts)))
    parts.causes(page, stat)
    _own_code(page, stat)
