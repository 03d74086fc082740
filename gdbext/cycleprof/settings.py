"""`set prof ...` and `show prof ...`. They exist from GDB's start, so this imports little."""

from __future__ import annotations

from collections.abc import Callable

import gdb

from .errors import UserError
from .thresholds import THRESHOLDS

# Each may refuse the new list with a GdbError.
on_allocators: list[Callable[[list[str]], None]] = []


def _number(text: str, is_rate: bool = False) -> float:
    """A percentage, or a clock rate."""
    from . import options

    try:
        return options.hertz(text) if is_rate else options.percentage(text)
    except UserError as error:
        raise gdb.GdbError(str(error)) from None


class _Prefix(gdb.Command):
    """Settings of cycleprof."""

    def __init__(self, verb: str) -> None:
        super().__init__(f"{verb} prof", gdb.COMMAND_DATA, gdb.COMPLETE_NONE, True)
        self._verb = verb

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'Unknown setting "{argument}". Try "help {self._verb} prof".')
        shown = [
            f"show prof {it}"
            for it in ("allocators", "clock", "full-names", "stop-line", *THRESHOLDS)
        ]
        for command in ("help set prof",) if self._verb == "set" else shown:
            gdb.execute(command)


class _Allocators(gdb.Parameter):
    """Their blocks become heap objects, as malloc's are, even within a pool.
    Separate them with blanks. Arguments count from 1:
      FUNCTION                  returns a block of its first argument's size
      FUNCTION:size=2           takes the size as its second argument
      FUNCTION:count=1:size=2   multiplies two, as calloc does
      FUNCTION:bytes=48         returns a block of 48 bytes, whatever its arguments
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
        for listener in on_allocators:
            listener(wanted)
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


class _FullNames(gdb.Parameter):
    """If it is off, a long C++ or Rust name loses its template arguments, as far as it
    still differs from the others. A table may also cut it to fit; see "set width"."""

    set_doc = "Set whether functions are shown with their full names."
    show_doc = "Show whether functions are shown with their full names."

    def __init__(self) -> None:
        super().__init__("prof full-names", gdb.COMMAND_DATA, gdb.PARAM_BOOLEAN)
        self.value = False

    def get_show_string(self, svalue: str) -> str:
        return f"Showing full names is {svalue}."


class _Clock(gdb.Parameter):
    """Such as 2GHz or 800MHz. prof-stat needs one for MIPS, MFLOPS and seconds.
    If it is empty, the simulator's configuration gives it, where that has one."""

    set_doc = "Set the simulated core's clock rate."
    show_doc = "Show the simulated core's clock rate."

    def __init__(self) -> None:
        super().__init__("prof clock", gdb.COMMAND_DATA, gdb.PARAM_STRING_NOESCAPE)
        self.value = self._accepted = ""

    def get_set_string(self) -> str:
        wanted, self.value = str(self.value or "").strip(), self._accepted
        if wanted:
            _number(wanted, is_rate=True)
        self.value = self._accepted = wanted
        return ""

    def get_show_string(self, svalue: str) -> str:
        return f"The clock runs at {svalue}." if svalue else "No clock rate is set."


class _Threshold(gdb.Parameter):
    def __init__(self, name: str) -> None:
        default, self._meaning = THRESHOLDS[name]
        self.set_doc = f"Set the percentage {self._meaning}."
        self.show_doc = f"Show the percentage {self._meaning}."
        self.__doc__ = f"It may have a fraction. The default is {default}."
        super().__init__(f"prof {name}", gdb.COMMAND_DATA, gdb.PARAM_STRING_NOESCAPE)
        self.value = self._accepted = str(default)

    def get_set_string(self) -> str:
        wanted, self.value = str(self.value or "").strip().rstrip("%"), self._accepted
        _number(wanted)
        self.value = self._accepted = wanted
        return ""

    def get_show_string(self, svalue: str) -> str:
        return f"The share {self._meaning} is {svalue}%."


def clock() -> str:
    return str(gdb.parameter("prof clock") or "")


def why_thresholds() -> list[float]:
    return [_number(str(gdb.parameter(f"prof {it}"))) / 100 for it in THRESHOLDS]


def shows_full_names() -> bool:
    return bool(gdb.parameter("prof full-names"))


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
    _FullNames()
    _Clock()
    for name in THRESHOLDS:
        _Threshold(name)
