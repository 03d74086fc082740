"""Runs the program under a watcher, until it has seen enough or the program stops."""

from __future__ import annotations

import contextlib
import enum
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gdb

from ..errors import UserError
from ..front_end import captures_mi, speaks_mi
from ..gdb_tools import diverted, file_name, listening, setting
from .meter import Meter
from .passes import Watcher
from .progress import Progress


class Voice(enum.Enum):
    """What becomes of GDB's messages about threads, stops and the exit."""

    USUAL = enum.auto()
    ASIDE = enum.auto()  # To standard error.
    NONE = enum.auto()


@dataclass
class Ending:
    reason: str = "stop"  # Or "exit", "signal" that killed it, or "count".
    status: int | None = None  # As a shell has it.
    is_interrupted: bool = False


class _Run:
    def __init__(self, meter: Meter, watcher: Watcher, voice: Voice) -> None:
        self.ending = Ending()
        self._meter, self._watcher, self._voice = meter, watcher, voice
        self._undo = contextlib.ExitStack()
        self._has_begun = False
        watcher.on_progress = Progress(watcher.nouns, watcher.most, self._say).note

    def _listen(self, registry: object, work: Callable[[], None]) -> None:
        def listener(event: object) -> None:
            try:
                if self._meter.inferior.pid and gdb.selected_inferior() is self._meter.inferior:
                    work()
            except (UserError, gdb.error) as error:
                self._watcher.traps.failure = error

        self._undo.enter_context(listening(registry, listener))

    def _on_exit(self, event: Any) -> None:
        if event.inferior is not self._meter.inferior:
            return
        number = gdb.convenience_variable("_exitsignal")
        if hasattr(event, "exit_code"):
            self.ending = Ending("exit", event.exit_code)
        else:
            self.ending = Ending("signal", None if number is None else 128 + int(number))

    def _on_stop(self, event: object) -> None:
        self.ending.is_interrupted = getattr(event, "stop_signal", "") == "SIGINT"

    def _say(self, line: str) -> None:
        """Unless the voice is the usual one, GDB holds back what it is given until the end."""
        if self._voice is Voice.USUAL:
            gdb.write(line + "\n", gdb.STDERR)
            return
        with contextlib.suppress(OSError):
            if speaks_mi():
                os.write(1, f'&"{line}\\n"\n'.encode())
            else:
                os.write(2, f"{line}\n".encode())

    def _take_stock(self) -> None:
        """A new process starts as a shell, and is the program once GDB has its first library."""
        self._watcher.find_places()
        if self._has_begun:
            return
        self._has_begun = True
        self._meter.attach()
        self._watcher.begin()
        # Python cannot capture what GDB says of a stop or an exit. The program has its own
        # standard output by now.
        if self._voice is Voice.NONE:
            nowhere = self._undo.enter_context(open(os.devnull, "wb"))
            self._undo.enter_context(diverted(1, nowhere.fileno()))
        elif self._voice is Voice.ASIDE and not os.isatty(1) and not speaks_mi():
            self._undo.enter_context(diverted(1, 2))

    def go(self) -> None:
        with self._undo:
            self._undo.callback(self._watcher.traps.remove)
            self._undo.enter_context(setting("backtrace past-main", "on"))
            self._undo.enter_context(listening(gdb.events.exited, self._on_exit))
            self._undo.enter_context(listening(gdb.events.stop, self._on_stop))
            self._listen(gdb.events.new_objfile, self._take_stock)
            self._listen(gdb.events.clear_objfiles, self._watcher.forget_places)
            self._listen(gdb.events.new_thread, self._watcher.note_new_thread)
            command = "continue" if self._meter.inferior.pid else "run"
            if command == "continue":
                self._take_stock()
                self._watcher.look_here()
            # Ctrl-C that falls between two stops ends the count as it would at any other time.
            try:
                holds_back = self._voice is not Voice.USUAL and not captures_mi()
                said = gdb.execute(command, to_string=holds_back)
                if said and self._voice is Voice.ASIDE:
                    gdb.write(said, gdb.STDERR)
            except KeyboardInterrupt:
                self.ending.is_interrupted = True


def run(meter: Meter, watcher: Watcher, voice: Voice) -> Ending:
    """Starts the program if it is not running."""
    if not meter.inferior.pid and not file_name(lambda: meter.inferior.progspace.filename):
        raise UserError("There is no program to count. Use `file` or `attach` first.")
    one = _Run(meter, watcher, voice)
    one.go()
    failure = watcher.traps.failure
    if failure is not None and not isinstance(failure, KeyboardInterrupt):
        raise failure
    one.ending.is_interrupted |= failure is not None
    watcher.finish(has_exited=one.ending.reason == "exit")
    return Ending("count") if watcher.is_done and meter.inferior.pid else one.ending
