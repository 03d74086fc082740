"""The line that both windows are about, and the commands' results for it."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

import gdb

from .. import _native, kinds, session
from ..command import installed
from ..errors import UserError
from ..gdb_tools import decode_line, file_name, quoted_line, run_gdb
from ..render import listing
from ..replay import target

# How far past the cursor to list a file whose text is not found.
_UNSEEN_LINES = 1000
# Each takes a scan of the samples, and a row of the pane.
_OTHER_EVENTS = 3


class Place(NamedTuple):
    path: str  # Where GDB looks for the file.
    line: int

    @property
    def linespec(self) -> str:
        return quoted_line(self.path, self.line)


def _place_of(found: gdb.Symtab_and_line) -> Place | None:
    if not found.symtab or not found.line:
        return None
    return Place(file_name(found.symtab.fullname), found.line)


def _answer(command: str, *words: str) -> Any:
    # `prof-goto #N` still means the history that the user asked for.
    history = session.state().last_history
    try:
        return installed[command].answer(words)
    finally:
        session.state().last_history = history


def _costliest_place() -> Place | None:
    try:
        costliest = _answer("prof-list")
    except (UserError, _native.Error, gdb.error):
        return None
    with contextlib.suppress(gdb.error, UnicodeError):
        found = decode_line(quoted_line(costliest["file"], costliest["line"]))[1]
        return Place(file_name(found[0].symtab.fullname), costliest["line"])
    # Samples cover libraries too, which a GDB with no process has not read.
    return Place(costliest["path"], costliest["line"]) if "path" in costliest else None


def _instruction() -> str:
    """The selected frame's, or else the costliest."""
    if session.has_process():
        return "*$pc"
    rows = _answer("prof-disas")["rows"]
    return kinds.current().operand_for(next(it for it in rows if it["asked"]))


def _listed_place() -> Place | None:
    """GDB's current source line, which `list` and `frame` set."""
    with contextlib.suppress(gdb.error):
        return _place_of(decode_line("")[1][0])
    return None


def _half_a_list() -> int:
    """In the TUI, `list N` prints nothing, and notes the line that is this far before N."""
    size = gdb.parameter("listsize")
    return size // 2 if isinstance(size, int) else 0


class Cursor:
    """It goes to the selected frame's line at each stop, and wherever `list` or the user puts it.
    In code with no lines, `place` is None."""

    def __init__(self) -> None:
        self.place: Place | None = None
        self.frame_place: Place | None = None
        self._run: object = None
        self._instant: object = None
        self._listed: Place | None = None
        self._files: dict[str, Any] = {}
        self._reports: tuple[object, list[Any]] = (None, [])

    def follow(self) -> None:
        trace = session.current()
        run = (trace, session.state().focus, trace.named_ranges(), gdb.parameter("directories"))
        frame = gdb.selected_frame() if session.has_process() else None
        instant = frame and (gdb.selected_thread(), frame, frame.pc(), target.position())
        listed = _listed_place()
        if run != self._run:
            self._files.clear()
        self.frame_place = None if frame is None else _place_of(frame.find_sal())
        if frame is not None and instant != self._instant:
            self.place = self.frame_place
        elif frame is None and run != self._run:
            self.place = _costliest_place()
        elif listed is not None and listed != self._listed and instant == self._instant:
            ahead = 0 if listed == self.frame_place else _half_a_list()
            self.place = listed._replace(line=listed.line + ahead)
        self._run, self._instant, self._listed = run, instant, listed

    def file(self) -> Any:
        """prof-list's result for the whole file."""
        assert self.place is not None
        path, line = self.place
        if path not in self._files:
            last = len(listing.source_lines(path, 1)) or line + _UNSEEN_LINES
            self._files[path] = _answer("prof-list", f"{Place(path, 1).linespec},{last}")
        return self._files[path]

    def move_to(self, line: int) -> None:
        if self.place is None:
            return
        before, last = self.place, len(self.file()["rows"])
        self.place = self.place._replace(line=max(1, min(line, last)))
        if self.place != before:
            self._tell_gdb(self.place)

    def _tell_gdb(self, place: Place) -> None:
        """GDB has no event for `frame` or `list`, which show only by changing its current line.
        So that line moves with the cursor, to where `list` would leave it."""
        first = place._replace(line=max(place.line - _half_a_list(), 2))
        line = (place if first == self.frame_place else first).line - 1
        with contextlib.suppress(gdb.error):
            run_gdb(f"list {Place(place.path, line).linespec},{line}")
        self._listed = _listed_place()

    def code(self) -> Any:
        """prof-disas's result around the instruction."""
        return _answer("prof-disas", _instruction())

    def reports(self, entries: int) -> list[Any]:
        """prof-line's result, with so many entries of history. Of samples, one for each event."""
        wanted = (self._run, self._instant, self.place, entries)
        if self._reports[0] != wanted:
            words = "-limit", str(entries), self.place.linespec if self.place else _instruction()
            first = _answer("prof-line", *words)
            events = first["coverage"].get("other_events", [])[:_OTHER_EVENTS]
            others = [_answer("prof-line", "-event", it, *words) for it in events]
            self._reports = wanted, [first, *others]
        return self._reports[1]
