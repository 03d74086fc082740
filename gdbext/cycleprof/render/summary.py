from __future__ import annotations

from ..results import Machine, Summary
from . import parts
from .numbers import count, counted, size
from .page import Column, Page


def _cpi(cpi: float | None) -> str:
    return "-" if cpi is None else f"{cpi:.2f}"


def headline(summary: Summary) -> str:
    instructions = counted(summary["instructions"], "instruction")
    return f"{summary['trace']}: {instructions} in {counted(summary['cycles'], 'cycle')}"


def _totals(page: Page, summary: Summary) -> None:
    simulator = summary["simulator"] if summary["coverage"]["whole_run"] else {}
    figures = {
        "cycles": summary["cycles"],
        "instructions": summary["instructions"],
        "loads": summary["loads"],
        "load_misses": summary["load_misses"],
        "stores": summary["stores"],
        "atomics": summary["atomics"] or None,
        "mispredicts": summary["mispredicts"],
        "flops": summary["flops"],
    }
    page.heading("Totals", "retired instructions only")
    page.table(
        [Column("", True), Column("trace"), Column("simulator")],
        [
            [key.replace("_", " "), count(value), count(simulator[key]) if key in simulator else ""]
            for key, value in figures.items()
            if value is not None
        ],
    )
    notes = [parts.fills(summary, summary["fill_kinds"])]
    notes.append(f"{counted(summary['unattributed_cycles'], 'cycle')} after the last commit")
    if summary["coverage"]["whole_run"]:
        notes[-1] += f"; {counted(summary['flushed_ops'], 'op')} flushed"
    if summary["warm_up_instructions"]:
        notes.append(f"{count(summary['warm_up_instructions'])} warm-up instructions cost nothing")
    for note in notes:
        page.text(note, indent="  ")


def _threads(page: Page, summary: Summary) -> None:
    page.heading("Threads", "each is accounted alone; see -thread")
    page.table(
        [Column(it) for it in ("thread", "instructions", "CPI", "loads", "misses", "mispredicts")],
        [
            [
                str(thread["id"]),
                count(thread["instructions"]),
                _cpi(thread["cpi"]),
                *map(count, (thread["loads"], thread["load_misses"], thread["mispredicts"])),
            ]
            for thread in summary["threads"]
        ],
    )


def _machine(page: Page, machine: Machine) -> None:
    page.heading("Machine", f"from {machine['source']}" if machine["source"] else "not described")
    facts = [machine["isa"]] if machine["isa"] else []
    cache = machine["l1d"]
    if cache and cache["perfect"]:
        facts.append("a perfect L1D")
    elif cache:
        ways = counted(cache["ways"], "way")
        facts.append(f"L1D {size(cache['size'])}, {ways}, {cache['line_size']}-byte lines")
    facts.append(
        "latency " + ", ".join(f"{it['name']} {it['latency']}" for it in machine["levels"])
    )
    page.text("; ".join(facts), indent="  ")


def render_summary(page: Page, summary: Summary) -> None:
    page.text(f"{headline(summary)}; CPI {_cpi(summary['cpi'])}", "strong")
    coverage = summary["coverage"]
    window = f"cycles {coverage['first_cycle']}..{coverage['last_cycle']}"
    page.text(f"{summary['producer']}'s trace of {summary['elf']}, {window}")
    for warning in summary["warnings"]:
        page.text(f"Warning: {warning}", "hot")
    if summary["instructions"]:
        parts.causes(page, summary)
    _totals(page, summary)
    if len(summary["threads"]) > 1:
        _threads(page, summary)
    _machine(page, summary["machine"])
    page.heading("What this trace tells")
    for it in summary["capabilities"]:
        page.text(
            f"{it['basis']:<9} {it['what']}" + (f" ({it['note']})" if it["note"] else ""),
            indent="  ",
        )
