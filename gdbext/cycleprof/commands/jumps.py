from __future__ import annotations

from .. import session
from ..command import QUERY_OPTIONS, Command, Completions, completed_as_for, query_options, show
from ..options import Arguments
from ..render.jumps import render_jumps
from ..resolve.explicit import LOCATION_OPTIONS, linespec_of
from ..resolve.functions import as_linespec
from ..resolve.lines import resolve_address, resolve_line


class Jumps(Command):
    """Show where the branches and jumps of a line went: targets, counts and pattern.
    Usage: prof-jumps [OPTION]... [LINESPEC | *ADDRESS]

    It covers conditional branches, indirect jumps and calls, and returns. The
    pattern has the last executions, oldest first: T or N for taken or not, or
    the letter of the target. prof-top branches ranks them."""

    name = "prof-jumps"
    accepted = (*LOCATION_OPTIONS, *QUERY_OPTIONS)

    def run(self, arguments: Arguments) -> None:
        trace, place = session.current(), as_linespec(linespec_of(arguments))
        pc = resolve_address(place)
        ops = trace.ops_of_line(resolve_line(place)) if pc is None else trace.ops_at((*pc, 1))
        show(trace.jumps(ops, query_options(arguments)), arguments, render_jumps)

    def complete_operand(self, typed: str) -> Completions:
        return completed_as_for("break", typed)
