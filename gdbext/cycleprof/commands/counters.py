from __future__ import annotations

import functools
import os
import re

import gdb

from .. import options
from ..command import JSON, Command, Completions, completed_as_for, limit_of, show_live
from ..counters import places, report, running
from ..counters.meter import Meter, require_native_target
from ..counters.passes import Watcher
from ..counters.regions import Between, Calls
from ..counters.results import RegionCounts
from ..counters.stopwatch import Stopwatch
from ..errors import UserError
from ..gdb_tools import decode_line, name_of
from ..options import Arguments, Option
from ..render.counters import render_events, render_region, render_start, render_stops

_SWITCHES = ("on", "reset", "off")
_THREADS = ("own", "all")

_stopwatch: Stopwatch | None = None
_last_region: RegionCounts | None = None


def _event_names(arguments: Arguments) -> list[str]:
    given = arguments.repeats.get("events") or [arguments.values.get("events", "")]
    return " ".join(given).replace(",", " ").split()


def _pinned(linespec: str) -> str:
    """A bare number's file is the current one, and that changes as the program runs."""
    if not re.fullmatch(r"[+-]?[0-9]+", linespec):
        return linespec
    place = decode_line(linespec)[1][0]
    return f"{os.path.basename(name_of(place.symtab))}:{place.line}"


def _check_place(linespec: str, may_wait: bool) -> None:
    try:
        rest = decode_line(linespec)[0]
    except gdb.error as error:
        is_in_library = re.match(
            r'Function ".*" not defined\.$|No source file|No symbol table', str(error)
        )
        if not is_in_library:
            raise
        if not may_wait:
            raise UserError(
                f"{error} To wait for a library, `set breakpoint pending on`."
            ) from None
        return
    if rest:
        raise UserError(f'Cannot read "{rest}" at the end of the linespec.')


def _watcher(meter: Meter, arguments: Arguments, most: int) -> tuple[Watcher, str]:
    values = arguments.values
    name = values.get("func", options.unquote(arguments.operand))
    start, end = (values.get(it, "") for it in ("from", "to"))
    if [bool(arguments.operand), "func" in values, bool(start or end)].count(True) != 1:
        raise UserError("Give either one function, or -from and -to.")
    if re.fullmatch(r"(.*[^:]:\s*)?[+-]?[0-9]*", name) and not (start or end):
        raise UserError(
            f'Counting calls takes a function, not "{name}". Lines go with -from and -to.'
        )
    start, end = _pinned(start), _pinned(end)
    has_process = bool(meter.inferior.pid)
    for linespec in filter(None, (name, start, end)):
        _check_place(linespec, not has_process or gdb.parameter("breakpoint pending") is True)
    if name:
        return Calls(meter, name, most, "outermost" in values), f"calls of {name}"
    if (
        start != end
        and places.addresses_of(start) == places.addresses_of(end) != []
        and start
        and end
    ):
        raise UserError(
            f"{start} and {end} start at the same instruction, so nothing lies between them."
        )
    first = start or ("here" if has_process else "the start")
    return Between(meter, start, end, most), f"from {first} to {end or 'the exit'}"


def count_region(
    arguments: Arguments, voice: running.Voice, has_wall_time: bool = False
) -> RegionCounts:
    global _last_region
    values, events = arguments.values, _event_names(arguments)
    limit_of(arguments)  # A bad one is refused before the program runs.
    most = options.whole_number(values.get("calls", "0"), "-calls")
    threads = options.expand(values["threads"], _THREADS, "choice") if "threads" in values else ""
    require_native_target()
    if _stopwatch and events:
        raise UserError("Other events are being counted. End that with prof-counters -off.")
    meter = _stopwatch.meter if _stopwatch else Meter(events, has_wall_time)
    try:
        watcher, region = _watcher(meter, arguments, most)
        ending = running.run(meter, watcher, voice)
        for name in watcher.never_found():
            raise UserError(f"Neither the program nor a library that it loaded has {name}.")
        _last_region = report.of_region(meter, watcher, region, ending, threads)
        return _last_region
    finally:
        if not _stopwatch:
            meter.close()


def show_region(result: RegionCounts, arguments: Arguments) -> None:
    shown = result.copy()
    shown["per_call"] = result["per_call"][: limit_of(arguments) or None]
    show_live(shown, arguments, render_region)


