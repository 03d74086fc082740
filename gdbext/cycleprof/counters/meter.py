"""A choice of events, counted in every thread of GDB's process."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gdb

from .. import session
from ..errors import UserError
from .server import Server

# It is counted like an event, but here and not by the server.
WALL_TIME = "wall-time"
_SOFTWARE = ("task-clock", "page-faults")
# Where counters are too few for all, the first get them.
_USUAL = (
    *("PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_L1_DCM", "PAPI_LST_INS"),
    *("PAPI_BR_MSP", "PAPI_BR_INS", "PAPI_FP_OPS", *_SOFTWARE),
)


@dataclass(frozen=True)
class Event:
    name: str
    # perf's name for it, if it has one; else the name.
    key: str
    # Why it is not counted; empty if it is.
    obstacle: str


class Reading(NamedTuple):
    """A count for each counted event."""

    own: Sequence[int]
    all: Sequence[int]

    def since(self, earlier: Reading) -> Reading:
        return Reading(*([b - a for a, b in zip(*both)] for both in zip(earlier, self)))


def require_native_target() -> None:
    """GDB has a process on this machine, or would start one."""
    connection = session.current_connection()
    if session.is_connected():
        raise UserError(
            "A replayed trace has no live counters; prof-stat and prof-func give its figures. "
            "To run the program itself, `disconnect` first."
        )
    if connection is not None and connection.type != "native":
        kind = "remote target" if "remote" in connection.type else f"{connection.type} target"
        raise UserError(
            f"A {kind} has no counters here: they need a process that this GDB runs or attaches to."
        )
    if gdb.current_recording() is not None:
        raise UserError("GDB's `record` would be counted too. End it with `record stop`.")


def thread_id(thread: gdb.InferiorThread) -> int:
    return thread.ptid[1] or thread.ptid[0]


class Meter:
    """It follows the processes of the inferior that is selected when it is made."""

    def __init__(self, names: Sequence[str] = (), has_wall_time: bool = False) -> None:
        self.server = Server()
        self.inferior = gdb.selected_inferior()
        self.events: list[Event] = []
        self.failure = ""
        self._attached: set[gdb.InferiorThread] = set()
        self._pid = 0
        self._has_wall_time = has_wall_time
        try:
            self.source = self.server.ask("source")[0][0]
            self._choose([it for it in names if it != WALL_TIME or not has_wall_time] or _USUAL)
        except BaseException:
            self.server.close()
            raise
        self.events += [Event(WALL_TIME, WALL_TIME, "")] * has_wall_time
        self.counted = [it for it in self.events if not it.obstacle]
        gdb.events.new_thread.connect(self._on_new_thread)

    def _choose(self, names: Sequence[str]) -> None:
        for name in names:
            self._add(name)
        # Rates need the time, and where the wanted events are missing these stand in.
        for name in _SOFTWARE[: 1 if any(not it.obstacle for it in self.events) else None]:
            self._add(name)
        if all(it.obstacle for it in self.events):
            raise UserError(f"No event can be counted: {self.events[-1].obstacle}.")

    def _add(self, name: str) -> None:
        name = name.upper() if name.upper().startswith("PAPI_") else name
        generic = self.server.ask("generic", name)
        key = generic[0][0] if generic else name
        if all(it.key != key for it in self.events):
            obstacle = self.server.ask("choose", name)
            self.events.append(Event(name, key, obstacle[0][0] if obstacle else ""))

    def attach(self) -> None:
        """Counts in the threads that there are now, and in those that they start."""
        self._pid = self.inferior.pid
        for thread in self.inferior.threads():
            if thread not in self._attached:
                self.server.ask("attach", thread_id(thread))
                self._attached.add(thread)

    def _on_new_thread(self, event: Any) -> None:
        thread = event.inferior_thread
        if thread.ptid[0] == self._pid and thread not in self._attached:
            try:
                self.server.ask("attach", thread_id(thread))
                self._attached.add(thread)
            except UserError as error:
                self.failure = str(error)

    def read(self, thread: int) -> Reading:
        """The counts of a thread that is not attached are empty."""
        if self.failure:
            raise UserError(self.failure)
        now = [time.monotonic_ns()] * self._has_wall_time
        every, *own = ([*map(int, row), *now] for row in self.server.ask("read", thread))
        return Reading(own[0] if own else [], every)

    def close(self) -> None:
        gdb.events.new_thread.disconnect(self._on_new_thread)
        self.server.close()
