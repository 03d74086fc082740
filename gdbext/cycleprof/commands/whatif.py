from __future__ import annotations

import functools

from .. import session
from ..command import QUERY_OPTIONS, Command, Completions, completed_as_for, query_options, show
from ..errors import UserError
from ..options import Arguments, Option
from ..render.advice import render_whatif
from ..resolve.functions import names_a_place, resolve_function
from ..resolve.lines import resolve_address, resolve_line
from ..resolve.variables import resolve_expression


def _ops(place: str) -> tuple[list[int], str]:
    trace = session.current()
    if (pc := resolve_address(place)) is not None:
        return trace.ops_at((*pc, 1)), f"at {pc[1]:#x}"
    if not names_a_place(place):
        function = resolve_function(place)
        ops = [op for span in trace.code_of(function) for op in trace.ops_at(span)]
        return ops, f"in {function.name}"
    line = resolve_line(place)
    return trace.ops_of_line(line), f"at {line.label}"


class WhatIf(Command):
    """Estimate the cycles that the run would save if something went better.
    Usage: prof-whatif [OPTION]... -hit EXPRESSION | -hit-line LINESPEC
           prof-whatif [OPTION]... -predict LINESPEC

    The run is timed again on a model of the core, as it was and as it would be.
    EXPRESSION is as for prof-var. LINESPEC may be one *ADDRESS, or a whole
    function. The options can be combined and repeated, since savings that
    overlap do not add up."""

    name = "prof-whatif"
    accepted = (
        Option("hit", "All loads of this object hit in the first-level cache.", "EXPRESSION"),
        Option("hit-line", "All loads of this line hit.", "LINESPEC"),
        Option("predict", "The branches of this line are always predicted.", "LINESPEC"),
        *QUERY_OPTIONS,
    )

    def run(self, arguments: Arguments) -> None:
        trace, given = session.current(), arguments.repeats
        objects = given.get("hit", [])
        if objects:
            objects[-1] = f"{objects[-1]} {arguments.operand}".strip()
        elif arguments.operand or not {"hit-line", "predict"} & set(given):
            raise UserError("Give -hit EXPRESSION, -hit-line LINESPEC or -predict LINESPEC.")
        hitting, predicted = (
            [_ops(it) for it in given.get(key, [])] for key in ("hit-line", "predict")
        )
        answer = trace.whatif(
            [resolve_expression(it).target() for it in objects],
            [op for ops, _ in hitting for op in ops],
            [op for ops, _ in predicted for op in ops],
            query_options(arguments),
        )
        loads = " and ".join([*(f"of {it}" for it in objects), *(name for _, name in hitting)])
        branch = " and ".join(name for _, name in predicted)
        show(answer, arguments, functools.partial(render_whatif, loads=loads, branch=branch))

    def complete_value(self, option: Option, typed: str) -> Completions:
        if option.name == "hit":
            names = session.current().object_names() if session.is_open() else []
            return names + completed_as_for("whatis", typed)
        return completed_as_for("break", typed) if option.value == "LINESPEC" else ()
