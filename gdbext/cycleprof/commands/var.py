from __future__ import annotations

from .. import _native, kinds, options, session
from ..command import (
    MISSES,
    QUERY_OPTIONS,
    Completions,
    Query,
    completed_as_for,
    query_options,
    show,
)
from ..errors import UserError
from ..options import Arguments, Option
from ..resolve.bytes import Bytes
from ..resolve.completion import complete_object
from ..resolve.lines import resolve_line
from ..resolve.variables import resolve_range

GROUPINGS = ("field", "element", "row", "cache-line", "set", "page")
_ONE_OF = "Give one of an expression, -alloc LINESPEC, -range START,+LENGTH and -type TYPE."


def _type(arguments: Arguments) -> _native.Target:
    run = session.current()
    run.require_full_trace("prof-var -type")
    if {"alloc", "range"} & set(arguments.values):
        raise UserError(_ONE_OF)
    name = f"{arguments.values['type']} {arguments.operand}".strip()
    target = run.find_type(name)
    if target is None:
        raise UserError(f"No access is known to be to a {name}. prof-top types lists them.")
    return target


def _resolve(arguments: Arguments) -> Bytes:
    values = arguments.values
    if [bool(arguments.operand), "alloc" in values, "range" in values].count(True) != 1:
        raise UserError(_ONE_OF)
    if "alloc" in values:
        session.current().require_full_trace("prof-var -alloc")
        return Bytes(objects=session.current().find_sites(resolve_line(values["alloc"])))
    if "range" in values:
        return resolve_range(values["range"])
    return kinds.current().resolve_variable(arguments.operand)


class Var(Query):
    """Show how a variable was accessed: misses, stalls, fields, lines and history.
    Usage: prof-var [OPTION]... EXPRESSION

    EXPRESSION is anything that GDB can place, with or without a process:
      data, particles[3].x, data[0][0]@16, grid::old   globals and their parts
      use_stack::scratch       a local, over all calls of its function
      matrix, main::matrix     the heap blocks that this pointer received
      &matrix                  the pointer variable itself
    prof-top vars lists the names that there are. At a stop in the replay,
    anything in scope works too, and a pointer or a std::vector means the one
    block that it holds."""

    name = "prof-var"
    accepted = (
        Option("by", f"Group by {', '.join(GROUPINGS)}.", "GROUP", GROUPINGS),
        Option("alloc", "Cover the heap blocks that this line allocates.", "LINESPEC"),
        Option("range", "Cover these addresses, whatever is there.", "START,+LENGTH"),
        Option("type", "Cover all accesses to this type, wherever it lies.", "TYPE", yields=True),
        MISSES,
        *QUERY_OPTIONS,
    )

    def run(self, arguments: Arguments) -> None:
        run = session.current()
        by = arguments.values.get("by")
        grouping = options.expand(by, GROUPINGS, "grouping") if by else ""
        target = _type(arguments) if "type" in arguments.values else _resolve(arguments).target()
        answer = run.var(target, grouping, query_options(arguments))
        session.state().last_history = show(answer, arguments, kinds.current().variable)

    def complete_operand(self, typed: str) -> Completions:
        return complete_object(typed)

    def complete_value(self, option: Option, typed: str) -> Completions:
        if option.name == "type":
            return session.current().type_names() if session.is_open() else ()
        return completed_as_for("break", typed) if option.name == "alloc" else option.choices
