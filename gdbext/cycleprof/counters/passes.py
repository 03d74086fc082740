"""Follows a running program through the passes of a region, and out of calls that end early."""

from __future__ import annotations

import collections
from collections.abc import Callable
from dataclasses import dataclass

import gdb

from . import places
from .meter import Meter, Reading, thread_id
from .places import Return
from .traps import Traps

_LONG_JUMPS = ("longjmp", "_longjmp", "siglongjmp", "__longjmp_chk")
_SET_JUMPS = ("setjmp", "_setjmp", "__sigsetjmp")
# They unwind the whole thread, and its destructors are no part of the call.
_THREAD_ENDS = ("pthread_exit", "_Unwind_ForcedUnwind")
_CATCH = "__cxa_begin_catch"


@dataclass
class Pass:
    """A call, or one way from the start to the end."""

    thread: int  # GDB's number.
    depth: int  # The passes of its thread that it is within.
    start: Reading
    # It cannot outlast this call.
    frame: Return | None = None
    # Counts up from minus the thread's stops before it; the one that ends it is included.
    stops: int = 0
    counts: Reading | None = None
    is_partial: bool = False
    # It has called setjmp, and so a longjmp need not leave it.
    has_landing: bool = False
    # The counts and the stops at the last such longjmp.
    at_jump: tuple[Reading, int] | None = None


class Watcher:
    """What calls and passes have in common. A subclass says where they start and end."""

    nouns = "pass", "passes"

    def __init__(self, meter: Meter, most: int = 0) -> None:
        self.passes: list[Pass] = []
        self.traps = Traps(self._on_hit)
        self.is_done = False
        self.on_progress: Callable[[int], None] = lambda passes: None
        self._meter, self.most = meter, most
        self._open: dict[int, list[Pass]] = collections.defaultdict(list)
        self._stops: dict[int, int] = collections.defaultdict(int)
        self._jumps: set[int] = set()
        self._landings: set[int] = set()
        self._catches: set[int] = set()
        self._thread_ends: set[int] = set()
        self._was_found: dict[str, bool] = {}

    def _addresses_of(self, linespec: str) -> set[int]:
        if not linespec:
            return set()
        found = set(places.addresses_of(linespec))
        self._was_found[linespec] = self._was_found.get(linespec) or bool(found)
        return found

    def never_found(self) -> list[str]:
        return [linespec for linespec, was_found in self._was_found.items() if not was_found]

    def _find_own_places(self) -> None:
        raise NotImplementedError

    def _own_places(self) -> set[int]:
        raise NotImplementedError

    def _arrive(self, pc: int, thread: int, now: Reading) -> None:
        raise NotImplementedError

    def _return_from(self, left: Pass, thread: int, now: Reading) -> None:
        raise NotImplementedError

    def find_places(self) -> None:
        """Again whenever a library is loaded."""
        self._jumps = {pc for name in _LONG_JUMPS for pc in places.addresses_of(name)}
        self._landings = {pc for name in _SET_JUMPS for pc in places.addresses_of(name)}
        self._catches = set(places.addresses_of(_CATCH))
        self._thread_ends = {pc for name in _THREAD_ENDS for pc in places.addresses_of(name)}
        self._find_own_places()
        self._plant()

    def forget_places(self) -> None:
        """The process has become another program."""
        self.cut_open_passes()
        self.traps.keep(())

    def _plant(self) -> None:
        # A return address may be on a busy path that passes the call by. So it has a breakpoint
        # only while a call is to return there.
        wanted = self._own_places()
        for it in (it for inside in self._open.values() for it in inside):
            if it.frame is not None:
                wanted |= {it.frame.pc, *self._jumps, *self._catches, *self._thread_ends}
                wanted |= set() if it.has_landing else self._landings
        self.traps.keep(wanted)

    def begin(self) -> None:
        """Counting has just begun."""

    def note_new_thread(self) -> None:
        self._plant()

    def look_here(self) -> None:
        """A breakpoint where the program stands would be stepped over."""
        self._on_hit(int(gdb.newest_frame().pc()))

    def _on_hit(self, pc: int) -> bool:
        if self.is_done or gdb.selected_inferior() is not self._meter.inferior:
            return False
        thread = thread_id(gdb.selected_thread())
        now, inside = self._meter.read(thread), self._open[thread]
        self._stops[thread] += 1
        if any(it.frame and it.frame.pc == pc for it in inside):
            here = Return(pc, places.stack_pointer(gdb.newest_frame()))
            returned = next((it for it in inside if it.frame == here), None)
            if returned is not None:
                self._drop_jumped_out_of(thread, here.sp - 1)
                self._return_from(returned, thread, now)
        self._follow_unwinding(pc, thread, now)
        self._arrive(pc, thread, now)
        self._plant()
        self.is_done = self.is_done or (self._is_full() and not any(self._open.values()))
        self.on_progress(len(self.passes) - sum(map(len, self._open.values())))
        return self.is_done

    def _follow_unwinding(self, pc: int, thread: int, now: Reading) -> None:
        catcher = places.return_of_current_call() if pc in self._catches else None
        for it in self._open[thread]:
            if it.frame is None:
                continue
            it.has_landing = it.has_landing or pc in self._landings
            if pc in self._jumps and it.has_landing:
                it.at_jump = (now, self._stops[thread])
            elif (
                pc in self._jumps
                or pc in self._thread_ends
                or (catcher and it.frame.sp <= catcher.sp)
            ):
                self._end(it, thread, now, is_partial=True)

    def _is_full(self) -> bool:
        return 0 < self.most <= len(self.passes)

    def _drop_jumped_out_of(self, thread: int, sp: int) -> None:
        for it in list(self._open[thread]):
            if it.at_jump and it.frame and it.frame.sp <= sp:
                it.stops -= self._stops[thread] - it.at_jump[1]
                self._end(it, thread, it.at_jump[0], is_partial=True)

    def _begin(self, thread: int, now: Reading, frame: Return | None) -> None:
        """Coming to the start again within the same call is a loop, and begins nothing."""
        inside = self._open[thread]
        if frame is not None:
            self._drop_jumped_out_of(thread, frame.sp)
        if not self._is_full() and all(it.frame != frame for it in inside):
            begun = Pass(gdb.selected_thread().num, len(inside), now, frame, -self._stops[thread])
            inside.append(begun)
            self.passes.append(begun)

    def _end(self, ended: Pass, thread: int, now: Reading, is_partial: bool = False) -> None:
        self._open[thread] = [it for it in self._open[thread] if it is not ended]
        ended.counts, ended.is_partial = now.since(ended.start), is_partial
        ended.stops += self._stops[thread]

    def cut_open_passes(self, are_whole: bool = False) -> None:
        for thread, inside in list(self._open.items()):
            self._drop_jumped_out_of(thread, 2**64)
            for it in self._open[thread] if inside else ():
                self._end(it, thread, self._meter.read(thread), is_partial=not are_whole)

    def finish(self, has_exited: bool) -> None:
        self.cut_open_passes()
