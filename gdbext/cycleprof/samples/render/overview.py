"""A recording as a whole, and its rankings."""

from __future__ import annotations

from collections.abc import Sequence

from ...render import names, top
from ...render.numbers import amount, count, counted, percent
from ...render.page import Column, Page
from ..results import Event, Ranking, Row, Summary
from . import figures
from .figures import Label

_LABELS: dict[str, tuple[Label, ...]] = {
    "lines": (figures.LINE, figures.MODULE, figures.SOURCE),
    "insns": (figures.PC, figures.LINE, figures.INSTRUCTION, figures.ACCESSED),
    "vars": figures.OBJECT,
    **{
        subject: ((Column(subject[:-1], True, "name"), lambda it: it["name"]),)
        for subject in ("modules", "files", "types", "fields")
    },
}


def _function_labels(rows: Sequence[Row]) -> tuple[Label, ...]:
    shown = dict(zip(map(id, rows), names.distinct_names([(it["name"], it) for it in rows])))
    return (Column("function", True, "place"), lambda it: shown[id(it)]), figures.MODULE


def headline(summary: Summary) -> str:
    events = (f"{counted(it['samples'], 'sample')} of {it['event']}" for it in summary["events"])
    return f"{summary['trace']}: {', '.join(events)}"


def _event_cells(event: Event) -> list[str]:
    is_known = event["samples"] > 0 and event["unit"] != "samples"
    return [
        event["event"],
        count(event["samples"]),
        amount(event["value"], event["unit"]) if is_known else "-",
        count(event["lost"]) if event["lost"] else "",
        "yes" if event["has_addresses"] else "no",
    ]


def render_summary(page: Page, summary: Summary) -> None:
    coverage, kernel = summary["coverage"], summary["kernel"]
    page.text(headline(summary), "strong")
    facts = (summary["elf"], summary["producer"], summary["processor"])
    page.text("; ".join(filter(None, facts)), "faint")
    page.heading("Events", "the whole run")
    page.table(
        [Column("", True, "name"), *map(Column, ("samples", "stand for", "lost", "addresses"))],
        [_event_cells(it) for it in summary["events"]],
    )
    if kernel is None:
        page.text(
            "The kernel was not sampled, so its part is unknown and in no total.", indent="  "
        )
    elif summary["samples"]:
        share = percent(kernel["value"], summary["value"])
        samples = counted(kernel["samples"], "sample")
        page.text(f"The kernel has {share} of {summary['event']} ({samples}).", indent="  ")
    stacks = coverage["call_stacks"]
    page.text(
        f"Call stacks: {stacks}." if stacks else "No call stacks; record --call-graph adds them.",
        indent="  ",
    )
    name: Label = Column("", True, "name"), lambda it: it["name"]
    ids: tuple[Label, ...] = (
        (Column("thread"), lambda it: str(it["id"])),
        (Column("process"), lambda it: str(it.get("process", "-"))),
    )
    figures.section(page, "Modules", summary["modules"], summary["value"], [name])
    figures.section(page, "Threads", summary["threads"], summary["value"], [*ids, name])
    figures.levels(page, summary)
    figures.timeline(page, summary)
    if summary["latencies"]:
        figures.history(page, summary, with_lines=True)
    page.gap()
    for warning in summary["warnings"]:
        page.text(warning, "hot")


def render_ranking(page: Page, ranking: Ranking, subject: str) -> None:
    rows, coverage, unit = ranking["rows"], ranking["coverage"], ranking["unit"]
    keys = {
        "value": figures.title(unit),
        "inclusive": f"inclusive {figures.title(unit)}",
        "latency": "total latency",
        "miss_samples": "misses",
    }
    total = f"{figures.extent(coverage)} has {amount(coverage['value'], unit)}"
    top.title(
        page, ranking, subject, total if rows else "no samples", keys.get(ranking["sort"], "")
    )
    figures.table(page, rows, coverage["value"], _LABELS.get(subject) or _function_labels(rows))
