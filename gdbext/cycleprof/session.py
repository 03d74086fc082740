"""The trace that is open for the selected inferior."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import gdb

from . import _native, symbols
from .errors import UserError
from .results import OverTime, Summary


@dataclass(frozen=True)
class Request:
    trace: str
    config: str | None = None
    settings: list[str] | None = None
    allocators: list[str] | None = None
    mapping: str | None = None
    other_elves: tuple[str, ...] = ()
    more_traces: tuple[str, ...] = ()
    sysroot: str | None = None
    machine: str | None = None


@dataclass(frozen=True)
class Extent:
    """A part of a run, in terms that another run can have too."""

    description: str
    cycles: tuple[int | None, int | None] = (None, None)
    thread: int | None = None
    function: str | None = None
    instructions: str | None = None
    # The addresses where a pass starts, and those where it ends.
    between: tuple[list[int], list[int]] | None = None


@dataclass(frozen=True)
class Focus:
    extent: Extent
    region: _native.Region


@dataclass
class State:
    request: Request | None = None
    session: _native.Session | None = None
    summary: Summary | None = None
    opened_for: symbols.Stamp | None = None
    lack: str | None = None
    last_history: OverTime | None = None
    namesake_files: frozenset[str] = frozenset()
    focus: Focus | None = None
    replay_connection: object = None


_states: dict[gdb.Progspace | None, State] = {}
_shows_progress = True
on_load: list[Callable[[], None]] = []
on_other_program: list[Callable[[], None]] = []


def state() -> State:
    return _states.setdefault(gdb.current_progspace(), State())


def replaying_over(connection: object) -> list[State]:
    """A new inferior starts with the connection of the one that was selected."""
    return [it for it in _states.values() if connection and it.replay_connection is connection]


def has_replays() -> bool:
    return any(it.replay_connection for it in _states.values())


def _check_program() -> None:
    if state().opened_for not in (None, symbols.current_stamp()):
        for listener in on_other_program:
            listener()


symbols.on_read.append(_check_program)


def warn(text: str) -> None:
    gdb.write(f"warning: {text}\n".encode("ascii", "replace").decode(), gdb.STDERR)


def _show_progress(line: str) -> None:
    if _shows_progress:
        os.write(2, f"\r{line:<60}\r".encode())


@contextlib.contextmanager
def without_progress() -> Iterator[None]:
    """It would be written over a window."""
    global _shows_progress
    before, _shows_progress = _shows_progress, False
    try:
        yield
    finally:
        _shows_progress = before


def open_apart(request: Request, elf: str) -> _native.Session:
    """Opens a trace that does not become the current one."""
    return _native.Session(
        trace=os.fsencode(request.trace),
        elf=os.fsencode(elf) if elf else None,
        config=None if request.config is None else os.fsencode(request.config),
        settings=request.settings,
        allocators=request.allocators,
        show_progress=_show_progress if os.isatty(2) else None,
        mapping=None if request.mapping is None else os.fsencode(request.mapping),
        other_elves=[os.fsencode(it) for it in request.other_elves],
        more_traces=[os.fsencode(it) for it in request.more_traces],
        sysroot=None if request.sysroot is None else os.fsencode(request.sysroot),
        machine=None if request.machine is None else os.fsencode(request.machine),
    )


def summary_of(run: _native.Session) -> str:
    """Those of a trace and of samples have `trace`, `elf`, `threads` and `warnings` in common."""
    return run.summary(_native.Options())


def _lack_of(architecture: str | None) -> str | None:
    known = gdb.architecture_names()
    if architecture is None or architecture in known:
        return None
    return (
        f"This GDB lacks the architecture {architecture}, so it can neither replay nor disassemble "
        "the program. Use gdb-multiarch, or a GDB configured with --enable-targets=all."
    )


def missing_architecture() -> str | None:
    """What to tell the user if GDB does not know the program's instruction set. It then takes the
    code for that of its own default."""
    return state().lack


def load(request: Request) -> Summary:
    """Opens a trace for GDB's program, if it has one. If that fails, the open trace stays so."""
    it = state()
    recorded = _native.recorded_program(os.fsencode(request.trace))
    if recorded:
        symbols.read_unless_chosen(os.fsdecode(recorded))
    stamp = symbols.program_stamp()
    if stamp is not None and symbols.current_stamp() not in (None, stamp):
        raise UserError(f"{stamp[0]} has changed since GDB read it. Read it again with `file`.")
    session = open_apart(request, stamp[0] if stamp else "")
    summary: Summary = json.loads(summary_of(session))
    # A later `cd` must not change what a reload means.
    it.request = replace(
        request,
        trace=os.path.abspath(request.trace),
        config=request.config and os.path.abspath(request.config),
        mapping=request.mapping and os.path.abspath(request.mapping),
        machine=None,  # The index remembers it.
        sysroot=request.sysroot and os.path.abspath(request.sysroot),
        other_elves=tuple(map(os.path.abspath, request.other_elves)),
        more_traces=tuple(map(os.path.abspath, request.more_traces)),
    )
    it.session, it.opened_for = session, stamp
    symbols.read_from[gdb.current_progspace()] = stamp
    if recorded == b"" and not stamp:
        warn(
            f"{summary['elf']} is gone or has changed since it was recorded, so there is no replay "
            "and commands go by address. `file ELF` with the one that ran adds the names."
        )
    elif not has_code_files():
        warn("No program is loaded, so commands go by address. `file ELF` adds the names.")
    for warning in session.opening_warnings + summary["warnings"]:
        warn(warning)
    it.lack = _lack_of(session.gdb_architecture())
    if it.lack:
        warn(it.lack)
    it.summary, it.last_history, it.focus = summary, None, None
    it.namesake_files = frozenset(session.namesake_files())
    for listener in on_load if stamp else ():
        listener()
    return summary


