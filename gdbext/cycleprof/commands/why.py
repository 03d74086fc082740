from __future__ import annotations

from .. import session, settings
from ..command import QUERY_OPTIONS, Completions, Query, limit_of, options_within, show, show_result
from ..options import Arguments, Option
from ..render.advice import render_why
from ..resolve import regions
from ..samples import why as sampled


class Why(Query):
    """Search for the bottlenecks: why, where, when, and what to try.
    Usage: prof-why [OPTION]... [FUNCTION]

    Each cause of stalls is tested on the run or the focus. One that holds is traced
    to lines, objects and fields, and then to a kind, such as conflict misses or a
    chain of dependences. The thresholds are the settings "set prof why-..."."""

    name = "prof-why"
    accepted = (*regions.REGION_OPTIONS, *QUERY_OPTIONS)

    def run(self, arguments: Arguments) -> None:
        trace = session.current()
        if trace.is_sampled:
            if regions.extent_of(arguments):
                trace.require_full_trace("prof-why of a function")
            widest = options_within(None, Arguments({**arguments.values, "limit": "100"}))
            found = sampled.search(widest, settings.why_thresholds()[1], limit_of(arguments))
            show_result(found, arguments, sampled.render)
            return
        region = session.focused_region()
        extent = regions.extent_of(arguments)
        region = regions.region_in(trace, extent, region) if extent else region
        answer = trace.why(settings.why_thresholds(), options_within(region, arguments))
        show(answer, arguments, render_why)

    def complete_operand(self, typed: str) -> Completions:
        return regions.complete_function(typed)

    def complete_value(self, option: Option, typed: str) -> Completions:
        return regions.complete_region_option(option, typed)
