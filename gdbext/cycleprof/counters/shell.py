"""What a GDB in batch mode does for `cycleprof counters`, and to measure the cost of a stop."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import statistics
import sys

import gdb

from ..command import as_gdb_error, show_live
from ..commands import counters
from ..errors import UserError
from ..gdb_tools import diverted, run_gdb
from ..options import Arguments, whole_number
from ..render.counters import render_repeats
from . import repeats, running, stop_cost
from .meter import WALL_TIME, Meter
from .regions import Calls

_PREFIX = "CYCLEPROF_COUNTERS_"
_INTERRUPTED = 130
_USUAL_REPEATS = "5"
_FOR_EACH_RUN = ("func", "from", "to", "events", "calls", "outermost", "threads")


def _take_arguments() -> Arguments:
    names = [it for it in os.environ if it.startswith(_PREFIX)]
    for name in filter(str.isidentifier, names):
        run_gdb(f"unset environment {name}")
    return Arguments({it[len(_PREFIX) :]: os.environ.pop(it) for it in names})


def _run_as_a_shell_would() -> None:
    # GDB has set these two for itself.
    with open("/proc/self/environ", errors="replace") as file:
        given = dict(re.findall(r"(?:^|\0)(LINES|COLUMNS)=([0-9]+)(?=\0)", file.read()))
    for name in ("LINES", "COLUMNS"):
        is_given = name in given
        run_gdb(
            f"set environment {name} {given[name]}" if is_given else f"unset environment {name}"
        )
    # GDB quotes the arguments for this shell. The program has its own copy of the environment.
    os.environ["SHELL"] = "/bin/sh"
    for command in (
        "set confirm off",
        "set disable-randomization off",
        "set breakpoint pending on",
        "handle all nostop noprint pass",
        "set suppress-cli-notifications on",
        "set print inferior-events off",
        "set print thread-events off",
    ):
        run_gdb(command)


def _repeat(arguments: Arguments, output: int) -> None:
    values = arguments.values
    times = whole_number(values.get("repeat", _USUAL_REPEATS), "--repeat")
    try:
        others = [shlex.split(values["against"])] if "against" in values else []
    except ValueError as error:
        raise UserError(f"Cannot read the command of --against: {error}.") from None
    if times == 0 or [] in others:
        raise UserError("--repeat takes 1 or more, and --against a command.")
    chosen = {it: values[it] for it in _FOR_EACH_RUN if it in values}
    program = [values[f"word{at}"] for at in range(len(values)) if f"word{at}" in values]
    result = repeats.count(values["cycleprof"], chosen, [program, *others], times)
    with diverted(1, output):
        show_live(result, arguments, render_repeats)


def _count(arguments: Arguments) -> int:
    values = arguments.values
    if "list" in values:
        counters.list_events(Arguments(values, values["list"]))
        return 0
    _run_as_a_shell_would()
    with contextlib.ExitStack() as stack:
        try:
            output = (
                stack.enter_context(open(values["output"], "wb")) if "output" in values else None
            )
        except OSError as error:
            raise UserError(f"Cannot write {values['output']}: {error.strerror}.") from None
        if "cycleprof" in values:
            _repeat(arguments, output.fileno() if output else 1)
            return 0
        # A script that reads JSON must not get the program's output with it.
        with diverted(1, 2 if "json" in values and not output else 1):
            result = counters.count_region(arguments, running.Voice.NONE, has_wall_time=True)
        if gdb.selected_inferior().pid:
            run_gdb("kill")
        with diverted(1, output.fileno() if output else 1):
            counters.show_region(result, arguments)
    if result["ended_by"] == "stop":
        return _INTERRUPTED
    return result["exit_status"] or int(not result["calls"])


def main() -> None:
    status = [1]
    if os.isatty(1) and _PREFIX + "output" not in os.environ:
        run_gdb("set style enabled on")
        run_gdb(f"set width {os.get_terminal_size(1).columns}")
    try:
        as_gdb_error(lambda: status.append(_count(_take_arguments())))
    except gdb.GdbError as error:
        # Here the options have two dashes.
        text = re.sub(
            r"(?<![\w-])-(?=(func|from|to|calls|events|threads|limit)\b)", "--", str(error)
        )
        print(f"cycleprof: {text}", file=sys.stderr)
    gdb.execute(f"quit {status[-1]}")


def print_stop_cost() -> None:
    names = json.loads(os.environ[stop_cost.EVENTS_VARIABLE])
    meter = Meter(names, WALL_TIME in names)
    calls = Calls(meter, stop_cost.EMPTY_FUNCTION)
    running.run(meter, calls, running.Voice.NONE)
    columns = zip(*(it.counts.own for it in calls.passes if it.counts))
    print(json.dumps({it.name: statistics.median(of) for it, of in zip(meter.counted, columns)}))
