"""Source text and disassembly, as GDB finds them."""

from __future__ import annotations

import contextlib
import functools
import os

import gdb

from .. import _native, addresses, session
from ..addresses import Span
from ..gdb_tools import disassemble, file_name, places_in_file
from ..resolve.lines import line_in
from ..results import CodeRow, Source
from .names import short_name

MOST_BYTES = 1 << 20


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
    if file is None or not line:
        return []
    for find in (_by_path, _by_name, _where_compiled, _in_directories):
        with contextlib.suppress(gdb.error, _native.Error, OSError, UnicodeError):
            path = find(file, line)
            if os.path.isfile(path):
                return _lines_of(path, os.path.getmtime(path))
    return []


def _places(name: str, line: int) -> dict[str, gdb.Symtab_and_line]:
    """By the path at which GDB finds their file."""
    places = places_in_file(name, line)
    return {file_name(it.symtab.fullname): it for it in places if it.symtab}


def _by_path(file: str, line: int) -> str:
    paths = list(_places(os.path.normpath(file), line))
    return paths[0] if len(paths) == 1 else ""


def _by_name(file: str, line: int) -> str:
    """GDB no longer knows a file that has moved by its old path."""
    wanted = _where_compiled(file, line) or os.path.normpath(file)
    for path, place in _places(os.path.basename(file), line).items():
        if os.fsdecode(line_in(place, line).path) == wanted:
            return path
    return ""


def _where_compiled(file: str, line: int) -> str:
    """For a file that GDB has not read, such as a library's, or whose name it cannot be given."""
    return os.fsdecode(bytes(session.current().source_path(os.fsencode(file))))


def _in_directories(file: str, line: int) -> str:
    """For a file of another thread's program, which GDB would not look for."""
    name = os.path.basename(file)
    if not session.has_threads_in_trace():
        return ""
    with contextlib.suppress(gdb.error):
        if _places(name, line):
            return ""
    folders = str(gdb.parameter("directories")).replace("$cwd", os.curdir).split(":")
    paths = (os.path.join(folder, it) for it in (file.lstrip("/"), name) for folder in folders)
    return next(filter(os.path.isfile, paths), "")


def instruction_at(pc: str, module: str | None = None) -> str:
    """Of an address as a report shows it. Empty where that cannot be told."""
    if not session.has_code_files():
        return ""
    found = session.current().locate(module or "", int(pc, 16))
    return next(iter(instructions_in((*found, 1)).values()), "") if found else ""


def text_of(instruction: dict[str, object]) -> str:
    """Of one that GDB has disassembled, with the name of its target shortened."""
    text, bracket, target = " ".join(str(instruction["asm"]).split()).partition(" <")
    return text + bracket + (short_name(target[:-1]) + ">" if target.endswith(">") else target)


def instructions_in(span: Span) -> dict[int, str]:
    """Those that start in it, by their addresses: in GDB's words, if it has read the module."""
    module, start, size = span
    offset = addresses.gdb_offset(module)
    if offset is None:
        return session.current().instruction_texts(span)
    if session.missing_architecture() or size > MOST_BYTES:
        return {}
    first = start + offset
    try:
        listed = disassemble(first, first + size - 1)
    except (gdb.error, OverflowError, UnicodeError):
        return {}
    return {int(str(it["addr"])) - offset: text_of(it) for it in listed}


def disassembly(rows: list[CodeRow]) -> list[str]:
    """Failing that, or in another thread's program, the trace's own mnemonic."""
    return [
        (row["pc"] and row["thread"] is None and instruction_at(row["pc"])) or row["name"] or ""
        for row in rows
    ]
