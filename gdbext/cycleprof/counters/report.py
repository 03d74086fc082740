"""Builds prof-counters' answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from . import figures, stop_cost
from .meter import WALL_TIME, Meter
from .passes import Pass, Watcher
from .regions import Calls
from .results import Counted, EventList, EventRow, ListedEvent, PassRow, RegionCounts
from .running import Ending
from .server import Server

_TIMES = ("task-clock", "cpu-clock", WALL_TIME)


def cost_of_a_stop(meter: Meter) -> stop_cost.StopCost:
    return stop_cost.measure(tuple(it.name for it in meter.counted))


def counted(meter: Meter, totals: Sequence[int] | None, stops: int, unseen: float = 0) -> Counted:
    """With no totals, nothing was counted. There may have been `unseen` stops more."""
    cost = cost_of_a_stop(meter)
    known = dict(zip(meter.counted, totals or ()))
    rows, inputs = [], {}
    for event in meter.events:
        total, each = known.get(event), cost.medians.get(event.name)
        if total is not None:
            added = ((each or 0) * it for it in (stops, unseen))
            inputs[event.key] = figures.Total(event.name, total, *added)
        share = min(each * (stops + unseen) / total, 1) if total and each is not None else None
        rows.append(
            EventRow(
                name=event.name,
                unit="ns" if event.key in _TIMES else None,
                missing=event.obstacle or None,
                total=total,
                own_thread=None,
                per_call=None,
                stop_cost=each,
                stop_share=share,
            )
        )
    return Counted(
        source=meter.source,
        events=rows,
        metrics=figures.metrics(inputs),
        stops=stops,
        stop_cost_missing=cost.obstacle,
    )


def _warnings(watcher: Watcher) -> list[str]:
    found = []
    if isinstance(watcher, Calls) and watcher.inlined_copies:
        copies = f"{watcher.inlined_copies} place{'s' * (watcher.inlined_copies > 1)}"
        found.append(
            f"A function of this name is inlined in {copies}, where there is no call to count. "
            "Count that from line to line, or mark it noinline."
        )
    if isinstance(watcher, Calls) and watcher.resolvers and not watcher.entries:
        found.append(
            f"{watcher.name} is an indirect function. If its code was chosen before counting "
            "began, name that code: `info symbol` on a pointer to it tells."
        )
    if isinstance(watcher, Calls) and watcher.has_stopped_at_nested_call:
        found.append(
            "-outermost had to stop at nested calls, so as not to miss another thread's call or "
            "one after a longjmp. The counts include what those stops add."
        )
    return found


def _in_all_threads(passes: Sequence[Pass], event: int) -> int:
    """What happened while any of them was open. Those of several threads may overlap."""
    total = reached = 0
    spans = ((it.start.all[event], it.counts.all[event]) for it in passes if it.counts)
    for start, length in sorted(spans):
        total += max(start + length - max(start, reached), 0)
        reached = max(reached, start + length)
    return total


def of_region(
    meter: Meter, watcher: Watcher, region: str, ending: Ending, threads: str
) -> RegionCounts:
    """`threads` is "own", "all" or empty."""
    # One that began just where the program stopped has not run.
    passes = [it for it in watcher.passes if it.stops or (it.counts and any(it.counts.own))]
    callers = len({it.thread for it in passes})
    # Calls in several threads may overlap, and each would then count the others.
    threads = threads or ("own" if callers > 1 else "all")

    def counts(one: Pass, scope: str = threads) -> Sequence[int]:
        assert one.counts is not None
        return one.counts.own if scope == "own" else one.counts.all

    outermost = [it for it in passes if it.depth == 0]
    totals = [sum(it) for it in zip(*map(counts, outermost))]
    if threads == "all" and callers > 1:
        totals = [_in_all_threads(outermost, at) for at in range(len(totals))]
    base = counted(meter, totals or None, sum(it.stops for it in outermost))
    for at, row in enumerate(it for it in base["events"] if it["total"] is not None):
        row["own_thread"] = sum(counts(it, "own")[at] for it in outermost)
        row["per_call"] = figures.spread([counts(it)[at] for it in passes if not it.is_partial])

    def listed(one: Pass) -> PassRow:
        known = dict(zip(meter.counted, counts(one)))
        return PassRow(
            thread=one.thread,
            depth=one.depth,
            partial=one.is_partial,
            stops=one.stops,
            counts={it.name: known.get(it) for it in meter.events},
        )

    calls = watcher if isinstance(watcher, Calls) else None
    result = {
        "region": region,
        "kind": "calls" if calls else "passes",
        "symbols": sorted(set(calls.called.values())) if calls else [],
        "calls": len(passes),
        "recursive_calls": len(passes) - len(outermost),
        "partial_calls": sum(it.is_partial for it in passes),
        "inlined_copies": calls.inlined_copies if calls else 0,
        "calling_threads": callers,
        "threads": threads,
        "ended_by": ending.reason,
        "interrupted": ending.is_interrupted,
        "exit_status": ending.status,
        **base,
        "per_call": [listed(it) for it in passes],
        "warnings": _warnings(watcher),
    }
    return cast(RegionCounts, result)


def of_events(words: str) -> EventList:
    """Those whose name or meaning has all the words."""
    server = Server()
    try:
        source, rows = server.ask("source", "names")[0][0], server.ask("list")
    finally:
        server.close()
    return EventList(
        source=source,
        events=[
            ListedEvent(name=name, kind=kind, meaning=meaning, missing=obstacle or None)
            for name, kind, meaning, obstacle in rows
            if all(it in f"{name} {kind} {meaning}".lower() for it in words.lower().split())
        ],
    )
