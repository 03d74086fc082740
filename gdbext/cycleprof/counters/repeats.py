"""Counts one or two programs several times, and tells a change from noise. It needs no GDB."""

from __future__ import annotations

import json
import math
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence

from ..errors import UserError
from . import figures
from .results import RegionCounts, RepeatedCounts, RepeatedEvent

# With fewer runs of each, even counts that do not overlap may differ by chance.
FEWEST_TO_TELL = 4
_ONE_IN_TWENTY = 1.96


def differ(before: Sequence[int], after: Sequence[int]) -> bool | None:
    """The Mann-Whitney test, which goes by order alone: one disturbed run decides nothing."""
    if min(len(before), len(after)) < FEWEST_TO_TELL:
        return None
    pairs = len(before) * len(after)
    wins = sum((new > old) + (new == old) / 2 for old in before for new in after)
    deviation = math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
    return abs(wins - pairs / 2) - 0.5 > _ONE_IN_TWENTY * deviation


def _count_once(counters: Sequence[str], program: Sequence[str]) -> RegionCounts:
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            [*counters, "--json", "--output", report.name, "--", *program],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        text = report.read()
    result: RegionCounts | None = json.loads(text) if text else None
    if result is not None and not result["calls"]:
        raise UserError(f"{shlex.join(program)} has no {result['region']}.")
    if result is None or done.returncode != 0:
        raise UserError(f"{shlex.join(program)} ended with the status {done.returncode}.")
    return result


def _event(name: str, unit: str | None, runs: Sequence[Sequence[RegionCounts]]) -> RepeatedEvent:
    totals = [
        [
            it["total"]
            for run in of_program
            for it in run["events"]
            if it["name"] == name and it["total"] is not None
        ]
        for of_program in runs
    ]
    return RepeatedEvent(
        name=name,
        unit=unit,
        totals=totals,
        spreads=[figures.spread(it) for it in totals],
        differs=differ(*totals) if len(totals) == 2 else None,
    )


def count(
    cycleprof: str, options: Mapping[str, str], programs: Sequence[Sequence[str]], repeats: int
) -> RepeatedCounts:
    """The programs take turns, so that a change in the machine's load falls on both."""
    words = [cycleprof, "counters"]
    words += [f"--{name}={value}" if value else f"--{name}" for name, value in options.items()]
    rounds = [[_count_once(words, it) for it in programs] for _ in range(repeats)]
    first = rounds[0][0]
    return RepeatedCounts(
        region=first["region"],
        programs=[shlex.join(it) for it in programs],
        repeats=repeats,
        events=[
            _event(it["name"], it["unit"], list(zip(*rounds)))
            for it in first["events"]
            if not it["missing"]
        ],
        missing={it["name"]: it["missing"] for it in first["events"] if it["missing"]},
    )
