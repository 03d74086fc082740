"""The samples of one line, function or variable."""

from __future__ import annotations

from ...render import listing, names, parts
from ...render.numbers import count, counted, each
from ...render.page import Column, Page
from ..results import FunctionReport, LineReport, Report, Tally, VarReport
from . import figures
from .figures import Label

_FUNCTION: Label = Column("function", True, "name"), lambda it: it["function"] or "(unknown)"


def totals(page: Page, report: Report) -> None:
    coverage, inclusive = report["coverage"], report["inclusive"]
    if not report["samples"]:
        page.text(f"No sample of {report['event']} fell here in {figures.extent(coverage)}.")
    else:
        page.text(figures.estimate(report, coverage))
    if inclusive and inclusive["samples"] > report["samples"]:
        page.text(f"With its callees: {figures.estimate(inclusive, coverage)}")
    facts = []
    if report["load_samples"]:
        loads = counted(report["load_samples"], "sampled load")
        facts.append(f"{loads}, {count(report['miss_samples'])} missed")
    if report["store_samples"]:
        facts.append(counted(report["store_samples"], "sampled store"))
    if report["mean_latency"] is not None:
        facts.append(f"mean latency {each(report['mean_latency'])} cycles")
    page.text("; ".join(facts))


def _part(page: Page, report: Report, label: str, part: Tally) -> None:
    if part["samples"]:
        page.text(f"{label}: {figures.estimate(part, report['coverage'])}")


def _over_time(page: Page, report: Report, with_lines: bool) -> None:
    if report["samples"]:
        figures.levels(page, report)
        figures.timeline(page, report)
        figures.history(page, report, with_lines)


def _in_module(report: Report) -> str:
    module = figures.foreign_module(report)
    return module and f" ({module})"


def render_line(page: Page, report: LineReport) -> None:
    text = listing.source_text(report)
    page.title(
        (figures.address(report) if "pc" in report else names.short_source(report), "place"),
        (f" in {report['function']}" if report["function"] else "", ""),
        ("" if "pc" in report else _in_module(report), "faint"),
        (text and f":  {text}", "strong"),
    )
    totals(page, report)
    line_details(page, report)


def line_details(page: Page, report: LineReport) -> None:
    value = report["value"]
    if report["self"]["samples"] != report["samples"]:
        own = counted(report["self"]["samples"], "sample")
        page.text(f"Its own instructions have {own}; the rest is code inlined into it")
    figures.section(page, "Instructions", report["insns"], value, [figures.PC, figures.INSTRUCTION])
    figures.section(page, "Objects", report.get("objects", []), value, figures.OBJECT)
    _over_time(page, report, with_lines=False)


def render_function(page: Page, report: FunctionReport) -> None:
    inclusive, value = report["inclusive"], report["value"]
    page.title(
        (report["name"], "strong"),
        (f" at {names.short_source(report)}" if report["line"] else "", "place"),
        (_in_module(report), "faint"),
    )
    totals(page, report)
    _part(page, report, "Of that, in code inlined into it", report["inlined"])
    if any(it["line"] for it in report["lines"]):
        figures.section(page, "Lines", report["lines"], value, [figures.LINE, figures.SOURCE])
    else:
        labels = [figures.PC, figures.INSTRUCTION]
        figures.section(page, "Instructions", report["insns"], value, labels)
    if inclusive:
        site: Label = figures.LINE[0], lambda it: names.short_source(it) if it["line"] else ""
        figures.section(page, "Callers", report["callers"], inclusive["value"], [_FUNCTION, site])
        figures.section(page, "Callees", report["callees"], inclusive["value"], [_FUNCTION])
    figures.section(page, "Objects", report.get("objects", []), value, figures.OBJECT)
    _over_time(page, report, with_lines=True)
    stacks = report["coverage"]["call_stacks"]
    if stacks is None:
        page.text("Its callees and callers are unknown: record with --call-graph dwarf.", "faint")
    elif stacks == "frame pointers":
        page.text("Call stacks skip a caller wherever code keeps no frame pointer.", "faint")
    page.text("Counts and costs of single calls need a full trace, or prof-counters.", "faint")


def render_var(page: Page, report: VarReport) -> None:
    value = report["value"]
    facts = (
        report.get("kind"),
        report.get("type"),
        counted(report["size"], "byte") if "size" in report else "",
        figures.foreign_module(report),
    )
    page.title((report["name"], "strong"), (f" ({', '.join(filter(None, facts))})", "faint"))
    totals(page, report)
    if report["unit"] == "faults":
        page.text("A page faults at its first touch, which may be for a neighbour.", "faint")
    groups = parts.first(page, report["groups"], 8)
    if groups:
        note = parts.of_how_many(len(groups), report["group_count"])
        page.heading(f"By {report['grouped_by']}", note)
        figures.table(page, groups, value, [(Column("", True, "name"), lambda it: it["name"])])
    labels = [figures.LINE, figures.MODULE, figures.SOURCE]
    figures.section(page, "Lines", report["lines"], value, labels)
    if len(report["objects"]) > 1:
        figures.section(page, "Objects", report["objects"], value, figures.OBJECT)
    _over_time(page, report, with_lines=True)
