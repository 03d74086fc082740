"""What a stop adds to each count: the counts of an empty function's call, under a second GDB."""

from __future__ import annotations

import functools
import json
import os
import subprocess
from typing import NamedTuple

from .server import PROGRAM

EMPTY_FUNCTION = "cycleprof_empty_function"
EVENTS_VARIABLE = "CYCLEPROF_STOP_COST"
_PATIENCE = 60


class StopCost(NamedTuple):
    """The median for each event, by its name; or else why it is unknown."""

    medians: dict[str, float]
    obstacle: str | None = None


@functools.lru_cache(maxsize=None)
def measure(events: tuple[str, ...]) -> StopCost:
    words = [
        os.readlink("/proc/self/exe"),
        *("-nx", "-batch", "--readnever", "-iex", "set auto-load off"),
        *("-iex", "set auto-solib-add off", "-ix", str(PROGRAM.with_name("cycleprof-gdb.py"))),
        *("-ex", "python import cycleprof.counters.shell as it; it.print_stop_cost()"),
        *("--args", str(PROGRAM), "--empty-calls"),
    ]
    environment = {**os.environ, EVENTS_VARIABLE: json.dumps(events), "SHELL": "/bin/sh"}
    environment.pop("DEBUGINFOD_URLS", None)
    try:
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, env=environment, timeout=_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired):
        return StopCost({}, "the GDB that measures it did not run to its end")
    try:
        return StopCost(json.loads(done.stdout.splitlines()[-1]))
    except (ValueError, IndexError):
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return StopCost({}, f"the GDB that measures it failed ({said.rstrip('.')})")
