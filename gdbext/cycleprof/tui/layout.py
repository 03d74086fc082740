"""The two windows, and the layouts that hold them."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import TypeVar

import gdb

from .. import kinds, session
from ..command import as_gdb_error
from ..gdb_tools import breakpoint_lines, run_gdb
from ..render import panes
from ..render.page import Page
from .cursor import Cursor

Row = TypeVar("Row")

# Lines that stay in sight above and below the cursor.
_CONTEXT = 2
_SIDEWAYS_STEP = 8
# In fewer, GDB would page what it says at a stop.
_COMMAND_LINES = 6

_cursor = Cursor()
_open: list[_Window] = []


@functools.lru_cache(maxsize=None)
def _make_room() -> None:
    """A new layout keeps the command window's height, which starts as a third of the screen.
    This is done once, and not if the user has chosen a height."""
    with contextlib.suppress(gdb.error, OSError):
        lines = os.get_terminal_size(1).lines
        if _open and gdb.parameter("height") == lines // 3 > _COMMAND_LINES:
            run_gdb(f"winheight cmd {max(lines // 4, _COMMAND_LINES)}")
            # GDB moves one window at a time, and the pane has drawn itself in its old place.
            _redraw()


class _Window:
    """GDB would print a traceback for any error of a window's, so errors become its text."""

    name: str

    def __init__(self, window: gdb.TuiWindow) -> None:
        self._window = window
        self._top = 0
        _open.append(self)
        gdb.post_event(_make_room)

    def _fill(self, page: Page, height: int) -> tuple[str, list[str]]:
        """The title, and the lines that are in sight."""
        raise NotImplementedError

    def _in_sight(self, lines: list[Row], height: int) -> list[Row]:
        self._top = max(0, min(self._top, len(lines) - height))
        return lines[self._top : self._top + height]

    def render(self) -> None:
        window, shown = self._window, []
        if not window.is_valid() or window.height < 1 or window.width < 2:
            return

        def fill() -> None:
            _cursor.follow()
            shown.append(self._fill(Page(columns=window.width), window.height))

        try:
            with session.without_progress():
                as_gdb_error(fill)
        except gdb.GdbError as error:
            page = Page(columns=window.width)
            page.text(str(error), "faint")
            shown.append((self.name, page.lines[: window.height]))
        title, lines = shown[0]
        if session.is_open() and session.is_modelled():
            title = f"modelled: {title}"
        # GDB would cut a long title at its start, and by bytes.
        title = Page().plain(title).encode("ascii", "replace").decode()
        window.title = title[: max(window.width - 4, 0)]
        window.write("\n".join(lines), True)

    def vscroll(self, lines: int) -> None:
        self._top += lines
        self.render()

    def close(self) -> None:
        _open.remove(self)


class _Source(_Window):
    name = "prof-source"

    def __init__(self, window: gdb.TuiWindow) -> None:
        super().__init__(window)
        self._left = 0
        self._shown: object = None

    def _fill(self, page: Page, height: int) -> tuple[str, list[str]]:
        place, frame = _cursor.place, _cursor.frame_place
        if place is None:
            return self._fill_with_code(page, height)
        listed = _cursor.file()
        _cursor.move_to(place.line)
        line, room = min(place.line, len(listed["rows"])), max(height - 1, 1)
        self._keep_in_sight(line - 1, room, place.path)
        rows = self._in_sight(listed["rows"], room)
        marks = panes.Marks(
            cursor=line,
            frame=frame.line if frame and frame.path == place.path else 0,
            breakpoints=breakpoint_lines(place.path),
        )
        margin = kinds.current().margin_of(listed, page.width)
        title = panes.render_source(page, listed, margin, rows, marks, self._left)
        return title, page.lines[-height:]

    def _fill_with_code(self, page: Page, height: int) -> tuple[str, list[str]]:
        code = _cursor.code()
        kinds.current().disassembly(page, code)
        pc = next((it["pc"] for it in code["rows"] if it["asked"]), None)
        if pc != self._shown:
            here = (at for at, it in enumerate(page.lines) if f">{pc}" in it)
            self._top, self._shown = next(here, 2) - 2 - (height - 1) // 2, pc
        return "No source line here", [page.lines[1], *self._in_sight(page.lines[2:], height - 1)]

    def _keep_in_sight(self, row: int, room: int, path: str) -> None:
        context = min(_CONTEXT, (room - 1) // 2)
        if (path, room) != self._shown or not self._top - 1 <= row <= self._top + room:
            self._top, self._shown = row - room // 2, (path, room)
        self._top = max(row + context + 1 - room, min(self._top, row - context))

    def _go(self, line: int) -> None:
        with contextlib.suppress(gdb.GdbError):
            as_gdb_error(lambda: _cursor.move_to(line))
        _redraw()

    def vscroll(self, lines: int) -> None:
        if _cursor.place is None:
            super().vscroll(lines)
        else:
            self._go(_cursor.place.line + lines)

    def hscroll(self, columns: int) -> None:
        step = _SIDEWAYS_STEP if abs(columns) == 1 else 1
        self._left = max(self._left + columns * step, 0)
        self.render()

    def click(self, x: int, y: int, button: int) -> None:
        if y > 0:
            self._go(self._top + y)


class _Line(_Window):
    name = "prof-line"

    def __init__(self, window: gdb.TuiWindow) -> None:
        super().__init__(window)
        self._place: object = None

    def _fill(self, page: Page, height: int) -> tuple[str, list[str]]:
        if self._place != _cursor.place:
            self._top, self._place = 0, _cursor.place
        title = kinds.current().line_pane(page, _cursor.reports(panes.history_length(height)))
        lines = self._in_sight(page.lines, height)
        rows = f" (rows {self._top + 1}-{self._top + len(lines)} of {len(page.lines)})"
        has_room = len(title + rows) <= page.width - 3
        return title + rows * (has_room and len(lines) < len(page.lines)), lines


def _redraw() -> None:
    for window in _open:
        window.render()


WINDOWS = {kind.name: kind for kind in (_Source, _Line)}


def install() -> None:
    gdb.events.before_prompt.connect(_redraw)
