from __future__ import annotations

from .. import figures
from ..study_results import Call, Caller, FunctionReport, TreeRow
from . import names, parts
from .numbers import count, counted, each, percent
from .page import Column, Page

_DEEPEST_INDENT = 12


def _headline(page: Page, report: FunctionReport) -> None:
    facts = [names.short_source(report)] if report["line"] else []
    facts += [f"{len(report['instances'])} instances"] if len(report["instances"]) > 1 else []
    kinds = [
        f"{'all' if number == report['calls'] > 1 else count(number)} {kind}"
        for kind, number in (
            ("recursive", report["recursive_calls"]),
            ("inlined", report["inlined_calls"]),
            ("partial", report["partial_calls"]),
        )
        if number
    ]
    calls = counted(report["calls"], "call") + (f" ({', '.join(kinds)})" if kinds else "")
    page.text(
        f"{report['name']}{' (' + ', '.join(facts) + ')' if facts else ''}: {calls}", "strong"
    )


def _figures(page: Page, report: FunctionReport) -> None:
    coverage, inclusive = report["coverage"], report["inclusive"]
    rows = (
        ("inclusive", inclusive),
        ("self", report["self"]),
        ("  of that, inlined", report["inlined"]),
    )
    shown = figures.of_code("functions")
    page.table(
        [
            Column("", True),
            *map(Column, ("cycles", f"of {names.extent(coverage)}", "instructions", "CPI")),
            *(Column(parts.marked(it, it["heading"]), spare=at) for at, it in enumerate(shown)),
        ],
        [
            [
                label,
                count(cost["cycles"]),
                percent(cost["cycles"], coverage["cycles"]),
                count(cost["instructions"]),
                each(cost["cycles"] / cost["instructions"] if cost["instructions"] else None),
                *(count(figures.value(cost, it)) for it in shown),
            ]
            for label, cost in rows
            if cost["cycles"] or label == "self"
        ],
    )
    spread, first, later = (
        report["call_cycles"],
        report["first_call_cycles"],
        report["later_call_cycles"],
    )
    if spread and spread["count"] > 1:
        which = "whole call" if report["partial_calls"] else "call"
        page.text(f"Cycles for each {which}: {parts.spread(spread)}")
    if first is not None and later:
        rest = count(later["median"])
        page.text(f"The first call takes {count(first)}; the median of the rest is {rest}")
    if report["inlined_calls"]:
        page.text("Where one inlined call ends and the next begins is inferred.", "faint")


def _arguments(call: Call) -> str:
    return ", ".join(f"{it['name']}={it['value'] or '-'}" for it in call["arguments"] or [])


def _calls(page: Page, report: FunctionReport) -> None:
    calls, slowest = report["per_call"], report["slowest"]
    note = parts.of_how_many(len(calls), report["calls"], "first")
    labelled = [(str(number), call) for number, call in enumerate(calls, 1)]
    if slowest and slowest not in calls:
        labelled.append(("max", slowest))
    page.heading("Calls", note and f"{note}; see -limit")
    has_threads = len({call["thread"] for _, call in labelled}) > 1
    page.table(
        [
            Column("", style="faint"),
            *map(Column, ("start", "thread", "cycles")),
            Column("instructions", spare=2),
            Column("from", True, "place", spare=1),
            Column("", True, "hot"),
            Column("arguments", True, "name"),
        ],
        [
            [
                label,
                count(call["start_cycle"]),
                str(call["thread"]) if has_threads else "",
                count(call["cycles"]),
                count(call["instructions"]),
                names.short_source(call["caller"]) if call["caller"]["function"] else "",
                "partial" if call["partial"] else "unwound" if call["unwound"] else "",
                _arguments(call),
            ]
            for label, call in labelled
        ],
    )


def _how(caller: Caller) -> str:
    kinds = (
        ("recursive", caller["recursive"]),
        ("inlined", caller["inlined"]),
        ("tail call", caller["tail_call"]),
    )
    return ", ".join(kind for kind, holds in kinds if holds)


def _callers(page: Page, report: FunctionReport) -> None:
    callers = report["callers"]
    if not any(it["function"] for it in callers):
        return
    shown = parts.first(page, callers)
    page.heading("Callers", parts.of_how_many(len(shown), len(callers)))
    page.table(
        [
            *map(Column, ("cycles", "share", "calls")),
            Column("function", True, "name"),
            Column("line", True, "place"),
            Column("", True, "faint"),
        ],
        [
            [
                "" if it["cycles"] is None else count(it["cycles"]),
                ""
                if it["cycles"] is None
                else percent(it["cycles"], report["inclusive"]["cycles"]),
                count(it["calls"]),
                names.short_name(it["function"] or "(unknown)"),
                names.short_source(it) if it["line"] else "",
                _how(it),
            ]
            for it in shown
        ],
    )


def _tree_label(row: TreeRow) -> str:
    notes = ["inlined"] if row["inlined"] else []
    notes += ["recursive"] if row["recursive_calls"] else []
    indent = "  " * min(row["depth"], _DEEPEST_INDENT)
    return (
        indent
        + names.short_name(row["function"] or "(no symbol)")
        + (f" ({', '.join(notes)})" if notes else "")
    )


def _tree(page: Page, report: FunctionReport) -> None:
    rows = report["tree"]
    if len(rows) == 1:
        return
    # A caller costs no less than its callee, so the costliest rows make a tree.
    ranked = sorted(range(len(rows)), key=lambda at: -rows[at]["cycles"])
    shown = [rows[at] for at in sorted(parts.first(page, ranked, 20))]
    note = parts.of_how_many(len(shown), len(rows))
    page.heading("Call tree", note and f"{note}; see -limit")
    page.table(
        [*map(Column, ("cycles", "share", "self", "calls")), Column("function", True, "name")],
        [
            [
                count(row["cycles"]),
                percent(row["cycles"], rows[0]["cycles"]),
                count(row["self_cycles"]),
                count(row["calls"]),
                _tree_label(row),
            ]
            for row in shown
        ],
    )


def render_function(page: Page, report: FunctionReport) -> None:
    if not report["calls"]:
        page.text(f"{report['name']} does not run in {names.extent(report['coverage'])}.")
        return
    if not report["inclusive"]["instructions"] and report["coverage"]["estimated"]:
        calls = counted(report["calls"], "call")
        page.text(f"{report['name']} has {calls}, and none was timed. Record it with --func.")
        return
    _headline(page, report)
    _figures(page, report)
    parts.causes(page, report["inclusive"])
    _calls(page, report)
    _callers(page, report)
    _tree(page, report)
