"""What differs when GDB speaks MI to a front end."""

from __future__ import annotations

import functools
import os
import re

import gdb

_TEXT = re.compile(rb'[~&@]"((?:[^"\\]|\\.)*)"\n')
_RECORD = re.compile(rb"(?m)^(?:\d*[=*^][a-z-]+(?:,.*)?|\(gdb\) )\n")


@functools.lru_cache(maxsize=None)
def interpreter() -> bytes:
    """That which GDB was started with, as a front end's back end. Only its command line tells."""
    with open("/proc/self/cmdline", "rb") as file:
        own = re.split(rb"\0--?args\0", file.read())[0]
    found = re.search(rb"\0--?(?:i|ui|int[a-z]*)[=\0](mi|dap)[0-9]?(?:\0|$)", own)
    return found[1] if found else b"console"


def speaks_mi() -> bool:
    return interpreter() == b"mi"


def captures_mi() -> bool:
    """Whether to capture a command's output also takes MI's records, as in GDB 18."""
    return speaks_mi() and gdb.execute(r"echo x\n", to_string=True) != "x\n"


def capture(command: str) -> str:
    """In such a GDB: passes the records on to the front end, and returns the plain text."""
    try:
        # `echo` flushes a line that is not complete.
        said = os.fsencode(gdb.execute(f"{command}\necho", to_string=True) or "")
    except UnicodeDecodeError as error:
        # MI escapes only some bytes of a character.
        said = error.object
    gdb.flush()
    os.write(1, b"".join(_RECORD.findall(said)))
    text = _RECORD.sub(b"", said)
    return os.fsdecode(_TEXT.sub(lambda it: it[1].decode("unicode_escape").encode("latin-1"), text))
