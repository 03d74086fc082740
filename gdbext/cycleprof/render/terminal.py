"""Whether GDB's output reaches a terminal that takes colours."""

from __future__ import annotations

import os

import gdb

from ..front_end import speaks_mi

_had_size = False


def _has_size() -> bool:
    return any(gdb.parameter(it) for it in ("width", "height"))


def _note_size() -> None:
    global _had_size
    _had_size = _has_size()


def takes_colour() -> bool:
    is_terminal = os.isatty(1) and os.environ.get("TERM", "dumb") != "dumb"
    return is_terminal and bool(gdb.parameter("style enabled")) and not speaks_mi()


def is_captured() -> bool:
    """By `pipe`, or by Python's `to_string`. The only sign of that is that GDB lifts its limits on
    the width and the height for as long."""
    return _had_size and not _has_size()


def install() -> None:
    _note_size()
    gdb.events.before_prompt.connect(_note_size)
