from __future__ import annotations

import re

import gdb

from .. import options, session
from ..command import Command, Completions
from ..errors import UserError
from ..options import Arguments
from ..replay import cost_breaks, target
from ..resolve.lines import resolve_line
from ..resolve.variables import resolve_expression

_EVENTS = ("miss", "stall", "mispredict")
_GRAMMAR = re.compile(
    r"(?P<event>\w+)(?:\s+(?P<cycles>[0-9,]+))?(?:\s+at\s+(?P<line>.+?))?"
    r"(?:\s+on\s+(?P<object>.+?))?(?:\s+if\s+(?P<condition>.+))?"
)


def _on_line(linespec: str) -> list[str]:
    ops = session.current().ops_of_line(resolve_line(linespec))
    if not ops:
        raise UserError(f"{linespec} never runs in this trace.")
    return [f"ops={cost_breaks.as_runs(ops)}"]


def _on_object(expression: str) -> list[str]:
    found = resolve_expression(expression)
    is_named_range = expression in (name for name, *_ in session.current().named_ranges())
    span = found.addresses if is_named_range and found.addresses else found.span
    criteria = [] if span is None else ["range={},{}".format(*span)]
    if found.objects and not is_named_range:
        criteria.append(f"objects={cost_breaks.as_runs(found.objects)}")
    if found.block is not None:
        criteria.append("lifetime={},{}".format(*found.block.lifetime))
    return criteria


class CostBreak(Command):
    """Stop the replay at each miss, long stall or mispredict, in either direction.
    Usage: prof-break miss | stall CYCLES | mispredict
                      [at LINESPEC] [on EXPRESSION] [if CONDITION]

    It stops before the instruction. EXPRESSION is as for prof-var. The result is
    listed, disabled, ignored and deleted like any other breakpoint.
      prof-break miss on data
      prof-break stall 100
      prof-break mispredict at foo.c:83 if $_prof_cycle > 25000
    Any condition may use $_prof_cycle, $_prof_stall, $_prof_latency,
    $_prof_missed, $_prof_mispredicted and $_prof_address. What does not apply
    is -1."""

    name = "prof-break"

    def run(self, arguments: Arguments) -> None:
        parts = _GRAMMAR.fullmatch(arguments.operand)
        if not parts:
            raise UserError("Write miss, stall CYCLES or mispredict, then `at LINE` or `on VAR`.")
        event = options.expand(parts["event"], _EVENTS, "event")
        if (event == "stall") != bool(parts["cycles"]):
            raise UserError("A stall, and only a stall, takes a number: prof-break stall 100.")
        if event == "mispredict" and parts["object"]:
            raise UserError("A branch belongs to no object. Use `at LINESPEC`.")
        if event != "stall":
            session.require(
                *(("misses", "cache misses") if event == "miss" else ("mispredicts", "mispredicts"))
            )
        target.require_connection()
        criteria, description = [event], event
        if parts["cycles"]:
            cycles = max(options.whole_number(parts["cycles"], "stall"), 1)
            criteria, description = [f"stall={cycles}"], f"stall of {cycles} or more"
        if parts["line"]:
            criteria += _on_line(parts["line"])
            description += f" at {parts['line']}"
        if parts["object"]:
            criteria += _on_object(parts["object"])
            description += f" on {parts['object']}"
        added = cost_breaks.add(description, criteria, parts["condition"] or "")
        if arguments.receiver:
            arguments.receiver({"number": added.number, "description": description})
        else:
            gdb.write(f"Breakpoint {added.number}: {description}.\n")

    def complete_operand(self, typed: str) -> Completions:
        return gdb.COMPLETE_SYMBOL if " " in typed else _EVENTS
