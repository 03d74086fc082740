from __future__ import annotations

from .. import session, settings
from ..command import QUERY_OPTIONS, Command, Completions, options_within, show
from ..options import Arguments, Option
from ..render.advice import render_why
from ..resolve import regions


class Why(Command):
    """Search for the bottlenecks: why, where, when, and what to try.
    Usage: prof-why [OPTION]... [FUNCTION]

    Each cause of stalls is tested on the run or the focus. One that holds is traced
    to lines, objects and fields, and then to a kind, such as conflict misses or a
    chain of dependences. The thresholds are the settings "set prof why-..."."""

    name = "prof-why"
    accepted = (*regions.REGION_OPTIONS, *QUERY_OPTIONS)

    def run(self, arguments: Arguments) -> None:
        trace = session.current()
        region = session.focused_region()
        extent = regions.extent_of(arguments)
        region = regions.region_in(trace, extent, region) if extent else region
        answer = trace.why(settings.why_thresholds(), options_within(region, arguments))
        show(answer, arguments, render_why)

    def complete_operand(self, typed: str) -> Completions:
        return regions.complete_function(typed)

    def complete_value(self, option: Option, typed: str) -> Completions:
        return regions.complete_region_option(option, typed)
