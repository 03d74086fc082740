from __future__ import annotations

import json
import os

import gdb

from .. import kinds, session, settings
from ..command import Command, Completions
from ..errors import UserError
from ..options import Arguments, Option, unquote
from ..render.page import Page


def open_trace(request: session.Request) -> None:
    page = Page()
    summary = session.load(request)
    replay = ", or break and run" if session.program_path() and session.can_replay() else ""
    page.text(f"{kinds.current().headline(summary)}. Try prof-top{replay}.")
    # Standard output is for results, so that a script's -json stands alone there.
    page.print(gdb.STDERR)


def describe_state() -> None:
    page = Page()
    if session.state().session is None:
        page.text('No trace is loaded. Open one with prof-load TRACE; "help prof" is a guide.')
    else:
        run, focus = session.current(), session.state().focus
        page.text(f"{kinds.current().headline(json.loads(session.summary_of(run)))}.", "strong")
        replay = "running" if session.is_replaying() else "run starts it"
        page.glossary(
            [
                ("program", session.program_path() or "none"),
                ("index", os.fsdecode(bytes(run.index_path()))),
                ("focus", focus.extent.description if focus else "the whole run"),
                ("replay", replay if session.can_replay() and session.program_path() else "none"),
            ]
        )
    page.print()


def _path(text: str) -> str:
    """As typed if there is such a file; else with quotes, escapes and ~ undone as GDB does."""
    if os.path.exists(text):
        return text
    words = gdb.string_to_argv(text)
    return os.path.expanduser(words[0] if len(words) == 1 else unquote(text))


def _paths(text: str) -> tuple[str, ...]:
    names = [text] if os.path.exists(text) else text.split(",")
    return tuple(os.path.expanduser(it) for it in names if it)


class Load(Command):
    """Open a simulator's trace, or perf's samples, of GDB's program.
    Usage: prof-load [OPTION]... TRACE

    TRACE is a log of Onikiri 2, gem5, Spike or an RTL core, plain or compressed, a
    perf.data, the text of perf script, or an index of one of those.
    With no program loaded, commands go by address.
    The first time, it is indexed as TRACE.cpx, or in $CYCLEPROF_INDEX_DIR.
    A program that is not the one that ran is refused."""

    name = "prof-load"
    needs_trace = False
    takes_paths = True
    accepted = (
        Option("config", "Read the machine from this result.xml or config.ini.", "FILE"),
        Option(
            "set", "Describe the cache: l1d.size, l1d.ways, l1d.line, l1d.latency.", "KEY=N,..."
        ),
        Option("map", "Read an unknown core's log by this mapping file.", "FILE"),
        Option("machine", "Time a log that has no cycles on this machine.", "NAME|FILE"),
        Option("elf", "Libraries, a kernel, or other threads' programs.", "ELF[@ADDRESS],..."),
        Option("sysroot", "Look for the program's libraries under this folder.", "DIR"),
        Option("cores", "The files of the run's other cores.", "TRACE,..."),
    )

    def run(self, arguments: Arguments) -> None:
        if not unquote(arguments.operand).strip():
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
                machine=arguments.values.get("machine"),
                mapping=_path(arguments.values["map"]) if "map" in arguments.values else None,
                sysroot=_path(arguments.values["sysroot"])
                if "sysroot" in arguments.values
                else None,
                other_elves=_paths(arguments.values.get("elf", "")),
                more_traces=_paths(arguments.values.get("cores", "")),
            )
        )

    def complete_operand(self, typed: str) -> Completions:
        return gdb.COMPLETE_FILENAME

    def complete_value(self, option: Option, typed: str) -> Completions:
        return gdb.COMPLETE_NONE if option.name == "set" else gdb.COMPLETE_FILENAME
