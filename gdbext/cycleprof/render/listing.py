"""Source text and disassembly, as GDB finds them."""

from __future__ import annotations

import contextlib
import functools
import os

import gdb

from .. import _native, session
from ..results import CodeRow, Source


@functools.lru_cache(maxsize=16)
def _lines_of(path: str, modified: float) -> list[str]:
    with open(path, encoding="utf-8-sig", errors="replace", newline="\n") as file:
        return file.readlines()


def source_text(source: Source) -> str:
    """Empty if the file cannot be found."""
    line = source["line"] or 0
    return " ".join("".join(source_lines(source["file"], line)[line - 1 : line]).split())


def source_lines(file: str | None, line: int) -> list[str]:
    """All lines of the file, which has code at or after `line`. Empty if it cannot be found."""
    if file is None or not line or '"' in file:
        return []
    for name in (file, os.path.normpath(file)):
        with contextlib.suppress(gdb.error, OSError, UnicodeError):
            places = gdb.decode_line(f'"{name}":{line}')[1] or ()
            paths = {place.symtab.fullname() for place in places if place.symtab}
            if len(paths) == 1:
                path = paths.pop()
                return _lines_of(path, os.path.getmtime(path))
    return _library_lines(file) if session.is_sampled() else []


def _library_lines(file: str) -> list[str]:
    """With no process, GDB has not read the libraries."""
    with contextlib.suppress(_native.Error, OSError, UnicodeError):
        path = os.fsdecode(bytes(session.current().sampled_source_path(os.fsencode(file))))
        if os.path.isfile(path):
            return _lines_of(path, os.path.getmtime(path))
    return []


def instruction_at(pc: str, bias: int = 0) -> str:
    """Empty where GDB cannot tell."""
    try:
        listed = gdb.selected_inferior().architecture().disassemble(int(pc, 16) + bias)
    except gdb.error:
        return ""
    return " ".join(str(listed[0]["asm"]).split())


def instructions_in(span: tuple[int, int]) -> list[tuple[int, str]]:
    """Those that start in a span of the file's addresses. Empty where GDB cannot tell."""
    bias = session.load_bias()
    first = span[0] + bias
    try:
        listed = gdb.selected_inferior().architecture().disassemble(first, first + span[1] - 1)
    except gdb.error:
        return []
    return [(int(str(it["addr"])) - bias, " ".join(str(it["asm"]).split())) for it in listed]


def disassembly(rows: list[CodeRow]) -> list[str]:
    """Failing GDB, or in another thread's program, the trace's own mnemonic."""
    bias = session.load_bias()
    return [
        (row["pc"] and row["thread"] is None and instruction_at(row["pc"], bias))
        or row["name"]
        or ""
        for row in rows
    ]
