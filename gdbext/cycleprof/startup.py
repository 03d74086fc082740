"""Registers everything with GDB, and leaves the loading of it to the first use.

Each GDB that has our line in its .gdbinit runs this, so it must import little: neither the core,
nor a module that imports the core. The commands' help comes from a file that the build writes.
"""

from __future__ import annotations

import functools
import json
import os
from typing import TYPE_CHECKING, Any

import gdb

from . import dap, settings, symbols, tui
from .render import terminal

if TYPE_CHECKING:
    from .command import Command

_HELP = os.path.join(os.path.dirname(__file__), "help.json")


def _load() -> dict[str, Command]:
    try:
        from . import extension
    except ImportError as error:
        raise gdb.GdbError(f"cycleprof cannot load: {error}. Run `cycleprof doctor`.") from None
    except KeyboardInterrupt:
        raise gdb.GdbError("Interrupted.") from None
    return extension.install()


class _Command(gdb.Command):
    def __init__(self, name: str, text: str) -> None:
        self._name, self.__doc__ = name, text
        super().__init__(name, gdb.COMMAND_DATA)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        _load()[self._name].invoke(argument)

    def complete(self, text: str, word: str | None) -> Any:
        return _load()[self._name].complete(text, word)


class _Guide(gdb.Command):
    """Profile a recorded run by line, variable and cause: a guide to cycleprof.
    Record with "cycleprof record -- ./prog", and open that with prof-load.

    Start here
      prof-why       the bottlenecks, with advice and its predicted gain
      prof-top       rank lines, functions, loops, vars, types or branches
      prof-summary   the whole run, and what this trace can tell
    Look closer
      prof-line      one line: its cycles, cache misses and their causes
      prof-func      one function, with its calls, callers and callees
      prof-var       one variable or type: its misses, fields and lines
      prof-jumps     where a line's branches went
      prof-list, prof-disas, layout prof   code with costs in the margin
    Try and compare
      prof-whatif    what another layout or machine would save
      prof-diff      this run against another
      prof-stat, prof-focus   measure a part of the run, or keep to it
      prof-name      name some memory, or give it a type
    Debug the recording, with break, run, step, print and reverse-continue
      prof-break     stop at a miss, a stall or a mispredict
      prof-goto, prof-pipe    go to a cycle, and see the pipeline there
    More
      prof-report    write a web page
      prof-counters  count a live process's events
    "help COMMAND" has the details, "info prof" the state, "help set prof" the settings."""

    def __init__(self) -> None:
        self.__doc__ = (type(self).__doc__ or "").replace("\n    ", "\n")
        super().__init__("prof", gdb.COMMAND_DATA, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError('The commands have a hyphen, as in prof-top. See "help prof".')
        gdb.execute("help prof")


class _Info(gdb.Command):
    """Show which trace cycleprof has open, its focus and its replay."""

    def __init__(self) -> None:
        super().__init__("info prof", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        _load()
        from . import extension

        extension.describe_state()


class _Twin(gdb.MICommand):
    def __init__(self, name: str) -> None:
        self._name = name
        super().__init__(f"-{name}")

    def invoke(self, arguments: list[str]) -> dict[str, object]:
        command = _load()[self._name]
        from . import mi

        return mi.answer(command, arguments)


def _open_window(name: str, window: gdb.TuiWindow) -> object:
    _load()
    from .tui import layout

    return layout.WINDOWS[name](window)


@functools.lru_cache(maxsize=None)
def install() -> None:
    """Does nothing the second time."""
    with open(_HELP, encoding="utf-8") as file:
        for name, text in json.load(file).items():
            _Command(name, text)
            _Twin(name)
    _Guide()
    _Info()
    dap.install()
    tui.install(_open_window)
    settings.install()
    symbols.install()
    terminal.install()