def list_events(arguments: Arguments) -> None:
    render = functools.partial(render_events, words=arguments.operand)
    show_live(report.of_events(arguments.operand), arguments, render)


def _between_stops(arguments: Arguments, switch: str) -> None:
    global _stopwatch
    events = _event_names(arguments)
    if _stopwatch is None and switch in ("off", "reset"):
        raise UserError("Nothing is being counted. prof-counters -on starts.")
    if _stopwatch is not None and switch != "on" and not events:
        if switch == "reset":
            _stopwatch.reset()
        if switch != "reset" or "json" in arguments.values:
            show_live(_stopwatch.result(), arguments, render_stops)
        if switch == "off":
            _stopwatch.close()
            _stopwatch = None
        return
    require_native_target()
    if _stopwatch is not None:
        _stopwatch.close()
        _stopwatch = None
    _stopwatch = Stopwatch(Meter(events))
    show_live(_stopwatch.result(), arguments, render_start)


@functools.lru_cache(maxsize=None)
def _countable() -> list[str]:
    return [it["name"] for it in report.of_events("")["events"] if not it["missing"]]


class Counters(Command):
    """Count the processor's events in a live process, through PAPI.
    Usage: prof-counters [OPTION]... NAME | -func NAME
           prof-counters [OPTION]... [-from LINESPEC] [-to LINESPEC]
           prof-counters [-limit N] [-json] -last
           prof-counters [-events EVENT,...] [-on | -reset | -off]
           prof-counters -list [WORD]...

    Given a function or lines, it runs the program until it ends or stops, and
    reports on each call or pass. Given neither, it counts from each of your stops
    to the next, and shows the counts when you repeat it. It needs no trace.
      prof-counters -events PAPI_TOT_CYC,PAPI_L1_DCM -calls 100 multiply
      prof-counters -from foo.c:40 -to foo.c:45"""

    name = "prof-counters"
    needs_trace = False
    accepted = (
        Option("func", "Count each call of this function, with its callees.", "NAME"),
        Option("from", "Start a pass at this line. The default is here.", "LINESPEC"),
        Option("to", "End it just before this one. The default is the exit.", "LINESPEC"),
        Option("events", "PAPI presets, native events, or perf's names.", "EVENT,..."),
        Option("calls", "Stop the program after N calls or passes.", "N"),
        Option("outermost", "Count a recursion as one call, and do not stop within it."),
        Option("threads", "Count a call's own thread, or all threads.", "own|all", _THREADS),
        Option("last", "Show the last report on calls or passes again."),
        Option("on", "Start to count between stops."),
        Option("reset", "Start the totals again from this stop."),
        Option("off", "Show the counts, and end counting."),
        Option("list", "List the events, or those that have these words."),
        Option("limit", "Show the first N calls; 0 for all. The default is 10.", "N"),
        JSON,
    )

    def run(self, arguments: Arguments) -> None:
        values, operand = arguments.values, arguments.operand
        switches = [it for it in _SWITCHES if it in values or it == operand]
        is_region = operand not in ("", *_SWITCHES) or bool({"func", "from", "to"} & set(values))
        if "list" in values:
            list_events(arguments)
        elif len(switches) + is_region + ("last" in values) > 1:
            raise UserError("Give only one of a function, lines, -last, -on, -reset and -off.")
        elif "last" in values:
            if _last_region is None:
                raise UserError("No function or lines have been counted yet.")
            show_region(_last_region, arguments)
        elif is_region:
            voice = running.Voice.ASIDE if "json" in values else running.Voice.USUAL
            result = count_region(arguments, voice)
            if result["ended_by"] == "count" and voice is running.Voice.USUAL:
                gdb.execute("frame")
            show_region(result, arguments)
        elif {"calls", "outermost", "threads"} & set(values):
            raise UserError("-calls, -outermost and -threads need a function, or -from and -to.")
        else:
            _between_stops(arguments, "".join(switches))

    def complete_operand(self, typed: str) -> Completions:
        return completed_as_for("break", typed)

    def complete_value(self, option: Option, typed: str) -> Completions:
        if option.name == "events":
            before = typed[: typed.rfind(",") + 1]
            return [before + it for it in _countable()]
        is_place = option.name in ("func", "from", "to")
        return completed_as_for("break", typed) if is_place else option.choices
