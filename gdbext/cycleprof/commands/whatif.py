from __future__ import annotations

import functools
import json
import os

import gdb

from .. import _native, session
from ..command import QUERY_OPTIONS, Command, Completions, completed_as_for, query_options, show
from ..errors import UserError
from ..hypothesis import LAYOUT_OPERANDS, Changes
from ..options import Arguments, Option
from ..render.whatif import Supposed, render_whatif
from ..resolve.completion import complete_object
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


def _hit(text: str) -> _native.Target:
    """An object, or else a type."""
    try:
        return resolve_expression(text).target()
    except UserError:
        if (target := session.current().find_type(text)) is None:
            raise
        return target


def _changes(arguments: Arguments) -> Changes:
    given, machine = arguments.repeats, arguments.values.get("machine")
    for name in ("sweep", "machine"):
        if len(given.get(name, [])) > 1:
            raise UserError(f"Give -{name} once.")
    return Changes(
        {kind: given[kind] for kind in LAYOUT_OPERANDS if kind in given},
        None if machine is None else os.fsencode(os.path.expanduser(machine)),
        given.get("set", []),
        given.get("perfect", []),
        arguments.values.get("sweep", ""),
        "from-scratch" in given,
    )


def _layout_option(kind: str, text: str) -> Option:
    operand = LAYOUT_OPERANDS[kind]
    return Option(kind, text, f"OBJECT:{operand}" if operand else "OBJECT", yields=True)


_PARTS = ("l1d", "l1i", "l2", "l3", "branch")
_CHANGES = (
    Option("set", "Change the machine, as in l2.size=1MiB.", "KEY=VALUE", yields=True),
    Option("sweep", "Try each of these values, and draw the curve.", "KEY=A,B,...", yields=True),
    Option("machine", "Run on one that cycleprof machine lists, or a file.", "NAME", yields=True),
    Option("perfect", f"It never misses: {', '.join(_PARTS)}.", "PART", _PARTS, yields=True),
    _layout_option("pad", "Add bytes to each row, or else to each element or block."),
    _layout_option("transpose", "Swap an array's two indexes."),
    _layout_option("align", "Align each row, or else each element or block."),
    _layout_option("reorder", "Put these fields first. The size stays."),
    _layout_option("split", "Keep these fields, packed, and move the rest away."),
    Option("from-scratch", "Predict branches on the model, and not by the trace.", yields=True),
)


class WhatIf(Command):
    """Estimate what the run would save with another layout or machine.
    Usage: prof-whatif [OPTION]...

    The run is timed again on a model of its machine, as it was and as it would be.
    OBJECT is a variable, a heap site by name or as FILE:LINE, or a type.
    EXPRESSION is as for prof-var. LINESPEC may be one *ADDRESS, or a whole
    function. "cycleprof machine TRACE" prints the keys. The options can be combined
    and repeated, since savings that overlap do not add up."""

    name = "prof-whatif"
    accepted = (
        *_CHANGES,
        Option(
            "hit", "All loads of this object or type hit in the first-level cache.", "EXPRESSION"
        ),
        Option("hit-line", "All loads of this line hit.", "LINESPEC"),
        Option("predict", "The branches of this line are always predicted.", "LINESPEC"),
        *QUERY_OPTIONS,
    )

    def run(self, arguments: Arguments) -> None:
        trace, given, changes = session.current(), arguments.repeats, _changes(arguments)
        objects = given.get("hit", [])
        if objects:
            objects[-1] = f"{objects[-1]} {arguments.operand}".strip()
        elif arguments.operand and changes:
            raise UserError(f'"{arguments.operand}" follows no option. Quote a value with blanks.')
        elif arguments.operand or not (changes or {"hit-line", "predict"} & set(given)):
            raise UserError("Say what would change, with -set, -pad, -hit or the like: see help.")
        hitting, predicted = (
            [_ops(it) for it in given.get(key, [])] for key in ("hit-line", "predict")
        )
        hypothesis = changes.with_favours(
            trace,
            [_hit(it) for it in objects],
            [op for ops, _ in hitting for op in ops],
            [op for ops, _ in predicted for op in ops],
        )
        supposed = Supposed(
            " and ".join([*(f"of {it}" for it in objects), *(name for _, name in hitting)]),
            " and ".join(name for _, name in predicted),
            [f"-{it.name} {text}".strip() for it in _CHANGES for text in given.get(it.name, [])],
        )
        answer = trace.whatif(hypothesis, query_options(arguments))
        show(answer, arguments, functools.partial(render_whatif, supposed=supposed))

    def complete_value(self, option: Option, typed: str) -> Completions:
        trace = session.current() if session.is_open() else None
        if option.name == "hit" or option.name in LAYOUT_OPERANDS:
            return complete_object(typed) + (trace.type_names() if trace else [])
        if option.name in ("set", "sweep") and trace and not trace.is_sampled:
            return list(json.loads(trace.summary(_native.Options()))["machine"]["keys"])
        if option.name == "machine":
            names = [it for it in _native.machine_names() if it.startswith(typed)]
            return names or gdb.COMPLETE_FILENAME
        return completed_as_for("break", typed) if option.value == "LINESPEC" else option.choices
