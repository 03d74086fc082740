"""Tells how a long count is going. The program has the terminal too, so each word is a line of its
own, and they come ever more seldom."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..render.numbers import count, counted

_FIRST_SECONDS = 3
_LONGEST_SILENCE = 120
# With fewer, the time is the program's own and not that of GDB's stops.
_LEAST_PASSES = 200


class Progress:
    def __init__(self, nouns: tuple[str, str], most: int, say: Callable[[str], None]) -> None:
        self._nouns, self._most, self._say = nouns, most, say
        self._start: float | None = None
        self._due: float = _FIRST_SECONDS
        self._has_advised = False

    def note(self, passes: int) -> None:
        now = time.monotonic()
        self._start = now if self._start is None else self._start
        seconds = now - self._start
        if seconds < self._due or passes < _LEAST_PASSES:
            return
        self._due = seconds + min(2 * seconds, _LONGEST_SILENCE)
        so_far = f"{count(passes)} of " * bool(self._most) + counted(
            self._most or passes, *self._nouns
        )
        self._say(f"Counting: {so_far} in {seconds:.0f} s, {count(passes / seconds)} a second.")
        if not self._has_advised:
            self._say("Each stops the program. Ctrl-C ends the count and reports on it.")
        self._has_advised = True
