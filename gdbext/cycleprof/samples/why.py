"""The part of prof-why that samples can support: where the time is, and what that code does."""

from __future__ import annotations

import json
import re
from typing import TypedDict, cast

from .. import _native, session
from ..render import listing, names
from ..render.numbers import percent
from ..render.page import Page
from .render import figures
from .results import Coverage, Ranking, Row

_DIVISION = (
    "Avoid the divisions: make the divisor a power of two, or multiply by its reciprocal, "
    "computed once."
)
_ACCESS = (
    "If it misses the caches, walk the data in the order of its addresses, or make it smaller."
)
_ATOMIC = "Let each thread work on a copy of its own, and join them at the end."


class Finding(Row):
    title: str
    advice: str


class Why(TypedDict):
    basis: str
    event: str
    coverage: Coverage
    findings: list[Finding]
    finding_count: int


def _judge(row: Row, text: str) -> tuple[str, str, str]:
    """The kind, the title and the advice."""
    mnemonic = text.partition(" ")[0]
    data = row.get("type", "memory")
    if re.search("div|sqrt", mnemonic):
        return "division", "A division or a square root", _DIVISION
    if re.match("lock|xchg|cas|ldadd|swp|ld[a]?xr", mnemonic):
        return "atomic", f"An atomic access to {data}", _ATOMIC
    if "type" in row or (re.search(r"\[|\(.*%", text) and not re.match("lea|nop", mnemonic)):
        return "access", f"An access to {data}", _ACCESS
    return "hot_code", "Hot code", "Run it less often, or look at the instructions before it."


def search(options: _native.Options, least_share: float, limit: int) -> Why:
    ranking: Ranking = json.loads(session.current().top("insns", "", options))
    coverage, findings = ranking["coverage"], []
    for row in ranking["rows"]:
        if row["value"] < least_share * coverage["value"]:
            break
        text = figures.instruction_text(row)
        kind, title, advice = _judge(row, text)
        more = {"kind": kind, "title": title, "text": text, "advice": advice}
        findings.append(cast(Finding, {**row, **more}))
    return {
        "basis": "sampled",
        "event": ranking["event"],
        "coverage": coverage,
        "findings": findings[: limit or None],
        "finding_count": len(findings),
    }


def render(page: Page, report: Why) -> None:
    coverage = report["coverage"]
    if not report["findings"]:
        page.text("No one instruction has enough samples. Try prof-top functions.", "strong")
    page.text(
        "Samples tell where the time goes, and not why. For the causes, and advice that is tried "
        "on a model, use cycleprof record with no --with.",
        "faint",
    )
    for number, it in enumerate(report["findings"], 1):
        page.gap()
        page.text(f"{number}. {it['title']}: {percent(it['value'], coverage['value'])}", "strong")
        page.labelled("where", [f"{names.short_source(it)}, {figures.address(it)}"], "place")
        page.labelled("", list(filter(None, (listing.source_text(it), it["text"]))), "faint")
        page.labelled("cost", [figures.estimate(it, coverage)])
        page.labelled("try", [it["advice"]])
