"""Small conveniences over GDB's Python API."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import gdb


def run_gdb(command: str) -> str:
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
        # gdb.decode_line crashes GDB on a quote that it finds unmatched, where a command only fails.
        if "\n" in linespec or linespec.lstrip().startswith(("-", "*")):
            raise gdb.error("That is no linespec.")
        run_gdb(f"info scope {linespec}")
    rest, places = gdb.decode_line(linespec) if linespec else gdb.decode_line()
    return rest, list(places or ())


def quoted_line(path: str, line: int) -> str:
    quote = "'" if '"' in path else '"'
    return f"{quote}{path}{quote}:{line}"


def name_of(symtab: gdb.Symtab) -> str:
    return file_name(lambda: symtab.filename)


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


@functools.lru_cache(maxsize=None)
def speaks_mi() -> bool:
    """Whether GDB was started as a front end's back end. Only its command line tells."""
    with open("/proc/self/cmdline", "rb") as file:
        own = re.split(rb"\0--?args\0", file.read())[0]
    return bool(re.search(rb"\0--?(i|ui|int[a-z]*)[=\0]mi[0-9]?(\0|$)", own))
