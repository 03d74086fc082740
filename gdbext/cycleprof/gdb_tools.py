"""Small conveniences over GDB's Python API."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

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
