from __future__ import annotations

from .. import kinds, session
from ..command import (
    MISSES,
    QUERY_OPTIONS,
    Completions,
    Query,
    completed_as_for,
    query_options,
    show,
)
from ..options import Arguments
from ..resolve.explicit import LOCATION_OPTIONS
from ..resolve.lines import lineless_address, resolve_line
from .listing import place_of


class Line(Query):
    """Show what a source line cost, why, and when.
    Usage: prof-line [OPTION]... [LINESPEC]

    LINESPEC is as for "break": foo.c:42, 42, a function, *ADDRESS. The default
    is the selected frame's line, or else the costliest. The report has its cache
    misses, mispredicts and stalls. It covers every inlined or instantiated
    copy of the line, and the code inlined into it. Its history has an entry for
    each access, and for each execution that makes none. An *ADDRESS with no line
    gets the same report for its one instruction."""

    name = "prof-line"
    accepted = (MISSES, *LOCATION_OPTIONS, *QUERY_OPTIONS)

    def run(self, arguments: Arguments) -> None:
        run = session.current()
        place = place_of(arguments, "lines" if session.program_path() else "insns")
        pc = lineless_address(place)
        if pc is None:
            answer = run.line(resolve_line(place), query_options(arguments))
        else:
            answer = run.instruction(pc, query_options(arguments))
        session.state().last_history = show(answer, arguments, kinds.current().line)

    def complete_operand(self, typed: str) -> Completions:
        return completed_as_for("break", typed)
