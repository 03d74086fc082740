"""`set prof ...` and `show prof ...`."""

from __future__ import annotations

import gdb

from . import session
from .command import as_gdb_error


class _Prefix(gdb.Command):
    """Settings of cycleprof."""

    def __init__(self, verb: str) -> None:
        super().__init__(f"{verb} prof", gdb.COMMAND_DATA, gdb.COMPLETE_NONE, True)
        self._verb = verb

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'Unknown setting "{argument}". Try "help {self._verb} prof".')
        shown = ("show prof allocators", "show prof stop-line")
        for command in ("help set prof",) if self._verb == "set" else shown:
            gdb.execute(command)


class _Allocators(gdb.Parameter):
    """Their blocks become heap objects, as malloc's are, even within a pool.
    Separate them with blanks. Arguments count from 1:
      FUNCTION                  returns a block of its first argument's size
      FUNCTION:size=2           takes the size as its second argument
      FUNCTION:count=1:size=2   multiplies two, as calloc does
      FUNCTION:free=1           releases the block that its first argument points to
    Setting this analyses the open trace again, and its index remembers the list."""

    set_doc = "Set the program's own allocators."
    show_doc = "Show the program's own allocators."

    def __init__(self) -> None:
        super().__init__("prof allocators", gdb.COMMAND_DATA, gdb.PARAM_STRING_NOESCAPE)
        self.chosen: list[str] | None = None

    def get_set_string(self) -> str:
        wanted = str(self.value or "").split()
        self.value = " ".join(self.chosen or [])
        as_gdb_error(lambda: session.reload_with(wanted))
        self.chosen, self.value = wanted, " ".join(wanted)
        return ""

    def get_show_string(self, svalue: str) -> str:
        return (
            f"The program's own allocators are {svalue}."
            if svalue
            else "No allocator of the program's own is set."
        )


class _StopLine(gdb.Parameter):
    """It gives the cycle, the cycles since the last stop, and what the line's execution
    costs; at a watchpoint, how the access was served."""

    set_doc = "Set whether each stop in the replay prints a line with its cost."
    show_doc = "Show whether each stop in the replay prints a line with its cost."

    def __init__(self) -> None:
        super().__init__("prof stop-line", gdb.COMMAND_DATA, gdb.PARAM_BOOLEAN)
        self.value = True

    def get_show_string(self, svalue: str) -> str:
        return f"The line of costs at each stop is {svalue}."


def shows_stop_line() -> bool:
    return bool(gdb.parameter("prof stop-line"))


_allocators: _Allocators | None = None


def allocators() -> list[str] | None:
    """None until the user sets them: an index then keeps its own."""
    return _allocators.chosen if _allocators else None


def install() -> None:
    global _allocators
    _Prefix("set")
    _Prefix("show")
    _allocators = _Allocators()
    _StopLine()
