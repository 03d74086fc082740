from __future__ import annotations

from .. import options, session, settings
from ..command import (
    QUERY_OPTIONS,
    Command,
    Completions,
    cycles_of,
    options_within,
    show,
    thread_of,
)
from ..options import Arguments, Option
from ..render.stat import render_stat
from ..resolve import regions


class Stat(Command):
    """Show the CPI, IPC, MIPS and MFLOPS of the run or of a region.
    Usage: prof-stat [OPTION]... [-func NAME | -from LINESPEC -to LINESPEC]

    A region is summed over every pass through it, callees included. The report
    says how much of it is your own code. Rates need a clock: -clock, "set prof
    clock", or the simulator's configuration."""

    name = "prof-stat"
    accepted = (
        *regions.REGION_OPTIONS,
        Option("clock", "The core's clock rate, such as 2GHz.", "RATE"),
        *QUERY_OPTIONS,
    )

    def run(self, arguments: Arguments) -> None:
        trace = session.current()
        clock = arguments.values.get("clock", settings.clock())
        source = "-clock" if "clock" in arguments.values else "set prof clock"
        hertz = options.hertz(clock) if clock else None
        region = session.focused_region()
        extent = regions.extent_of(arguments)
        if extent is not None:
            extent = regions.narrowed(extent, cycles_of(arguments), thread_of(arguments))
            region = regions.region_in(trace, extent, region)
            for taken in ("cycles", "thread"):
                arguments.values.pop(taken, None)
        show(trace.stat(hertz, source, options_within(region, arguments)), arguments, render_stat)

    def complete_operand(self, typed: str) -> Completions:
        return regions.complete_function(typed)

    def complete_value(self, option: Option, typed: str) -> Completions:
        return regions.complete_region_option(option, typed)
