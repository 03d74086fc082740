"""How GDB's addresses relate to those of the open index.

The index has the addresses that the run had, and so has a replay. Until that starts, GDB has the
program at its file's own addresses. A live process has it, and its libraries, elsewhere again.
"""

from __future__ import annotations

import os
import re
from functools import partial

import gdb

from . import session
from ._native import MAIN_MODULE
from .gdb_tools import file_name, run_gdb

# A module's number and an address of the index's; and those with a size.
Location = tuple[int, int]
Span = tuple[int, int, int]


def program_bias() -> int:
    """GDB's addresses for the program, less the index's."""
    text = session.current().program_text()
    if text is None:
        return 0
    in_file, in_index = text
    found = re.search(r"(0x\w+) - 0x\w+ is \.text$", run_gdb("info files"), re.MULTILINE)
    return (int(found[1], 16) if found else in_file) - in_index


def _is_live() -> bool:
    return session.has_process() and not session.is_replaying()


def in_index(address: int) -> int | None:
    """The index's address for one of GDB's, or for one that a report has shown. None unless it is
    in the program or one of its libraries."""
    run = session.current()
    if not session.program_path():
        return address if 0 <= address < 2**64 else None
    moved = address - program_bias()
    if 0 <= moved < 2**64 and run.module_holding(moved) == MAIN_MODULE:
        return moved
    is_known = not _is_live() and 0 <= address < 2**64 and run.module_holding(address) is not None
    return address if is_known else None


def code_at(address: int) -> Location | None:
    """Like `in_index`, but it also finds the code that ran in no known file."""
    found = in_index(address)
    if found is None and (_is_live() or not 0 <= address < 2**64):
        return None
    return session.current().locate("", address if found is None else found)


def gdb_offset(module: int) -> int | None:
    """GDB's addresses for a module, less the index's. None if GDB does not have it."""
    if not session.program_path():
        return None
    if module == MAIN_MODULE:
        return program_bias()
    if not session.is_connected():
        return None
    name = session.current().module_names()[module]
    files = (file_name(partial(getattr, it, "username")) for it in gdb.objfiles()[1:])
    return 0 if any(os.path.basename(it) == name for it in files) else None


def in_gdb(address: int) -> int:
    """For an address of a trace's. One that GDB has no file for stays as it is."""
    is_programs = session.current().module_holding(address) == MAIN_MODULE
    return address + (program_bias() if is_programs else 0)
