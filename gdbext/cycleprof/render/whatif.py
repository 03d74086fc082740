"""prof-whatif's estimate, and the words for any saving."""

from __future__ import annotations

from dataclasses import dataclass

from .. import session
from ..study_results import Saving, WhatIf
from . import names
from .diff import render_changes
from .numbers import count, counted, percent, signed
from .page import Column, Page


@dataclass(frozen=True)
class Supposed:
    loads: str  # As "of data and at foo.c:42".
    branches: str
    options: list[str]  # The changes of machine and layout.


def is_gamble(saving: Saving) -> bool:
    low, high = saving["saved_range"]
    return low < 0 < high


def amount(saving: Saving) -> str:
    """Of a gain or a loss alike, as "500 cycles (400 to 650)"."""
    saved, (low, high) = saving["saved_cycles"], saving["saved_range"]
    if is_gamble(saving):
        return (
            f"{counted(abs(saved), 'cycle')} (a loss of {count(-low)} to a gain of {count(high)})"
        )
    low, high = (-high, -low) if saved < 0 else (low, high)
    ends = "" if low == high else f" ({count(low)} to {count(high)})"
    return counted(abs(saved), "cycle") + ends


def _conditions(result: WhatIf, supposed: Supposed) -> str:
    favours = [f"the loads {supposed.loads} all hit"] if supposed.loads else []
    if supposed.branches:
        favours.append(f"the branches {supposed.branches} were always predicted")
    coverage, options = result["coverage"], " ".join(supposed.options)
    within = "" if coverage["whole_run"] else f" in {names.extent(coverage)}"
    if not options:
        return f"If {' and '.join(favours)}{within}, the run"
    also = f", and if {' and '.join(favours)}" if favours else ""
    return f"With {options}{also}, {'the code' + within if within else 'the run'}"


def _favoured(page: Page, result: WhatIf, supposed: Supposed) -> None:
    facts = []
    if supposed.loads:
        loads = counted(result["loads"], "load")
        facts.append(f"{loads}, of which {count(result['load_misses'])} missed")
    if supposed.branches:
        branches = counted(result["branches"], "branch", "branches")
        facts.append(f"{branches}, of which {count(result['mispredicts'])} were mispredicted")
    if facts:
        page.text(f"That is {'; and '.join(facts)}.")


def _verdict(page: Page, result: WhatIf, supposed: Supposed) -> None:
    saved, total = result["saved_cycles"], result["run_cycles"]
    effect = (
        f"would {'save' if saved >= 0 else 'lose'} about {amount(result)}, "
        f"{percent(abs(saved), total)} of its {count(total)}"
    )
    page.text(f"{_conditions(result, supposed)} {effect} (modelled).", "strong")
    _favoured(page, result, supposed)
    if is_gamble(result):
        page.text("The range spans zero, so this change is a gamble.", "hot")
    elif 0 < saved < total and session.thread_count() == 1:
        page.text(f"The speed-up would be {total / (total - saved):.2f} times.")


def _sweep(page: Page, result: WhatIf) -> None:
    rows, total = result["rows"], result["run_cycles"]
    best = max(rows, key=lambda it: it["saved_cycles"])
    gain = f"saves about {amount(best)}" if best["saved_cycles"] > 0 else "saves nothing"
    page.text(f"The best {best['key']} is {best['value']}, which {gain} (modelled).", "strong")
    longest = max(total - it["saved_cycles"] for it in rows)
    page.gap()
    page.table(
        [
            *map(Column, (best["key"], "cycles", "change")),
            Column("range", True, "faint", spare=1),
            Column("", True, "warm"),
            Column("", True, "faint"),
        ],
        [
            [
                it["value"],
                count(max(total - it["saved_cycles"], 0)),
                signed(-it["saved_cycles"]),
                " to ".join(signed(-end) for end in sorted({*it["saved_range"]}, reverse=True)),
                page.bar((total - it["saved_cycles"]) / max(longest, 1), 24),
                "as it ran" if it["current"] else "",
            ]
            for it in rows
        ],
    )


def render_whatif(page: Page, result: WhatIf, supposed: Supposed) -> None:
    coverage = result["coverage"]
    if not (supposed.options or result["loads"] or result["branches"]):
        absent = [f"load {supposed.loads}"] if supposed.loads else []
        absent += [f"branch {supposed.branches}"] if supposed.branches else []
        within = "" if coverage["whole_run"] else f" in {names.extent(coverage)}"
        ending = ", so there is nothing to save."
        if coverage["estimated"]:
            ending = " in the windows that were timed, so the saving is unknown. Try --func."
        page.text(f"No {' or '.join(absent)} runs{within}{ending}")
        return
    if result["rows"]:
        _sweep(page, result)
    else:
        _verdict(page, result, supposed)
    for note in result["notes"]:
        page.text(note, "warm")
    if result["declarations"]:
        page.heading("As it would be declared")
        for line in "".join(result["declarations"]).splitlines():
            page.spans((f"  {line}", ""))
    if any(it["changed"] for it in result["counts"].values()):
        render_changes(page, result)
        page.text('"before" is from the trace, and "after" adds the modelled change.', "faint")
    if (modelled := result["modelled_cycles"]) and supposed.options:
        took = (
            f"{count(modelled['before'])} cycles where the trace has {count(result['run_cycles'])}"
        )
        page.text(f"With no change, the model takes {took}.", "faint")
