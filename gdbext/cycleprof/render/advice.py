"""prof-why's findings."""

from __future__ import annotations

from ..results import Coverage
from ..study_results import Finding, Fix, Why
from . import listing, names
from .numbers import count, counted, percent
from .page import Column, Page
from .whatif import amount, is_gamble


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


def _outcome(fix: Fix) -> str:
    if fix["saved_range"] == [0, 0]:
        return "Changes nothing"
    verb = "Loses" if fix["saved_cycles"] < 0 else "Saves"
    most = " at most" if fix["whatif"].startswith("-predict") else ""
    return f"{verb}{most} {amount(fix)}{', a gamble' if is_gamble(fix) else ''}"


def _fixes(page: Page, finding: Finding) -> None:
    for at, fix in enumerate(finding["fixes"]):
        page.labelled("or" if at else "try", [fix["advice"]], "" if at else "strong")
        page.labelled("", [f"{_outcome(fix)}: prof-whatif {fix['whatif']}"])
    for fix in finding["rejected_fixes"]:
        page.labelled("not", [f"{_outcome(fix)}: prof-whatif {fix['whatif']}"], "warm")
    if advice := finding["untried_advice"]:
        page.labelled(
            "untried" if finding["fixes"] or finding["rejected_fixes"] else "try", [advice]
        )


def _trials(page: Page, report: Why) -> None:
    share, reason = report["tried_share"], report["why_untried"]
    note = "A finding's cycles are what it costs now, and not what an edit would gain."
    if reason:
        note += f" No advice could be tried on a model: {reason}."
    elif share is not None:
        part = f", over {percent(share, 1)} of the cycles and scaled up" if share < 1 else ""
        note += f" Advice that has a saving was tried on a model of the machine{part}."
    page.text(note, "faint")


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
    _fixes(page, finding)
    page.labelled("more", [finding["command"]], "name")


def render_why(page: Page, report: Why) -> None:
    coverage, findings, thresholds = report["coverage"], report["findings"], report["thresholds"]
    extent = (
        f"{coverage['focus'] or names.extent(coverage)} ({counted(coverage['cycles'], 'cycle')})"
    )
    if findings:
        shown = f"; top {len(findings)}" if len(findings) < report["finding_count"] else ""
        page.text(f"{counted(report['finding_count'], 'finding')} for {extent}{shown}", "strong")
        _trials(page, report)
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
