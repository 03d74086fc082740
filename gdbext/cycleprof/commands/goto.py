from __future__ import annotations

import json

from .. import _native, options, session
from ..command import Command, Completions, completed_as_for
from ..errors import UserError
from ..options import Arguments, Option
from ..replay import target
from ..resolve.lines import resolve_line
from ..results import HistoryEntry, OverTime

_ENDS = {"start": "0", "end": str(2**63)}


def _last_history() -> OverTime:
    history = session.state().last_history
    if history is None:
        raise UserError("No history has been shown yet. Use prof-line or prof-var first.")
    return history


def _entry(text: str) -> int:
    report = _last_history()
    first, entries = report["history_skipped"] + 1, report["history"]
    number = options.whole_number(text, "prof-goto #N")
    if not first <= number < first + len(entries):
        shown = f"#{first} to #{first + len(entries) - 1}" if entries else "no entry"
        raise UserError(f"The last history shows {shown}.")
    return _own_position(entries[number - first])


def _worst(linespec: str) -> int:
    if linespec:
        thread = _native.Options(thread=session.replayed_thread(), limit=1)
        report: OverTime = json.loads(session.current().line(resolve_line(linespec), thread))
    else:
        report = _last_history()
    if report["worst"] is None:
        raise UserError("That history is empty.")
    return _own_position(report["worst"])


def _own_position(entry: HistoryEntry) -> int:
    replayed = session.replayed_thread()
    if entry["thread"] != replayed:
        raise UserError(f"That is in thread {entry['thread']}; the replay is of {replayed}.")
    return entry["position"]


def _cycle(text: str) -> str:
    first, last = session.cycle_span()
    cycle = options.whole_number(text, "prof-goto")
    if cycle > last:
        raise UserError(f"Cycle {cycle} is past the trace, which covers {first}..{last}.")
    return f"cycle={cycle}"


class Goto(Command):
    """Move the replay to another instant, forwards or backwards.
    Usage: prof-goto CYCLE | start | end
           prof-goto #N
           prof-goto -worst [LINESPEC]

    It stops before the first instruction that commits in or after CYCLE, or at
    entry N of the last history shown. Breakpoints on the way are passed over."""

    name = "prof-goto"
    accepted = (
        Option("worst", "Go to the line's costliest execution, or the last history's."),
        Option("entry", "The same as #N.", "N"),
    )

    def run(self, arguments: Arguments) -> None:
        operand, values = arguments.operand, arguments.values
        target.require_connection()
        if "worst" in values:
            destination = str(_worst(operand))
        elif "entry" in values or operand.startswith("#"):
            destination = str(_entry(values.get("entry", operand[1:])))
        elif operand:
            destination = _ENDS.get(operand) or _cycle(operand)
        else:
            raise UserError("Name a cycle, start, end, #N or -worst. See help prof-goto.")
        target.jump(destination)

    def complete_operand(self, typed: str) -> Completions:
        return [*_ENDS, *(completed_as_for("break", typed) if len(typed) > 1 else ())]
