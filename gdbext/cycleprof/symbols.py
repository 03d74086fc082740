"""Which file GDB has read its symbols from, and how that file was then."""

from __future__ import annotations

import os
from collections.abc import Callable

import gdb

from .gdb_tools import file_name, run_gdb, setting

# The path, the size and the time.
Stamp = tuple[str, int, int]

on_read: list[Callable[[], None]] = []

# Each inferior has a program of its own.
read_from: dict[gdb.Progspace | None, Stamp | None] = {}
_read_by_us: dict[gdb.Progspace | None, str] = {}


def current_stamp() -> Stamp | None:
    """How the selected inferior's program was when GDB read it."""
    return read_from.get(gdb.current_progspace())


def program_stamp() -> Stamp | None:
    space = gdb.current_progspace()
    path = file_name(lambda: space.filename if space else None)
    if not path or not os.path.exists(path):
        return None
    status = os.stat(path)
    return path, status.st_size, status.st_mtime_ns


def read_unless_chosen(path: str) -> None:
    """Makes it GDB's program, unless the user has chosen one."""
    now, space = program_stamp(), gdb.current_progspace()
    if (now is None or now[0] == _read_by_us.get(space)) and path.isprintable():
        if now is None or now != current_stamp() or now[0] != path:
            quoted = path.replace("\\", "\\\\").replace('"', '\\"')
            with setting("confirm", "off"):
                run_gdb(f'file "{quoted}"')
        _read_by_us[space] = path


def _note(event: gdb.events.NewObjFileEvent) -> None:
    stamp = program_stamp()
    if stamp is not None and file_name(lambda: event.new_objfile.filename) == stamp[0]:
        read_from[gdb.current_progspace()] = stamp
        for listener in on_read:
            listener()


def _forget(event: gdb.events.ClearObjFilesEvent) -> None:
    read_from.pop(event.progspace, None)


def install() -> None:
    read_from[gdb.current_progspace()] = program_stamp()
    gdb.events.new_objfile.connect(_note)
    gdb.events.clear_objfiles.connect(_forget)
