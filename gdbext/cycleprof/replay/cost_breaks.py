"""Each prof-break is a silent watchpoint on a byte that the replay "accesses" at the right
instructions. So `info breakpoints`, `delete`, `disable`, `ignore` and `condition` all apply."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

import gdb

from ..front_end import speaks_mi
from ..gdb_tools import run_gdb, setting
from . import probes

_descriptions: dict[gdb.Breakpoint, str] = {}
_owners: dict[gdb.Breakpoint, gdb.Progspace | None] = {}
_slots = itertools.count(1)


class Holds(gdb.Function):
    """$_prof_holds("CONDITION") evaluates a prof-break's condition in the scope of each hit."""

    def __init__(self) -> None:
        super().__init__("_prof_holds")

    def invoke(self, *arguments: gdb.Value) -> bool:
        try:
            return bool(gdb.parse_and_eval(arguments[0].string()))
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None


def as_runs(numbers: Iterable[int]) -> str:
    """First and last of each run of consecutive numbers, as the replay's monitor takes them."""
    ends: list[int] = []
    for number in sorted(numbers):
        if ends and ends[-1] + 1 == number:
            ends[-1] = number
        else:
            ends += [number, number]
    return ",".join(map(str, ends))


def add(description: str, criteria: list[str], condition: str) -> gdb.Breakpoint:
    slot = next(_slots)
    run_gdb(f"monitor event {slot} {' '.join(criteria)}")
    # The pointer's name is what `info breakpoints` shows.
    name = "_".join(re.findall(r"[A-Za-z0-9]+", f"prof {description} {slot}"))
    gdb.set_convenience_variable(name, probes.event_byte(slot))
    is_like_c = re.search(r'(currently |")c(\+\+)?"', run_gdb("show language"))
    if re.search(r"(?<![$\w])[A-Za-z_]", condition) or (condition and not is_like_c):
        # A watchpoint would bind the program's names to the scope that is current now, and its
        # condition would be read as C.
        quoted = condition.replace("\\", "\\\\").replace('"', '\\"')
        condition = f'$_prof_holds("{quoted}")'
    with setting("language", "c"):
        run_gdb(f"awatch *${name}" + (f" if {condition}" if condition else ""))
    added = gdb.breakpoints()[-1]
    # A front end would get a silent stop with neither a reason nor a frame.
    added.silent = not speaks_mi()
    _descriptions[added], _owners[added] = description, gdb.current_progspace()
    return added


def describe(hits: Iterable[gdb.Breakpoint]) -> str:
    return ", ".join(f"{it.number} ({_descriptions[it]})" for it in hits if it in _descriptions)


def delete_all() -> None:
    """They name ops and objects of one index."""
    for stale in [it for it, owner in _owners.items() if owner is gdb.current_progspace()]:
        del _descriptions[stale], _owners[stale]
        if stale.is_valid():
            stale.delete()
