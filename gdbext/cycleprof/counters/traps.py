"""Breakpoints that the user never sees, at which the program goes on by itself."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Callable, Collection, Iterator

import gdb

from ..front_end import speaks_mi


@contextlib.contextmanager
def _whole() -> Iterator[None]:
    """Ctrl-C waits, so that it leaves no call half recorded."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Trap(gdb.Breakpoint):
    def __init__(self, pc: int, on_hit: Callable[[int], bool]) -> None:
        super().__init__(f"*{pc:#x}", internal=True)
        self.silent = not speaks_mi()
        self._pc, self._on_hit = pc, on_hit

    def stop(self) -> bool:
        return self._on_hit(self._pc)


class Traps:
    """`on_hit(pc)` says whether to stop. If it raises, the program stops and `failure` has why."""

    def __init__(self, on_hit: Callable[[int], bool]) -> None:
        self._on_hit = on_hit
        self._traps: dict[int, _Trap] = {}
        self._enabled: set[int] = set()
        self.failure: BaseException | None = None

    def _hit(self, pc: int) -> bool:
        try:
            with _whole():
                return self.failure is not None or self._on_hit(pc)
        except (Exception, KeyboardInterrupt) as error:
            self.failure = error
            return True

    def keep(self, pcs: Collection[int]) -> None:
        """Leaves only these in the program. While GDB decides on a stop, no breakpoint may be
        deleted, so the others are disabled."""
        for pc in self._enabled.symmetric_difference(pcs):
            if pc in self._traps:
                self._traps[pc].enabled = pc in pcs
            else:
                self._traps[pc] = _Trap(pc, self._hit)
        self._enabled = set(pcs)

    def remove(self) -> None:
        for trap in self._traps.values():
            if trap.is_valid():
                trap.delete()
        self._traps.clear()
        self._enabled.clear()
