"""Counts from one of the user's stops to the next."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import gdb

from .. import session, settings
from ..errors import UserError
from ..gdb_tools import listening, name_of
from ..render.counters import render_stop_counts
from ..render.page import Page
from . import places, report
from .meter import Meter, thread_id
from .results import Interval, StopCounts


class _Mark(NamedTuple):
    place: str
    counts: list[int]
    stops: int = 0
    unseen_stops: float = 0


def _place() -> str:
    frame = gdb.newest_frame()
    line = frame.find_sal()
    if line.symtab is not None:
        return f"{os.path.basename(name_of(line.symtab))}:{line.line}"
    return places.symbol_at(int(frame.pc())) if frame.name() else f"{int(frame.pc()):#x}"


def _halts(thread: gdb.InferiorThread) -> int | None:
    """GDB does not tell of the single steps within a `next`, nor of a breakpoint whose condition
    is false. But the thread leaves its processor at each, as it does when it sleeps."""
    with contextlib.suppress(OSError), open(f"/proc/{thread_id(thread)}/status", "rb") as status:
        found = re.search(rb"^voluntary_ctxt_switches:\s*(\d+)", status.read(), re.MULTILINE)
        return int(found[1]) if found else None
    return None


class Stopwatch:
    """It waits for a process if there is none, and starts afresh with each new one."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self._pid = 0
        self._halts: dict[int, int | None] = {}
        # What functions that the user called from GDB have counted.
        self._left_out = [0] * len(meter.counted)
        self._first = self._previous = self._latest = _Mark("the start", list(self._left_out))
        self._listeners = contextlib.ExitStack()
        try:
            report.cost_of_a_stop(meter)
            self._follow_process(_place() if meter.inferior.pid else "")
        except BaseException:
            meter.close()
            raise
        events: Any = gdb.events
        for registry, work in (
            # A process starts as a shell, and is the program once GDB has its libraries.
            (events.new_objfile, lambda _: self._follow_process("the start")),
            (events.stop, lambda _: self._on_stop(_place())),
            (events.exited, self._on_exit),
            (events.inferior_call, self._on_call),
        ):
            self._listeners.enter_context(listening(registry, self._guarded(work)))

    def _guarded(self, work: Callable[[Any], None]) -> Callable[[Any], None]:
        def listener(event: object) -> None:
            try:
                if gdb.selected_inferior() is self.meter.inferior:
                    work(event)
            except (UserError, gdb.error) as error:
                session.warn(f"prof-counters: {error}")

        return listener

    def _counts(self) -> list[int]:
        return [it - out for it, out in zip(self.meter.read(0).all, self._left_out)]

    def _follow_process(self, place: str) -> None:
        inferior: Any = self.meter.inferior
        if inferior.pid in (0, self._pid) or inferior.connection.type != "native":
            return
        self._pid = inferior.pid
        self.meter.attach()
        self._halts = {it.num: _halts(it) for it in inferior.threads()}
        self._first = self._previous = self._latest = _Mark(place, self._counts())

    def _unseen_stops(self) -> float:
        """A stop is two halts: a step past the breakpoint, and the next breakpoint."""
        thread = gdb.selected_thread()
        before = self._halts.get(thread.num, 0)
        self._halts = {it.num: _halts(it) for it in self.meter.inferior.threads()}
        now = self._halts[thread.num]
        return 0 if before is None or now is None else max((now - before) / 2 - 1, 0)

    def _on_stop(self, place: str) -> None:
        self._follow_process(place)
        if self._pid and self._pid == self.meter.inferior.pid:
            self._mark(place, self._unseen_stops())

    def _on_exit(self, event: Any) -> None:
        if self._pid and event.inferior is self.meter.inferior:
            self._pid = 0
            self._mark("the exit" if hasattr(event, "exit_code") else "the end", 0)

    def _on_call(self, event: object) -> None:
        if self._pid:
            sign = 1 if type(event).__name__ == "InferiorCallPostEvent" else -1
            counts = self.meter.read(0).all
            self._left_out = [out + sign * it for out, it in zip(self._left_out, counts)]

    def _mark(self, place: str, unseen: float) -> None:
        last = self._previous = self._latest
        self._latest = _Mark(place, self._counts(), last.stops + 1, last.unseen_stops + unseen)
        if settings.shows_stop_line():
            page = Page()
            render_stop_counts(page, self._between(self._previous, self._latest))
            page.print()

    def _between(self, start: _Mark, end: _Mark) -> Interval:
        counts = [b - a for a, b in zip(start.counts, end.counts)]
        stops, unseen = end.stops - start.stops, end.unseen_stops - start.unseen_stops
        base = report.counted(self.meter, None if start is end else counts, stops, unseen)
        return cast(Interval, {"start": start.place, "end": end.place, **base})

    def reset(self) -> None:
        self._first = self._previous = self._latest

    def result(self) -> StopCounts:
        has_stopped = self._previous is not self._latest
        last = self._between(self._previous, self._latest) if has_stopped else None
        return cast(StopCounts, {**self._between(self._first, self._latest), "last": last})

    def close(self) -> None:
        self._listeners.close()
        self.meter.close()
