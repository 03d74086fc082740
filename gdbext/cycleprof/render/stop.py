from __future__ import annotations

from ..results import HistoryEntry, StopReport
from .names import short_source
from .numbers import count, counted
from .page import Page


def _outcome(entry: HistoryEntry) -> str:
    if "access" not in entry:
        return "mispredicted" if entry["mispredicted"] else f"stall {count(entry['stall_cycles'])}"
    text = f"{entry['access']} {entry['element']}"
    if entry.get("served_by"):
        latency = "" if entry["latency"] is None else f", latency {count(entry['latency'])}"
        return f"{text}: {entry['served_by']}{latency}"
    return text + (", fills its line" if entry.get("fill") else "")


def _time(report: StopReport, last_cycle: int | None, is_modelled: bool) -> str:
    cycle = report["cycle"]
    if cycle is None:
        return "warm-up, untimed"
    since = "" if last_cycle is None else f" ({cycle - last_cycle:+,})"
    return f"{'modelled ' * is_modelled}cycle {count(cycle)}{since}"


def render_stop(page: Page, report: StopReport, last: StopReport | None, is_modelled: bool) -> None:
    gaps = abs((report["window"] or 0) - ((last and last["window"]) or 0))
    facts = [_time(report, last["cycle"] if last and not gaps else None, is_modelled)]
    if gaps:
        facts.append(f"jumped over {counted(gaps, 'gap')} in the recording")
    if report["is_first"] or report["is_last"]:
        where = f", at {short_source(report)}" if report["line"] else ""
        facts.append(f"the {'end' if report['is_last'] else 'start'} of the trace{where}")
    if report["subject"]:
        facts.append(_outcome(report["subject"]))
    elif report["instructions"]:
        facts.append(f"{counted(report['cycles'], 'cycle')} here")
        entries = report["entries"]
        if entries:
            worst = max(entries, key=lambda it: (it.get("latency") or 0, bool(it["mispredicted"])))
            facts.append(_outcome(worst))
    page.text(f"[{'; '.join(facts)}]", "faint")