def reload_with(allocators: list[str]) -> None:
    """Analyses the open trace again, if there is one. The focus and the named ranges stay."""
    it = state()
    if it.request is None or it.session is None:
        return
    previous, kept = it.session, it.focus if is_open() else None
    load(replace(it.request, allocators=allocators))
    it.focus = kept
    it.session.take_ranges_from(previous)


def is_open() -> bool:
    it = state()
    return it.session is not None and it.opened_for == symbols.current_stamp()


def is_sampled() -> bool:
    it = state()
    return it.session is not None and it.session.is_sampled


def current() -> _native.Session:
    """The open trace. If GDB has since read another program, it is first checked against that."""
    it = state()
    if it.request is None or it.session is None:
        raise UserError("No trace is loaded. Open one with `prof-load TRACE`.")
    if it.opened_for != symbols.current_stamp():
        load(it.request)
    return it.session


def program_path() -> str:
    it = state()
    return it.opened_for[0] if it.opened_for else ""


def program_name() -> str | None:
    return _summary(needs_trace=False)["elf"]


def _summary(needs_trace: bool = True) -> Summary:
    it = state()
    run = current()
    if needs_trace and run.is_sampled:
        run.require_full_trace("This")
    assert it.summary is not None
    return it.summary


def summary() -> Summary:
    """Of the whole trace."""
    return _summary()


def is_modelled() -> bool:
    return not is_sampled() and _summary()["timing"] == "modelled"


def focused_region() -> _native.Region | None:
    current()
    focus = state().focus
    return focus.region if focus else None


def require(figure: str, what: str) -> None:
    """`figure` is a key of the summary's `tells`."""
    if not _summary()["tells"][figure]:
        raise UserError(f"The trace has no {what}. prof-summary says what would add them.")


def thread_count() -> int:
    return len(_summary()["threads"])


def has_threads_in_trace() -> bool:
    """Several, which may have run different programs."""
    return not is_sampled() and thread_count() > 1


def has_code_files() -> bool:
    """A trace with no program goes by address. Samples say where their files are."""
    return bool(program_path()) or is_sampled()


def can_replay() -> bool:
    return not is_sampled() and not missing_architecture()


def has_libraries() -> bool:
    """Of a trace."""
    return any(it["kind"] not in ("program", "unknown") for it in _summary()["modules"])


def sysroot() -> str:
    """Of a trace. Empty for this machine's own root."""
    return os.fsdecode(bytes(current().sysroot()))


def absence() -> str:
    """What to say of code that the index does not have."""
    return "has no samples" if is_sampled() else "never runs in this trace"


def no_code_at(address: int) -> UserError:
    if is_sampled():
        return UserError(f"No sample is at {address:#x}. prof-top insns lists them.")
    return UserError(f"{address:#x} is not in the program that was traced.")


def trace_name() -> str:
    return _summary(needs_trace=False)["trace"]


def trace_path() -> str:
    """As it was opened, so it may be that of its index."""
    request = state().request
    return request.trace if request else ""


def cycle_span() -> tuple[int, int]:
    return _summary()["coverage"]["first_cycle"], _summary()["coverage"]["last_cycle"]


def replayed_thread() -> int | None:
    replay = _summary()["replay"]
    return replay and replay["thread"]


def has_process() -> bool:
    return gdb.selected_thread() is not None


def current_connection() -> Any:
    return gdb.selected_inferior().connection  # type: ignore[attr-defined]  # Not in the stubs.


def is_connected() -> bool:
    """Whether GDB's target is the replay, which may not be running."""
    connection = state().replay_connection
    return connection is not None and current_connection() is connection


def is_replaying() -> bool:
    return is_connected() and has_process()
