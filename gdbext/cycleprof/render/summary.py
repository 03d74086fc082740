from __future__ import annotations

from .. import figures
from ..results import Figure, Machine, Module, Summary
from . import parts
from .machine import parts_of_machine
from .numbers import count, counted, rate, size
from .page import Column, Page


def _cpi(cpi: float | None) -> str:
    return "-" if cpi is None else f"{cpi:.2f}"


def headline(summary: Summary) -> str:
    instructions = counted(summary["instructions"], "instruction")
    cycle = "modelled cycle" if summary["timing"] == "modelled" else "cycle"
    about = "" if summary["cycles_error"] is None else "about "
    return f"{summary['trace']}: {instructions} in {about}{counted(summary['cycles'], cycle)}"


def _total_figures() -> list[Figure]:
    """A part follows its whole."""
    shown = figures.of_code("totals")
    keys = [it["key"] for it in shown]
    return sorted(
        shown, key=lambda it: keys.index(it["part_of"] if it["part_of"] in keys else it["key"])
    )


def _idle(summary: Summary) -> str:
    idle = counted(summary["unattributed_cycles"], "cycle")
    if len(summary["threads"]) > 1:
        return f"{idle} before a thread starts or after its last commit"
    ran = summary["coverage"]["cycles"]
    if ran == summary["cycles"] or not summary["instructions"]:
        return f"{idle} after the last commit"
    cpi = _cpi(ran / summary["instructions"])
    return f"{idle} before it starts or after its last commit; CPI {cpi} without those"


def _totals(page: Page, summary: Summary) -> None:
    simulator = summary["simulator"] if summary["coverage"]["whole_run"] else {}
    page.heading("Totals", "retired instructions only")
    page.table(
        [Column("", True), Column("trace"), Column("simulator")],
        [
            [
                parts.marked(it, it["label"], summary["timing"] == "modelled"),
                count(figures.value(summary, it)),
                count(simulator[it["key"]]) if it["key"] in simulator else "",
            ]
            for it in _total_figures()
            if figures.value(summary, it) or not it["rare"]
        ],
    )
    reasons = summary["simulator_notes"] if simulator else {}
    notes = []
    for reason in dict.fromkeys(reasons.values()):
        keys = ", ".join(figures.label(key) for key, it in reasons.items() if it == reason)
        notes.append(f"{keys}: {reason}")
    notes.append(parts.fills(summary, summary["fill_kinds"]))
    notes.append(_idle(summary))
    if summary["coverage"]["whole_run"]:
        if summary["flushed_ops"] is not None:
            notes[-1] += f"; {counted(summary['flushed_ops'], 'op')} flushed"
    if summary["system_calls"] is not None:
        calls = counted(summary["system_calls"], "system call")
        notes.append(f"{calls} in the whole run; the kernel's own time is not in the cycles")
    if summary["timing"] == "modelled":
        untimed = summary["warm_up_instructions"] + summary["unseen_instructions"]
        notes += [f"{counted(untimed, 'instruction')} ran and were not timed"] * (untimed != 0)
    elif summary["warm_up_instructions"]:
        notes.append(f"{count(summary['warm_up_instructions'])} warm-up instructions cost nothing")
    for note in notes:
        page.text(note, indent="  ")


def _threads(page: Page, summary: Summary) -> None:
    page.heading("Threads", "idle: cycles before its start or after its end; see -thread")
    page.table(
        [
            *map(
                Column, ("thread", "instructions", "idle", "CPI", "loads", "misses", "mispredicts")
            ),
            Column("", True, "name"),
        ],
        [
            [
                str(thread["id"]),
                count(thread["instructions"]),
                count(thread["unattributed_cycles"]),
                _cpi(thread["cpi"]),
                *map(count, (thread["loads"], thread["load_misses"], thread["mispredicts"])),
                ", ".join(filter(None, (thread["name"], thread["elf"]))),
            ]
            for thread in summary["threads"]
        ],
    )


def _modules(page: Page, modules: list[Module]) -> None:
    page.heading("Modules", "prof-top modules has their costs")
    page.table(
        [Column("moved by"), Column("", True, "name"), Column("", True, "faint", spare=1)],
        [[it["bias"] or "", it["name"], it["path"] or ""] for it in modules],
    )


def _windows(page: Page, summary: Summary) -> None:
    shown = parts.first(page, summary["windows"], 5)
    timed = f"{summary['timed_share']:.1%} of the instructions were timed"
    notes = (parts.of_how_many(len(shown), len(summary["windows"])), timed)
    page.heading("Windows", "; ".join(filter(None, notes)))
    page.table(
        [Column("from cycle"), Column("to cycle"), Column("weight")],
        [[count(it["first_cycle"]), count(it["last_cycle"]), count(it["weight"])] for it in shown],
    )


def _machine(page: Page, machine: Machine) -> None:
    page.heading("Machine", f"from {machine['source']}" if machine["source"] else "not described")
    facts = [" or ".join(machine["isa"].split())] if machine["isa"] else []
    facts += [rate(machine["clock_hz"])] if machine["clock_hz"] else []
    cache = machine["l1d"]
    if cache and cache["perfect"]:
        facts.append("a perfect L1D")
    elif cache:
        ways = counted(cache["ways"], "way")
        facts.append(f"L1D {size(cache['size'])}, {ways}, {cache['line_size']}-byte lines")
    if machine["levels"]:
        facts.append(
            "latency " + ", ".join(f"{it['name']} {it['latency']}" for it in machine["levels"])
        )
    page.text("; ".join(facts), indent="  ")
    if machine["keys"]:
        page.glossary(parts_of_machine(machine["keys"]))
    if machine["unmodelled"]:
        page.text(f"Not modelled: {'; '.join(machine['unmodelled'])}.", "warm", "  ")


def render_summary(page: Page, summary: Summary) -> None:
    page.text(f"{headline(summary)}; CPI {_cpi(summary['cpi'])}", "strong")
    coverage = summary["coverage"]
    window = f"cycles {coverage['first_cycle']}..{coverage['last_cycle']}"
    program = f"of {summary['elf']}" if summary["elf"] else "with no ELF"
    page.text(f"A trace {program}, {window}, by {summary['producer']}")
    for warning in summary["warnings"]:
        page.text(f"Warning: {warning}", "hot")
    if summary["instructions"]:
        parts.causes(page, summary)
    _totals(page, summary)
    if len(summary["threads"]) > 1:
        _threads(page, summary)
    if len(summary["windows"]) > 1:
        _windows(page, summary)
    if any(it["kind"] != "program" for it in summary["modules"]) and summary["elf"]:
        _modules(page, summary["modules"])
    _machine(page, summary["machine"])
    if summary["modelled_cycles"] is not None and coverage["whole_run"]:
        took = counted(summary["modelled_cycles"], "cycle")
        page.text(f"On the model of this machine, the run takes {took}.", "faint", "  ")
    page.heading("What this trace tells")
    page.glossary(
        [
            (it["basis"], it["what"] + (f" ({it['note']})" if it["note"] else ""))
            for it in summary["capabilities"]
        ]
    )
    unused = sorted(summary["unused_lines"].items(), key=lambda it: -it[1])
    if unused:
        shown = parts.first(page, unused, 5)
        page.heading("Lines not used", parts.of_how_many(len(shown), len(unused)))
        page.table([Column(""), Column("", True)], [[count(n), kind] for kind, n in shown])
