"""The extension as a whole, which `startup` loads at its first use."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable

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
    jumps,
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
    queries = (summary.Summary, top.Top, line.Line, var.Var, pipe.Pipe, jumps.Jumps)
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


def describe_state() -> None:
    as_gdb_error(load.describe_state)


def open_at_start() -> None:
    """Opens the index that `cycleprof gdb` names in the environment."""
    install()
    index = os.environ.pop("CYCLEPROF_OPEN")
    request = session.Request(index, allocators=settings.allocators())
    as_gdb_error(lambda: load.open_trace(request))


def _serve_the_shell(work: Callable[[list[str]], None]) -> None:
    """The shell's arguments come in the environment, so that they stay text."""
    install()
    session.on_load.clear()  # It needs no replay.
    names = (f"CYCLEPROF_WORD_{number}" for number in itertools.count())
    words = [os.environ[it] for it in itertools.takewhile(os.environ.__contains__, names)]
    try:
        as_gdb_error(lambda: session.load(session.Request(os.environ["CYCLEPROF_OPEN"])))
        as_gdb_error(lambda: work(words))
    except gdb.GdbError as error:
        os.write(2, os.fsencode(f"cycleprof: {error}\n"))
        gdb.execute("quit 1")


def report_at_start() -> None:
    """All that the GDB of `cycleprof report` does."""
    _serve_the_shell(report.write_as_asked)


def answer_at_start() -> None:
    """Likewise, of `cycleprof top` and its kin."""
    _serve_the_shell(lambda words: installed[words[0]].answer_in_shell(words[1:]))
