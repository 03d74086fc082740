"""What the user typed, as code or data of a recording. Unlike a trace, a recording covers the
libraries and the kernel, of which a GDB with no process knows nothing."""

from __future__ import annotations

import contextlib
import os
import re

import gdb

from .. import _native, options, session
from ..errors import UserError
from ..resolve.bytes import Bytes, whole
from ..resolve.evaluate import evaluate
from ..resolve.functions import names_a_place, resolve_function
from ..resolve.lines import resolve_line
from ..resolve.objects import find_objects
from ..resolve.variables import resolve_expression

_UNITS = {"": 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_CONTAINERS = re.compile(
    r"std::(__cxx11::)?(vector|deque|list|\w*map|\w*set|basic_string|\w+_ptr)<"
)


def _nanoseconds(text: str) -> int | None:
    if not text:
        return None
    number = text.rstrip("mnus")
    if text[len(number) :] not in _UNITS:
        raise UserError(f'-time takes s, ms, us or ns, not "{text}".')
    return min(round(options.decimal(number, "-time") * _UNITS[text[len(number) :]]), 2**62)


def time_window(text: str) -> tuple[int | None, int | None]:
    first, dots, last = text.partition("..")
    if not dots:
        raise UserError(f'-time takes FROM..TO, such as 0.5..2 or 10ms..20ms, not "{text}".')
    return _nanoseconds(first), _nanoseconds(last)


def address(text: str) -> int | None:
    """The index's address for *ADDRESS, or for MODULE+ADDRESS as the reports print it."""
    run = session.current()
    printed = re.fullmatch(r"\*?(?:(.+)\+)?(0x[0-9a-fA-F]{1,16})", text)
    if printed and printed[1] in run.module_names():
        return run.sampled_pc(printed[1], int(printed[2], 16))
    if printed and not printed[1]:
        pc = int(printed[2], 16)
    elif text.startswith("*"):
        pc = int(gdb.parse_and_eval(f"(unsigned long long) ({text[1:]})"))
    else:
        return None
    in_file = session.to_file_address(pc)
    return run.sampled_pc("", pc if in_file is None else in_file)


def line_at(pc: int) -> _native.Line | None:
    with contextlib.suppress(_native.Error):
        return session.current().sampled_line_at(pc)
    return None


def line(text: str) -> _native.Line:
    run = session.current()
    try:
        return resolve_line(text)
    except (UserError, _native.Error, gdb.error):
        numbered = re.fullmatch(r"(.*[^:]):\s*([1-9][0-9]{0,8})", text)
        if numbered:
            file = os.fsencode(options.unquote(numbered[1]))
            return run.find_sampled_line(file, int(numbered[2]))
        found = run.find_sampled_function(options.unquote(text)) if text else None
        if found is None or not found.has_run:
            raise
    defined = run.definition_of(found)
    if defined is None:
        raise UserError(f"{found.name} has no debug information. Use prof-func or prof-disas.")
    return defined


def function(text: str) -> _native.Function:
    run = session.current()
    pc = address(text)
    if pc is not None:
        return run.sampled_function_at(pc)
    if text and names_a_place(text):
        place = line(text)
        found = run.function_of_line(place)
        if found is None:
            raise UserError(f"No sample is in the function around {place.label}.")
        return found
    found = run.find_sampled_function(options.unquote(text)) if text else None
    if found is None and not session.program_path():
        raise UserError("Name a function that has samples: prof-top functions lists them.")
    return found or resolve_function(text)


def _leads_to_heap(expression: str) -> bool:
    try:
        described = evaluate(expression)[0].type.strip_typedefs()
    except gdb.error:
        return False
    is_container = _CONTAINERS.match(str(described.unqualified())) is not None
    return described.code == gdb.TYPE_CODE_PTR or is_container


def variable(expression: str) -> Bytes:
    """Asked for a pointer, a trace answers for its blocks. Samples cannot, and a count for the
    pointer's own bytes would be taken for theirs."""
    objects = find_objects(expression)
    if objects and (objects[0]["kind"] != "global" or objects[0]["is_foreign"]):
        return whole(objects)
    if not expression.startswith("&") and _leads_to_heap(expression):
        raise UserError(
            f"{expression} points to its data, and only a full trace tells where. Try "
            f"prof-var (heap or anonymous memory), -range, or &{expression} for its own bytes."
        )
    return resolve_expression(expression)
