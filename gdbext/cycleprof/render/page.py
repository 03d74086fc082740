"""Lines of text, within the terminal's width and in the characters and colours that it takes."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import gdb

from ..gdb_tools import setting
from . import terminal
from .widths import cut, padding, shortened, width_of, wrap

_STYLES = {
    "strong": "1",
    "faint": "2",
    "selected": "7",
    "hot": "31",
    "place": "32",
    "warm": "33",
    "name": "36",
}
# With Unicode's line breaks, and its marks that reorder a line.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_UNLIMITED_WIDTH = 120
# A table cuts its texts to this width before it gives up a column.
_FAIR_WIDTH = 24


@dataclass(frozen=True)
class Column:
    title: str
    left: bool = False
    style: str = ""
    # In a narrow terminal the highest goes first. 0 stays.
    spare: int = 0


class Page:
    LABEL_WIDTH = 10

    def __init__(self, limit: int = 10, columns: int = 0) -> None:
        """`columns` are a window's, where the page is not for the whole terminal."""
        width = gdb.parameter("width")
        self.width = max(width, 40) - 1 if isinstance(width, int) and width else _UNLIMITED_WIDTH
        self.width = columns - 1 if columns else self.width
        self.limit = limit
        self.unicode = gdb.host_charset().upper() == "UTF-8"
        self._colour = terminal.takes_colour() and (columns > 0 or not terminal.is_captured())
        self._ellipsis = "…" if self.unicode else "~"
        self.lines: list[str] = []

    def plain(self, text: str) -> str:
        """Source text and names must not steer the terminal, nor exceed its charset."""
        text = _CONTROLS.sub(" ", text)
        return text if self.unicode else text.encode("ascii", "replace").decode()

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour and style and text else text

    def fitted(self, text: str, width: int, style: str = "") -> str:
        """Cut or padded to the width. The style tells a name or a place from other text."""
        shorten = shortened if style in ("name", "place") else cut
        text = shorten(self.plain(text).rstrip(), width, self._ellipsis)
        return text + padding(text, width)

    def text(self, text: str, style: str = "", indent: str = "") -> None:
        """Wraps at the width."""
        for line in wrap(self.plain(text), self.width, indent, hanging="  "):
            self.lines.append(self._paint(line, style))

    def spans(self, *parts: tuple[str, str]) -> None:
        """One line of texts with their styles, cut at the width."""
        line, room = "", self.width
        for text, style in parts:
            shown = cut(self.plain(text), room, self._ellipsis) if room > 0 else ""
            line, room = line + self._paint(shown, style), room - width_of(shown)
        self.lines.append(line.rstrip())

    def title(self, *parts: tuple[str, str]) -> None:
        """As `spans`, but what does not fit goes on to another line."""
        line: list[tuple[str, str]] = []
        for text, style in parts:
            if line and width_of("".join(it for it, _ in line) + text) > self.width:
                self.spans(*line)
                line, text = [], "  " + text.lstrip(" :")
            if width_of(text) > self.width:
                self.text(text.lstrip(), style, "  " * text.startswith(" "))
            elif text:
                line.append((text, style))
        if line:
            self.spans(*line)

    def gap(self) -> None:
        self.lines.append("")

    def heading(self, title: str, note: str = "") -> None:
        self.lines.append("")
        self.title((title, "strong"), (f" ({note})" if note else "", "faint"))

    def labelled(self, label: str, texts: Sequence[str], style: str = "") -> None:
        """Wraps each text in a column beside the label."""
        for text in texts:
            for line in wrap(self.plain(text), self.width - self.LABEL_WIDTH):
                self.spans((f"  {label}".ljust(self.LABEL_WIDTH), "faint"), (line, style))
                label = ""

    def glossary(self, entries: Sequence[tuple[str, str]]) -> None:
        """Names, each with a text that wraps beside it, or beneath a long one."""
        column = min(max(len(name) for name, _ in entries) + 4, self.width // 3)
        for name, text in entries:
            label = f"  {name}"
            if len(label) + 2 > column:
                self.spans((label, "name"))
                label = ""
            for line in wrap(self.plain(text), self.width - column) or [""] * bool(label):
                self.spans((label.ljust(column), "name"), (line, ""))
                label = ""

    def table(
        self,
        columns: Sequence[Column],
        rows: Sequence[Sequence[str]],
        notes: Mapping[int, str] | None = None,
    ) -> None:
        """Leaves out a column with nothing in it, and spare ones that do not fit. A note is a line
        of its own, before the row of that number."""
        kept = [at for at in range(len(columns)) if any(row[at] for row in rows)]
        titles = [it.title for it in columns]
        widths = {at: max(width_of(self.plain(it[at])) for it in (titles, *rows)) for at in kept}

        def width(at: int, loosest: int) -> int:
            return min(widths[at], loosest) if columns[at].left else widths[at]

        def fit(chosen: Sequence[int], loosest: int) -> bool:
            return sum(width(at, loosest) + 2 for at in chosen) <= self.width

        spares = sorted((at for at in kept if columns[at].spare), key=lambda at: columns[at].spare)
        kept = [at for at in kept if at not in spares]
        for at in spares:
            kept = sorted([*kept, at]) if fit([*kept, at], _FAIR_WIDTH) else kept
        loosest = self.width
        while loosest > 8 and not fit(kept, loosest):
            loosest -= 1

        def cell(at: int, text: str) -> str:
            if not columns[at].left:
                return "  " + padding(self.plain(text), widths[at]) + text
            return "  " + self.fitted(text, width(at, loosest), columns[at].style)

        if any(columns[at].title for at in kept):
            self.spans(("".join(cell(at, columns[at].title) for at in kept).rstrip(), "faint"))
        for number, row in enumerate(rows):
            if notes and number in notes:
                self.spans((notes[number], "place"))
            cells = [(cell(at, row[at]), columns[at].style) for at in kept]
            while cells and cells[-1][0].isspace():
                cells.pop()
            self.spans(*cells[:-1], *((text.rstrip(), style) for text, style in cells[-1:]))

    def bar(self, share: float, width: int = 20) -> str:
        eighths = round(max(0.0, min(share, 1.0)) * width * 8)
        if not self.unicode:
            return ("#" * round(eighths / 8)).ljust(width)
        return ("█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()).ljust(width)

    def sparkline(self, values: Sequence[int], width: int) -> str:
        """At most `width` long. Only a part with nothing in it gets the lowest mark."""
        step = -(-len(values) // width)
        parts = [sum(values[at : at + step]) for at in range(0, len(values), step)]
        marks = "·▁▂▃▄▅▆▇█" if self.unicode else "._-:=+*%#"
        top = max(max(parts), 1)
        return "".join(marks[-(-part * 8 // top)] for part in parts)

    def print(self, stream: int = gdb.STDOUT) -> None:
        gdb.write("".join(line + "\n" for line in self.lines), stream)

    @staticmethod
    def print_unwrapped(line: str) -> None:
        """GDB would break a long line at the terminal's width."""
        with setting("width", "unlimited"):
            gdb.write(line + "\n")
