"""`layout prof` in GDB's TUI."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import gdb

_LAYOUTS = {
    "prof": "prof-source 10 prof-line 8 status 0 cmd 6",
    "prof-wide": "{-horizontal prof-source 1 prof-line 1} 3 status 0 cmd 1",
}


def install(open_window: Callable[[str, gdb.TuiWindow], object]) -> None:
    """Does nothing in a GDB that was built without the TUI."""
    gdb_module: Any = gdb
    if not hasattr(gdb, "register_window_type"):
        return
    for name in ("prof-source", "prof-line"):
        gdb_module.register_window_type(name, functools.partial(open_window, name))
    for name, windows in _LAYOUTS.items():
        gdb.execute(f"tui new-layout {name} {windows}")
