from __future__ import annotations

import json
from dataclasses import replace

import gdb

from .. import _native, session
from ..command import JSON, QUERY_OPTIONS, Command, Completions, cycles_of, show_json, thread_of
from ..errors import UserError
from ..options import Arguments, Option
from ..render.numbers import counted, percent
from ..render.page import Page
from ..resolve import regions
from ..study_results import Stat


def _describe(arguments: Arguments, stream: int) -> None:
    trace, focus = session.current(), session.state().focus
    stat: Stat = json.loads(trace.stat(None, "", _native.Options(focus=session.focused_region())))
    if "json" in arguments.values:
        shown = {"passes": stat["passes"], "instructions": stat["instructions"]}
        show_json({**stat["coverage"], **shown}, arguments)
        return
    page = Page()
    if focus is None:
        page.text("There is no focus: queries cover the whole run.")
    else:
        whole: Stat = json.loads(trace.stat(None, "", _native.Options()))
        cycles = stat["coverage"]["cycles"]
        passes = "" if stat["passes"] is None else f"{counted(stat['passes'], 'pass', 'passes')}, "
        share = percent(cycles, whole["coverage"]["cycles"])
        page.text(
            f"Focus: {focus.extent.description}: {passes}{counted(cycles, 'cycle')}, "
            f"{share} of the run."
        )
    page.print(stream)


class Focus(Command):
    """Limit all later queries to a part of the run.
    Usage: prof-focus [OPTION]... NAME | -from LINESPEC -to LINESPEC
           prof-focus -cycles FROM..TO
           prof-focus -off
           prof-focus

    NAME is a function: its calls are covered, with their callees. Leave out -from
    for the start of the run, or -to for its end. A new focus replaces the old one,
    and loading a trace ends it. Alone, it shows the focus."""

    name = "prof-focus"
    accepted = (
        *regions.REGION_OPTIONS,
        *(it for it in QUERY_OPTIONS if it.name in ("cycles", "instructions", "thread")),
        Option("off", "Cover the whole run again."),
        JSON,
    )

    def run(self, arguments: Arguments) -> None:
        trace, values = session.current(), arguments.values
        is_asking = not arguments.operand and set(values) <= {"json"}
        if "off" in values or (arguments.operand == "off" and not trace.find_function("off")):
            session.state().focus = None
        elif not is_asking:
            extent = regions.extent_of(arguments)
            extent = regions.narrowed(extent, cycles_of(arguments), thread_of(arguments))
            extent = replace(extent, instructions=values.get("instructions"))
            region = regions.region_in(trace, extent)
            if extent.instructions and not extent.description:
                extent = replace(extent, description=f"instructions {extent.instructions}")
            if region.is_empty:
                raise UserError(
                    f"Nothing runs there ({extent.description}); the focus is unchanged."
                )
            session.state().focus = session.Focus(extent, region)
        # As for prof-load, a script's standard output holds only what it asked for.
        _describe(arguments, gdb.STDOUT if is_asking else gdb.STDERR)

    def complete_operand(self, typed: str) -> Completions:
        return regions.complete_function(typed)

    def complete_value(self, option: Option, typed: str) -> Completions:
        return regions.complete_region_option(option, typed)
