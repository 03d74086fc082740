"""Small conveniences over GDB's Python API."""

from __future__ import annotations

import contextlib
import os
import re
import signal
from collections.abc import Callable, Iterator
from typing import Any

import gdb

from . import front_end


def run_gdb(command: str) -> str:
    if front_end.captures_mi():
        return front_end.capture(command)
    return gdb.execute(command, to_string=True) or ""


@contextlib.contextmanager
def setting(name: str, value: str) -> Iterator[None]:
    before = gdb.parameter(name)
    if isinstance(before, bool):
        before = "on" if before else "off"
    run_gdb(f"set {name} {value}")
    try:
        yield
    finally:
        run_gdb(f"set {name} {'unlimited' if before is None else before}")


def file_name(read: Callable[[], str | None]) -> str:
    """GDB decodes a path by its host charset, and fails on bytes that do not suit that."""
    try:
        return read() or ""
    except UnicodeDecodeError as error:
        return os.fsdecode(error.object)


def decode_line(linespec: str) -> tuple[str | None, list[gdb.Symtab_and_line]]:
    """What is left of the linespec, and its places."""
    if "'" in linespec or '"' in linespec:
        # gdb.decode_line crashes GDB on an unmatched quote, where a command only fails.
        if "\n" in linespec or linespec.lstrip().startswith(("-", "*")):
            raise gdb.error("That is no linespec.")
        run_gdb(f"info scope {linespec}")
    rest, places = gdb.decode_line(linespec) if linespec else gdb.decode_line()
    return rest, list(places or ())


def quoted_line(path: str, line: int) -> str:
    quote = "'" if '"' in path else '"'
    return f"{quote}{path}{quote}:{line}"


def places_in_file(path: str, line: int) -> list[gdb.Symtab_and_line]:
    """At least one in each file that answers to `path`: at `line`, if GDB has code for that."""
    try:
        return decode_line(quoted_line(path, line))[1]
    except gdb.error as error:
        if "No compiled code" not in str(error):
            raise
    # Newer GDBs refuse a line outside any function, except to a command that only tells of it.
    addresses = re.findall(
        r" at address (0x[0-9a-f]+)", run_gdb(f"info line {quoted_line(path, 1)}")
    )
    places = (gdb.find_pc_line(int(it, 16)) for it in addresses)
    name = os.path.basename(path)
    return [it for it in places if it.symtab and os.path.basename(name_of(it.symtab)) == name]


def name_of(symtab: gdb.Symtab) -> str:
    return file_name(lambda: symtab.filename)


def breakpoint_lines(path: str) -> set[int]:
    """The lines of a source file where the user has an enabled breakpoint."""
    points: Any = gdb.breakpoints()
    return {
        line
        for point in points
        if point.enabled and point.visible and point.type == gdb.BP_BREAKPOINT
        for file, line in _lines_of(point)
        if file == path
    }


def _lines_of(point: Any) -> list[tuple[str, int]]:
    if hasattr(point, "locations"):
        return [(it.fullname, it.source[1]) for it in point.locations if it.enabled and it.source]
    # GDB 12 only prints them.
    table = run_gdb(f"info breakpoints {point.number}")
    addresses = re.findall(r"(?m)^[\d.]+ [a-z ]* y +(0x[0-9a-f]+)", table)
    places = (gdb.find_pc_line(int(it, 16)) for it in addresses)
    return [(file_name(it.symtab.fullname), it.line) for it in places if it.symtab]


@contextlib.contextmanager
def listening(registry: Any, listener: Callable[[Any], None]) -> Iterator[None]:
    """`registry` is one of `gdb.events`."""
    registry.connect(listener)
    try:
        yield
    finally:
        registry.disconnect(listener)


@contextlib.contextmanager
def diverted(descriptor: int, to: int) -> Iterator[None]:
    gdb.flush()
    kept = os.dup(descriptor)
    os.dup2(to, descriptor)
    try:
        yield
    finally:
        gdb.flush()
        os.dup2(kept, descriptor)
        os.close(kept)


def disassemble(first: int, last: int) -> list[dict[str, object]]:
    """GDB 13 aborts if Ctrl-C reaches it inside its disassembler, so that waits."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        architecture = gdb.selected_inferior().architecture()
        listed = architecture.disassemble(first, last)
        if not any("<_Z" in str(it["asm"]) for it in listed):
            return listed
        with setting("print asm-demangle", "on"):
            return architecture.disassemble(first, last)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
