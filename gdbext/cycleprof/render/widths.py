"""Text measured in a terminal's columns: an East Asian character takes two, and an accent none."""

from __future__ import annotations

import re
import textwrap
import unicodedata


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_width, text))


def cut(text: str, width: int, mark: str) -> str:
    """`mark` takes the last column of a text that does not fit."""
    if width_of(text) <= width:
        return text
    kept = text[: max(width - 1, 0)]
    while kept and width_of(kept) >= width:
        kept = kept[:-1]
    return kept + mark


def without_arguments(name: str, width: int) -> str:
    """Folds a C++ name's template arguments, the innermost first, while it is wider than this."""
    while width_of(name) + 4 * name.count("\0") > width:
        name, folded = re.subn(r"(?<!operator)<[^<>]*>", "\0", name)
        if not folded:
            break
    return name.replace("\0", "<...>")


def shortened(name: str, width: int, mark: str) -> str:
    """A name or a place loses its middle, since its end is what tells it from its kin."""
    name = min(name, without_arguments(name, width), key=width_of)
    if width_of(name) <= width:
        return name
    start = cut(name, (width + 1) // 2, mark)
    return start + cut(name[::-1], width - width_of(start) + 1, "")[::-1]


def padding(text: str, width: int) -> str:
    return " " * (width - width_of(text))


def wrap(text: str, width: int, indent: str = "", hanging: str = "") -> list[str]:
    """The lines after the first are indented by `hanging` more."""
    lines: list[str] = []
    # The library counts characters, so it is given less room until its lines fit.
    for room in range(max(width, 1), max(width // 2 - 1, 0), -1):
        lines = textwrap.wrap(
            text,
            room,
            initial_indent=indent,
            subsequent_indent=indent + hanging,
            break_on_hyphens=False,
        )
        if all(width_of(it) <= width for it in lines):
            break
    return lines
