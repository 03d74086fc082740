from __future__ import annotations

import functools

from .. import session
from ..command import QUERY_OPTIONS, Command, Completions, completed_as_for, query_options, show
from ..errors import UserError
from ..options import Arguments, Option
from ..render.advice import render_whatif
from ..resolve.lines import breakpoint_sites, resolve_line
from ..resolve.variables import resolve_expression


def _ops(linespec: str | None) -> tuple[list[int], str]:
    if linespec is None:
        return [], ""
    trace = session.current()
    if linespec.startswith("*"):
        pc = breakpoint_sites(linespec)[0][0]
        return trace.ops_at(pc, 1), hex(pc)
    line = resolve_line(linespec)
    return trace.ops_of_line(line), line.label


class WhatIf(Command):
    """Estimate the cycles that the run would save if something went better.
    Usage: prof-whatif [OPTION]... -hit EXPRESSION | -hit-line LINESPEC | -predict LINESPEC

    The run is timed again on a model of the core, as it was and as it would be.
    EXPRESSION is as for prof-var. *ADDRESS names one instruction. The options can
    be combined, since savings that overlap do not add up."""

    name = "prof-whatif"
    accepted = (
        Option("hit", "All loads of this object hit in the first-level cache.", "EXPRESSION"),
        Option("hit-line", "All loads of this line hit.", "LINESPEC"),
        Option("predict", "The branches of this line are always predicted.", "LINESPEC"),
        *QUERY_OPTIONS,
    )

    def run(self, arguments: Arguments) -> None:
        trace, values = session.current(), arguments.values
        if "hit" in values:
            values["hit"] = f"{values['hit']} {arguments.operand}".strip()
        elif arguments.operand or not {"hit-line", "predict"} & set(values):
            raise UserError("Give -hit EXPRESSION, -hit-line LINESPEC or -predict LINESPEC.")
        target = resolve_expression(values["hit"]).target() if "hit" in values else None
        hitting, load_line = _ops(values.get("hit-line"))
        predicted, branch_line = _ops(values.get("predict"))
        loads = [f"of {values['hit']}"] if target else []
        loads += [f"at {load_line}"] if load_line else []
        render = functools.partial(render_whatif, loads=" and ".join(loads), branch=branch_line)
        show(trace.whatif(target, hitting, predicted, query_options(arguments)), arguments, render)

    def complete_value(self, option: Option, typed: str) -> Completions:
        if option.name == "hit":
            names = session.current().object_names() if session.is_open() else []
            return names + completed_as_for("whatis", typed)
        return completed_as_for("break", typed) if option.value == "LINESPEC" else ()
