"""prof-why's findings, and prof-whatif's estimate."""

from __future__ import annotations

from .. import session
from ..results import Coverage
from ..study_results import Finding, WhatIf, Why
from . import listing, names
from .numbers import count, counted, percent
from .page import Column, Page


def _where(finding: Finding) -> str:
    place = names.short_source(finding) if finding["line"] else finding["pc"]
    place += f" in {names.short_name(finding['function'])}" if finding["function"] else ""
    place += "" if finding["thread"] is None else f" (thread {finding['thread']})"
    others = finding["line_count"] - 1
    place += f", and {counted(others, 'more line')}" if others else ""
    return place + (f", field {finding['field']}" if finding["field"] else "")


def _when(finding: Finding, coverage: Coverage) -> str:
    phase = finding["phase"]
    if phase is None:
        return ""
    length = phase["last_cycle"] - phase["first_cycle"] + 1
    if 5 * length > 4 * (coverage["last_cycle"] - coverage["first_cycle"]):
        return f"all through {names.extent(coverage)}"
    share = percent(min(phase["cycles"], length), length, 0)
    return f"cycles {phase['first_cycle']}..{phase['last_cycle']}, {share} of that time"


def _finding(page: Page, number: int, finding: Finding, coverage: Coverage) -> None:
    share = percent(finding["cycles"], coverage["cycles"])
    page.gap()
    page.text(
        f"{number}. {finding['title']}: {counted(finding['cycles'], 'cycle')} ({share})", "strong"
    )
    page.labelled("where", [_where(finding)], "place")
    source = listing.source_text(finding)
    if source:
        page.spans((" " * page.LABEL_WIDTH + source, "faint"))
    page.labelled("when", [_when(finding, coverage)])
    page.labelled("why", finding["evidence"])
    page.labelled("try", [finding["advice"]])
    page.labelled("more", [finding["command"]], "name")


def render_why(page: Page, report: Why) -> None:
    coverage, findings, thresholds = report["coverage"], report["findings"], report["thresholds"]
    extent = (
        f"{coverage['focus'] or names.extent(coverage)} ({counted(coverage['cycles'], 'cycle')})"
    )
    if findings:
        shown = f"; top {len(findings)}" if len(findings) < report["finding_count"] else ""
        page.text(f"{counted(report['finding_count'], 'finding')} for {extent}{shown}", "strong")
    else:
        page.text(
            f"Nothing to report for {extent}: no bottleneck reaches the thresholds.", "strong"
        )
        page.text("prof-top shows where the instructions are; help set prof lists the thresholds.")
    coverage = coverage.copy()
    coverage["cycles"] += report["outside_cycles"]
    if report["outside_cycles"]:
        outside = counted(report["outside_cycles"], "cycle")
        page.text(f"Shares also count {outside} that its loads and branches cost later code.")
    for number, finding in enumerate(findings, 1):
        _finding(page, number, finding, coverage)
    cause, place = (f"{thresholds[it] * 100:g}%" for it in ("cause", "finding"))
    page.heading("Causes tested", f"modelled; a cause needs {cause}, a place {place}")
    rows = []
    for it in report["tested"]:
        if it["cycles"] is None:
            rows.append([it["cause"], "-", "-", "unknown: see prof-summary"])
            continue
        verdict = "spread too thinly" if it["holds"] else "too small"
        if it["found_cycles"]:
            is_tiny = it["found_cycles"] < it["cycles"] / 100
            found = "under 1%" if is_tiny else percent(it["found_cycles"], it["cycles"], 0)
            verdict = f"{found} of it is in the findings"
        rows.append(
            [it["cause"], count(it["cycles"]), percent(it["cycles"], coverage["cycles"]), verdict]
        )
    page.table([Column("", True), Column(""), Column(""), Column("", True, "faint")], rows)


def render_whatif(page: Page, result: WhatIf, loads: str, branch: str) -> None:
    coverage, saved, total = result["coverage"], result["saved_cycles"], result["run_cycles"]
    conditions = [f"the loads {loads} all hit"] if loads else []
    conditions += [f"the branches {branch} were always predicted"] if branch else []
    within = "" if coverage["whole_run"] else f" in {names.extent(coverage)}"
    if not result["loads"] and not result["branches"]:
        absent = [f"load {loads}"] if loads else []
        absent += [f"branch {branch}"] if branch else []
        page.text(f"No {' or '.join(absent)} runs{within}, so there is nothing to save.")
        return
    page.text(
        f"If {' and '.join(conditions)}{within}, the run would save about "
        f"{counted(saved, 'cycle')}, {percent(saved, total)} of its {count(total)} (modelled).",
        "strong",
    )
    facts = (
        [f"{counted(result['loads'], 'load')}, of which {count(result['load_misses'])} missed"]
        if loads
        else []
    )
    if branch:
        branches = counted(result["branches"], "branch", "branches")
        facts.append(f"{branches}, of which {count(result['mispredicts'])} were mispredicted")
    page.text(f"That is {'; and '.join(facts)}.")
    if 0 < saved < total and session.thread_count() == 1:
        page.text(f"The speed-up would be {total / (total - saved):.2f} times.")
