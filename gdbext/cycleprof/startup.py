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

from . import settings, symbols, tui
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
    tui.install(_open_window)
    settings.install()
    symbols.install()
    terminal.install()
