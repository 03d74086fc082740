"""The connection to the replay, and moving within it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gdb

from .. import session
from ..errors import UserError
from ..gdb_tools import run_gdb, setting
from . import probes

_SERVER = Path(__file__).resolve().parents[4] / "bin" / "cycleprof"
# GDB's own refusals are clearer than any that its protocol lets a target give.
_WHILE_CONNECTED = {
    "may-write-memory": "off",
    "may-write-registers": "off",
    "may-call-functions": "off",
    "max-value-size": "unlimited",
    # Under Linux's, GDB would write to an x86 register, and step RISC-V and Arm by breakpoints.
    "osabi": "none",
}
_WATCHPOINTS = (
    gdb.BP_WATCHPOINT,
    gdb.BP_HARDWARE_WATCHPOINT,
    gdb.BP_READ_WATCHPOINT,
    gdb.BP_ACCESS_WATCHPOINT,
)

_settings = contextlib.ExitStack()
is_quiet = False


def _for_libraries() -> dict[str, str]:
    """The replay names each library by its whole path on this machine."""
    if not session.has_libraries():
        return {}
    folders = str(gdb.parameter("debug-file-directory"))
    own = os.path.join(session.sysroot(), "usr/lib/debug")
    # GDB's list of folders has no way to hold a colon, nor its command a line break.
    has_own = session.sysroot() and os.path.isdir(own) and own.isprintable() and ":" not in own
    return {"sysroot": "", "debug-file-directory": f"{folders}:{own}" if has_own else folders}


def connect() -> None:
    """Makes `run` replay the open trace, unless GDB is busy with another target."""
    if not session.can_replay():
        # There is no replay, and an earlier trace's is not this run's.
        if session.is_connected():
            with setting("confirm", "off"):
                run_gdb("disconnect")
        return
    other = session.current_connection()
    is_foreign = other and other.type != "native" and not session.replaying_over(other)
    if not session.is_connected() and (session.has_process() or is_foreign):
        return
    # The shell that GDB starts takes the paths from the environment, where they stay text.
    paths = {
        b"CYCLEPROF_SERVER": os.fsencode(_SERVER),
        b"CYCLEPROF_ELF": os.fsencode(session.program_path()),
        b"CYCLEPROF_INDEX": bytes(session.current().index_path()),
        # Bash takes GDB's socket for a remote login, and may run the user's .bashrc.
        b"SHELL": b"/bin/sh",
    }
    before = {name: os.environb[name] for name in paths if name in os.environb}
    os.environb.update(paths)
    try:
        run_gdb(
            'target extended-remote | exec "$CYCLEPROF_SERVER" serve "$CYCLEPROF_ELF" '
            '"$CYCLEPROF_INDEX"'
        )
    except gdb.error as error:
        session.warn(f"The trace cannot be replayed: {error}")
        return
    finally:
        for variable in paths:
            del os.environb[variable]
        os.environb.update(before)
    _settings.close()
    session.state().replay_connection = session.current_connection()
    debug_folders = gdb.parameter("debug-file-directory")
    for name, value in {**_WHILE_CONNECTED, **_for_libraries()}.items():
        _settings.enter_context(setting(name, value))
    if gdb.parameter("debug-file-directory") != debug_folders:
        # GDB read the libraries as it connected, and so without the sysroot's debug files.
        run_gdb("nosharedlibrary")
        run_gdb("sharedlibrary")
    for number, probe in probes.declare_to_target():
        run_gdb(f"monitor variable {number} {probe}")


def note_disconnection(event: Any) -> None:
    for state in session.replaying_over(event.connection):
        state.replay_connection = None
        if session.has_replays():
            continue
        with contextlib.suppress(gdb.error):
            # GDB would keep the replay's architecture. With a program of another, it then refuses
            # `file`, and dies of `set osabi`.
            if not gdb.parameter("tdesc filename"):
                run_gdb("unset tdesc filename")
        with contextlib.suppress(gdb.error):
            _settings.close()


def retire() -> None:
    """GDB has read another program, whose symbols would misname all that the replay shows."""
    if session.is_connected():
        run_gdb("monitor retire")
        session.warn("The program has changed. To replay it, check it with prof-load first.")


def require_connection() -> None:
    session.current()
    if lack := session.missing_architecture():
        raise UserError(lack)
    if not session.is_connected():
        connect()
    if not session.is_connected():
        raise UserError("GDB is attached to a live target. End that, and then the trace can run.")


def position() -> int | None:
    return probes.read("position") if session.is_replaying() else None


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    global is_quiet
    is_quiet = True
    try:
        with setting("suppress-cli-notifications", "on"):
            yield
    finally:
        is_quiet = False


def jump(destination: str) -> None:
    """A step that lands far away, so that frames, displays and stop events all follow."""
    require_connection()
    # A watchpoint's old value would be stale after the jump, and swallow its next hit.
    watchpoints = [it for it in gdb.breakpoints() if it.type in _WATCHPOINTS and it.enabled]
    try:
        for watchpoint in watchpoints:
            watchpoint.enabled = False
        if not session.is_replaying():
            with _quietly(), setting("exec-direction", "forward"):
                run_gdb("starti")
        run_gdb(f"monitor jump {destination}")
        # Only backwards does GDB always ask us to step, whatever the instruction set.
        with setting("exec-direction", "reverse"):
            gdb.execute("stepi")
    finally:
        for watchpoint in watchpoints:
            if watchpoint.is_valid():
                watchpoint.enabled = True
