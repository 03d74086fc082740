"""Text measured in a terminal's columns: an East Asian character takes two, and an accent none."""

from __future__ import annotations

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
