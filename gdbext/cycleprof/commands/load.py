from __future__ import annotations

import os

import gdb

from .. import session, settings
from ..command import Command, Completions
from ..errors import UserError
from ..options import Arguments, Option, unquote
from ..render.page import Page
from ..render.summary import headline


def open_trace(request: session.Request) -> None:
    page = Page()
    page.text(headline(session.load(request)) + ". Try prof-top, or break and run.")
    # Standard output is for results, so that a script's -json stands alone there.
    page.print(gdb.STDERR)


def _path(text: str) -> str:
    """As typed if there is such a file; else with quotes, escapes and ~ undone as GDB does."""
    if os.path.exists(text):
        return text
    words = gdb.string_to_argv(text)
    return os.path.expanduser(words[0] if len(words) == 1 else unquote(text))


class Load(Command):
    """Open a simulator's trace of the program that GDB has loaded.
    Usage: prof-load [OPTION]... TRACE

    TRACE is Onikiri 2's Kanata log, plain or compressed, or an index of one.
    The first time, it is indexed as TRACE.cpx, or in $CYCLEPROF_INDEX_DIR.
    A program that is not the one that ran is refused."""

    name = "prof-load"
    accepted = (
        Option(
            "config", "Read the machine from this result.xml, not the one beside TRACE.", "FILE"
        ),
        Option(
            "set", "Describe the cache: l1d.size, l1d.ways, l1d.line, l1d.latency.", "KEY=N,..."
        ),
    )

    def run(self, arguments: Arguments) -> None:
        if not arguments.operand:
            raise UserError("Name the trace: prof-load TRACE.")
        if arguments.operand == "-":
            raise UserError("GDB needs its input. Use `cycleprof index - -o NAME.cpx` for a pipe.")
        config, changes = arguments.values.get("config"), arguments.values.get("set")
        open_trace(
            session.Request(
                trace=_path(arguments.operand),
                config=None if config is None else _path(config),
                settings=None if changes is None else [it for it in changes.split(",") if it],
                allocators=settings.allocators(),
            )
        )

    def complete_operand(self, typed: str) -> Completions:
        return gdb.COMPLETE_FILENAME

    def complete_value(self, option: Option, typed: str) -> Completions:
        return gdb.COMPLETE_FILENAME if option.name == "config" else gdb.COMPLETE_NONE
