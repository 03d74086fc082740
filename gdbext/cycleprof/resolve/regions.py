"""The options that name a part of the run."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from .. import _native, session
from ..command import Completions, among_instructions, completed_as_for
from ..errors import UserError
from ..options import Arguments, Option
from ..session import Extent
from .functions import resolve_function
from .lines import breakpoint_sites

FUNC = Option("func", "Cover the calls of this function, with their callees.", "NAME")
REGION_OPTIONS = (
    FUNC,
    Option("from", 'Start a pass where "break" would stop for this.', "LINESPEC"),
    Option("to", "End it just before that place.", "LINESPEC"),
)


def complete_function(typed: str) -> Completions:
    return session.current().function_names() if session.is_open() else ()


def complete_region_option(option: Option, typed: str) -> Completions:
    if option.name in ("from", "to"):
        return completed_as_for("break", typed)
    return complete_function(typed) if option == FUNC else option.choices


def extent_of(arguments: Arguments) -> Extent | None:
    """Of -func, -from and -to. An operand is a function too."""
    values = arguments.values
    ends = [it for it in ("from", "to") if it in values]
    if [bool(arguments.operand), "func" in values, bool(ends)].count(True) > 1:
        raise UserError("Give either one function, or -from and -to.")
    if ends:
        starts, first = breakpoint_sites(values["from"]) if "from" in ends else ([], "the start")
        stops, last = breakpoint_sites(values["to"]) if "to" in ends else ([], "the end")
        if starts == stops and values["from"] != values["to"]:
            raise UserError(
                f"{first} and {last} start at the same instruction, so nothing lies between them."
            )
        return Extent(f"from {first} to {last}", between=(starts, stops))
    name = values.get("func", arguments.operand)
    return Extent(f"calls of {resolve_function(name).name}", function=name) if name else None


def region_in(
    trace: _native.Session, extent: Extent, within: _native.Region | None = None
) -> _native.Region:
    """`trace` may be another run's."""
    region = _region_of_code(trace, extent, within)
    return among_instructions(trace, extent.instructions, region) or region


def _region_of_code(
    trace: _native.Session, extent: Extent, within: _native.Region | None
) -> _native.Region:
    options = _native.Options(*extent.cycles, thread=extent.thread, focus=within)
    name = extent.description + (f" within {within.description}" if within else "")
    if extent.between is not None:
        return trace.region_between(name, *extent.between, options)
    if extent.function is None:
        return trace.region(name, options)
    if trace is session.current():
        function: _native.Function | None = resolve_function(extent.function)
    else:
        own = resolve_function(extent.function)
        defined = session.current().definition_of(own)
        function = None
        # Its file tells it from a namesake, and what the user typed from an overload.
        for spelling in (
            f"{defined.label.rpartition(':')[0] if defined else ''}:{own.name}",
            extent.function,
        ):
            with contextlib.suppress(_native.Error):
                function = function or trace.find_function(spelling)
        function = function or trace.find_function(own.name)
    return trace.region_of_calls(name, function or _native.Function(extent.function), options)


def narrowed(
    extent: Extent | None, cycles: tuple[int | None, int | None], thread: int | None
) -> Extent:
    first, last = ("" if it is None else f"{it:,}" for it in cycles)
    parts = [
        extent.description if extent else "",
        f"cycles {first}..{last}" if first or last else "",
        "" if thread is None else f"thread {thread}",
    ]
    description = " in ".join(filter(None, parts))
    return replace(extent or Extent(""), description=description, cycles=cycles, thread=thread)
