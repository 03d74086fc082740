"""What happens each time the replay stops."""

from __future__ import annotations

import json

import gdb

from .. import _native, session, settings
from ..errors import UserError
from ..render.page import Page
from ..render.stop import render_stop
from ..results import StopReport
from . import cost_breaks, printers, probes, target

_last: StopReport | None = None


def _on_load() -> None:
    cost_breaks.delete_all()
    target.connect()


def _on_new_process(event: object) -> None:
    global _last
    _last = None
    if session.is_connected():
        printers.register()
    elif session.replaying_over(session.current_connection()):
        session.warn("This replays another inferior's trace. Give this one its own with prof-load.")


def _on_stop(event: object) -> None:
    if target.is_quiet or not session.is_replaying():
        return
    try:
        _announce(getattr(event, "breakpoints", ()))
    except (UserError, _native.Error, gdb.error) as error:
        session.warn(str(error))


def _announce(hits: tuple[gdb.Breakpoint, ...]) -> None:
    global _last
    if not session.is_open():
        return
    answer = session.current().stop(probes.read("position"), probes.read("subject"))
    report: StopReport = json.loads(answer)
    # At an end of the trace GDB lists the breakpoints of its last test, which did not stop it.
    ours = "" if report["is_first"] or report["is_last"] else cost_breaks.describe(hits)
    if ours:
        gdb.write(f"\nBreakpoint {ours}\n")
    if ours and all(it.silent for it in hits):
        gdb.execute("frame")
        gdb.execute("display")
    if not settings.shows_stop_line():
        return
    page = Page()
    render_stop(page, report, _last, session.is_modelled())
    page.print()
    _last = report


def install() -> None:
    cost_breaks.Holds()
    session.on_load.append(_on_load)
    session.on_other_program.append(target.retire)
    removed = gdb.events.connection_removed  # type: ignore[attr-defined]  # Not in the stubs.
    removed.connect(target.note_disconnection)
    gdb.events.new_thread.connect(_on_new_process)
    gdb.events.stop.connect(_on_stop)
