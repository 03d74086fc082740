"""Registers everything with GDB."""

from __future__ import annotations

import functools
import os

import gdb

from . import mi, session, settings
from .command import as_gdb_error
from .commands import (
    cost_break,
    counters,
    diff,
    focus,
    func,
    goto,
    line,
    listing,
    load,
    name,
    pipe,
    report,
    stat,
    summary,
    top,
    var,
    whatif,
    why,
)
from .render import terminal
from .replay import stops
from .samples import commands as sampled
from .tui import layout


@functools.lru_cache(maxsize=None)
def install() -> None:
    """Does nothing the second time."""
    sampled.install()
    queries = (summary.Summary, top.Top, line.Line, var.Var, pipe.Pipe)
    studies = (func.Func, stat.Stat, listing.List, listing.Disas, diff.Diff, whatif.WhatIf, why.Why)
    others = (load.Load, name.Name, focus.Focus, goto.Goto, cost_break.CostBreak, report.Report)
    for command in (*queries, *studies, *others, counters.Counters):
        command()
    mi.install()
    layout.install()
    settings.install()
    stops.install()
    terminal.install()
    session.note_symbols()
    gdb.events.new_objfile.connect(session.note_symbols)
    gdb.events.clear_objfiles.connect(session.forget_symbols)


def open_at_start() -> None:
    """Opens the index that `cycleprof gdb` names in the environment."""
    index = os.environ.pop("CYCLEPROF_OPEN")
    request = session.Request(index, allocators=settings.allocators())
    as_gdb_error(lambda: load.open_trace(request))


def report_at_start() -> None:
    """All that the GDB of `cycleprof report` does."""
    session.on_load.clear()  # It needs no replay.
    try:
        as_gdb_error(lambda: session.load(session.Request(os.environ["CYCLEPROF_OPEN"])))
        as_gdb_error(report.write_as_asked)
    except gdb.GdbError as error:
        os.write(2, os.fsencode(f"cycleprof: {error}\n"))
        gdb.execute("quit 1")
