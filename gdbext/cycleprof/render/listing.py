"""Source text and disassembly, as GDB finds them."""

from __future__ import annotations

import contextlib
import functools
import os

import gdb

from .. import session
from ..results import CodeRow, Source


@functools.lru_cache(maxsize=16)
def _lines_of(path: str, modified: float) -> list[str]:
    with open(path, encoding="utf-8-sig", errors="replace", newline="\n") as file:
        return file.readlines()


def source_text(source: Source) -> str:
    """Empty if the file cannot be found."""
    file, line = source["file"], source["line"]
    if file is None or line is None or '"' in file:
        return ""
    for name in (file, os.path.normpath(file)):
        with contextlib.suppress(gdb.error, OSError, IndexError, UnicodeError):
            places = gdb.decode_line(f'"{name}":{line}')[1] or ()
            paths = {place.symtab.fullname() for place in places if place.symtab}
            if len(paths) == 1:
                path = paths.pop()
                return " ".join(_lines_of(path, os.path.getmtime(path))[line - 1].split())
    return ""


def disassembly(rows: list[CodeRow]) -> list[str]:
    """Where GDB cannot tell, the trace's own mnemonic."""
    bias = session.load_bias()
    texts = []
    for row in rows:
        text = row["name"] or ""
        with contextlib.suppress(gdb.error):
            if row["pc"] is not None and row["thread"] is None:
                listed = (
                    gdb.selected_inferior().architecture().disassemble(int(row["pc"], 16) + bias)
                )
                text = " ".join(str(listed[0]["asm"]).split())
        texts.append(text)
    return texts
