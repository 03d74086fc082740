"""The two kinds of region: a function's calls, and the way from one line to another."""

from __future__ import annotations

import gdb

from . import indirect, places
from .meter import Meter, Reading, thread_id
from .passes import Pass, Watcher


class Calls(Watcher):
    nouns = "call", "calls"

    def __init__(self, meter: Meter, name: str, most: int = 0, outermost: bool = False) -> None:
        super().__init__(meter, most)
        self.name, self._outermost = name, outermost
        self.inlined_copies = 0
        self.has_stopped_at_nested_call = False
        self.entries: set[int] = set()
        self.resolvers: set[int] = set()
        # The symbols of the entries that were called.
        self.called: dict[int, str] = {}
        self._all_resolvers = indirect.Resolvers(meter.server)
        self._choosing: set[int] = set()
        self._chosen: set[int] = set()

    def _find_own_places(self) -> None:
        found = self._addresses_of(self.name)
        copies = {it for it in found if places.is_inlined_copy(it, self.name)}
        self.inlined_copies = len(copies)
        self.resolvers = {it for it in found - copies if it in self._all_resolvers}
        if self.resolvers and " " not in self.name:
            self._chosen |= self._all_resolvers.earlier_choices(self.name, self.resolvers)
        self.entries = (found - copies - self.resolvers) | self._chosen

    def forget_places(self) -> None:
        super().forget_places()
        self.entries, self.resolvers, self._choosing, self._chosen = set(), set(), set(), set()

    def _own_places(self) -> set[int]:
        inside = [it for passes in self._open.values() for it in passes]
        # Another thread's call would be missed, and so would one after a longjmp.
        is_alone = self._outermost and len(self._meter.inferior.threads()) == 1
        if self._is_full() or (is_alone and inside and not inside[0].at_jump):
            return set()
        return self.entries | self.resolvers | self._choosing

    def _arrive(self, pc: int, thread: int, now: Reading) -> None:
        if pc in self._choosing:
            self._choosing.remove(pc)
            self._chosen.add(indirect.returned_choice())
            self.entries |= self._chosen
        if pc not in self.entries and pc not in self.resolvers:
            return
        frame = places.return_of_current_call()
        if frame is not None and pc in self.resolvers:
            self._choosing.add(frame.pc)
            return
        if pc not in self.called:
            self.called[pc] = places.symbol_at(pc)
        if frame is not None:
            self._drop_jumped_out_of(thread, frame.sp)
        if self._outermost and self._open[thread]:
            self.has_stopped_at_nested_call = True
        else:
            self._begin(thread, now, frame)

    def _return_from(self, left: Pass, thread: int, now: Reading) -> None:
        self._end(left, thread, now)


class Between(Watcher):
    """With no start, from where the program stands; with no end, until it exits."""

    def __init__(self, meter: Meter, start: str, end: str, most: int = 0) -> None:
        super().__init__(meter, most if start else 1)
        self._start, self._end_at = start, end
        self.starts: set[int] = set()
        self.ends: set[int] = set()
        # The starts that are in a function with an end.
        self._local: set[int] = set()

    def _find_own_places(self) -> None:
        self.starts, self.ends = map(self._addresses_of, (self._start, self._end_at))
        with_end = {places.function_around(it) for it in self.ends}
        self._local = {it for it in self.starts if places.function_around(it) in with_end}

    def _own_places(self) -> set[int]:
        is_inside = any(self._open.values())
        is_waiting = not self._is_full() and (self._end_at or not is_inside)
        return (self.starts if is_waiting else set()) | (self.ends if is_inside else set())

    def begin(self) -> None:
        if not self._start:
            thread = thread_id(gdb.selected_thread())
            self._begin(thread, self._meter.read(thread), None)
            self._plant()

    def look_here(self) -> None:
        if self._start:
            super().look_here()

    def _arrive(self, pc: int, thread: int, now: Reading) -> None:
        if pc in self.ends and not self._start:
            self.cut_open_passes(are_whole=True)
        elif pc in self.ends:
            frame = places.return_of_current_call()
            for it in [it for it in self._open[thread] if it.frame in (None, frame)]:
                self._end(it, thread, now)
        if pc in self.starts:
            self._begin(thread, now, places.return_of_current_call() if pc in self._local else None)

    def _return_from(self, left: Pass, thread: int, now: Reading) -> None:
        self._end(left, thread, now, is_partial=True)

    def finish(self, has_exited: bool) -> None:
        self.cut_open_passes(are_whole=has_exited and not self._end_at)
