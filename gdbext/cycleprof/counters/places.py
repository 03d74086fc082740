"""Addresses in the live process, for what the user typed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import gdb

from ..gdb_tools import decode_line, file_name, run_gdb

_LOADER = re.compile(r"ld(64)?(-[\w.-]+)?\.so[.0-9]*")


class Return(NamedTuple):
    """Where a call will return to. Within a thread, it tells one call from all others."""

    pc: int
    sp: int


def stack_pointer(frame: gdb.Frame) -> int:
    return int(frame.read_register("sp"))


def return_of_current_call() -> Return | None:
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None and frame.type() == gdb.INLINE_FRAME:
        frame = frame.older()
    frame = frame and frame.older()
    while frame is not None and frame.type() == gdb.TAILCALL_FRAME:
        frame = frame.older()
    return None if frame is None else Return(int(frame.pc()), stack_pointer(frame))


def symbol_at(pc: int) -> str:
    """Such as "main" or "main + 12"."""
    return run_gdb(f"info symbol {pc:#x}").partition(" in section ")[0].strip()


def mappings() -> Iterator[tuple[range, int, str]]:
    """Each part of the process's memory, with its offset in its file, and the file."""
    with open(f"/proc/{gdb.selected_inferior().pid}/maps", errors="surrogateescape") as maps:
        for row in maps:
            span, _, offset, _, _, *path = row.rstrip("\n").split(None, 5)
            yield range(*(int(it, 16) for it in span.split("-"))), int(offset, 16), "".join(path)


def addresses_of(linespec: str) -> list[int]:
    """Empty if nothing that is loaded so far has it."""
    try:
        rest, places = decode_line(linespec)
    except gdb.error:
        return []
    found = {int(it.pc) for it in places if it.pc and not rest}
    # The dynamic loader has private namesakes of the C library's functions.
    found = {it for it in found if not _LOADER.fullmatch(_library_at(it))}
    if found and gdb.selected_inferior().pid:
        # After an exec, GDB announces a position-independent program before it has placed it.
        found = {it for span, _, _ in mappings() for it in found if it in span}
    return sorted(it for it in found if not symbol_at(it).endswith("@plt"))


def _library_at(pc: int) -> str:
    return os.path.basename(file_name(lambda: gdb.solib_name(pc)))


def functions_at(pc: int) -> list[gdb.Symbol]:
    """The one that was called, and then those inlined into it. Empty with no debug information."""
    found: list[gdb.Symbol] = []
    block = gdb.block_for_pc(pc)
    while block is not None:
        if block.function is not None:
            found.insert(0, block.function)
        block = block.superblock
    return found


def is_inlined_copy(pc: int, name: str) -> bool:
    """`pc` is one of the addresses of the function `name`."""
    functions = functions_at(pc)
    if len(functions) < 2:
        return False
    if re.search(r" \+ [0-9]+$", symbol_at(pc)):
        return True
    # Either it starts with inlined code, or it is the inlined code that another starts with.
    word = re.findall(r"\w+", re.split(r"[(<]", name)[0])[-1:]
    named = [
        it for it in functions if word == re.findall(r"\w+", re.split(r"[(<]", it.name)[0])[-1:]
    ]
    return bool(named) and named[0] is not functions[0]


def function_around(pc: int) -> str:
    return re.sub(r" \+ [0-9]+$", "", symbol_at(pc))
