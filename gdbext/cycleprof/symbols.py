"""Which file GDB has read its symbols from, and how that file was then."""

from __future__ import annotations

import os
from collections.abc import Callable

import gdb

from .gdb_tools import file_name, run_gdb, setting

# The path, the size and the time.
Stamp = tuple[str, int, int]

read_from: Stamp | None = None
on_read: list[Callable[[], None]] = []


_read_by_us: str | None = None


def program_stamp() -> Stamp | None:
    space = gdb.current_progspace()
    path = file_name(lambda: space.filename if space else None)
    if not path or not os.path.exists(path):
        return None
    status = os.stat(path)
    return path, status.st_size, status.st_mtime_ns


def read_unless_chosen(path: str) -> None:
    """Makes it GDB's program, unless the user has chosen one."""
    global _read_by_us
    now = program_stamp()
    if (now is None or now[0] == _read_by_us) and path.isprintable():
        if now is None or now != read_from or now[0] != path:
            quoted = path.replace("\\", "\\\\").replace('"', '\\"')
            with setting("confirm", "off"):
                run_gdb(f'file "{quoted}"')
        _read_by_us = path


def _note(event: gdb.events.NewObjFileEvent) -> None:
    global read_from
    stamp = program_stamp()
    if stamp is not None and file_name(lambda: event.new_objfile.filename) == stamp[0]:
        read_from = stamp
        for listener in on_read:
            listener()


def _forget(event: object) -> None:
    global read_from
    read_from = None


def install() -> None:
    global read_from
    read_from = program_stamp()
    gdb.events.new_objfile.connect(_note)
    gdb.events.clear_objfiles.connect(_forget)
