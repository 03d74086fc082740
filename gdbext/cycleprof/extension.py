"""The extension as a whole, which `startup` loads at its first use."""

from __future__ import annotations

import functools
import os

import gdb

from . import session, settings
from .command import Command, as_gdb_error, installed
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
from .replay import stops
from .tui import layout


@functools.lru_cache(maxsize=None)
def install() -> dict[str, Command]:
    """Returns the commands by their names, and does no more the second time."""
    queries = (summary.Summary, top.Top, line.Line, var.Var, pipe.Pipe)
    studies = (func.Func, stat.Stat, listing.List, listing.Disas, diff.Diff, whatif.WhatIf, why.Why)
    others = (load.Load, name.Name, focus.Focus, goto.Goto, cost_break.CostBreak, report.Report)
    for command in (*queries, *studies, *others, counters.Counters):
        installed[command.name] = command()
    layout.install()
    stops.install()
    settings.on_allocators.append(_analyse_again)
    return installed


def _analyse_again(allocators: list[str]) -> None:
    as_gdb_error(lambda: session.reload_with(allocators))


def open_at_start() -> None:
    """Opens the index that `cycleprof gdb` names in the environment."""
    install()
    index = os.environ.pop("CYCLEPROF_OPEN")
    request = session.Request(index, allocators=settings.allocators())
    as_gdb_error(lambda: load.open_trace(request))


def report_at_start() -> None:
    """All that the GDB of `cycleprof report` does."""
    install()
    session.on_load.clear()  # It needs no replay.
    try:
        as_gdb_error(lambda: session.load(session.Request(os.environ["CYCLEPROF_OPEN"])))
        as_gdb_error(report.write_as_asked)
    except gdb.GdbError as error:
        os.write(2, os.fsencode(f"cycleprof: {error}\n"))
        gdb.execute("quit 1")
