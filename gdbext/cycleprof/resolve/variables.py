"""An expression as bytes of the trace."""

from __future__ import annotations

import re

import gdb

from .. import addresses, session
from ..errors import UserError
from ..replay import target
from ..results import Candidate
from .bytes import Bytes, whole
from .evaluate import evaluate
from .instant import at_this_instant
from .layout import layout_text
from .objects import VARIABLES, find_objects, pointer_type

_FIRST_PAGE = 4096
# Where a heap or stack object is imagined to lie, so that GDB can work out a part's offset.
_NOWHERE = 0xC000_0000


def resolve_expression(expression: str) -> Bytes:
    name = expression.lstrip("&*").strip()
    takes_address = expression.startswith("&")
    position = None if takes_address else target.position()
    found = None if position is None else at_this_instant(expression, position)
    if found is not None:
        return found
    objects = find_objects(name, pointee=not takes_address)
    if objects and (not expression.startswith("*") or objects[0]["kind"] == "heap"):
        return whole(objects)
    # The longest name that the expression starts with, as `table.cells` in `table.cells[3]`.
    start = len(expression) - len(expression.lstrip("*( "))
    for end in reversed([it.start() for it in re.finditer(r"[\[.@)]|->", expression)]):
        objects = find_objects(expression[start:end]) if end > start else []
        if objects and objects[0]["kind"] in ("heap", "range", *VARIABLES):
            return _part(objects, expression, (start, end))
    return _placed_by_gdb(name if takes_address else expression)


def _part(objects: list[Candidate], expression: str, name_at: tuple[int, int]) -> Bytes:
    """A part of each block or of each call's variable, such as `matrix[80]@80` or `node->next`."""
    first = objects[0]
    gdb.set_convenience_variable("_prof_object", gdb.Value(_NOWHERE).cast(pointer_type(first)))
    stand_in = "(*$_prof_object)" if first["kind"] in VARIABLES else "$_prof_object"
    elements, at, length = (
        expression[: name_at[0]] + stand_in + expression[name_at[1] :]
    ).partition("@")
    try:
        # GDB reads what `@` repeats, and nothing is there to read.
        value, _ = evaluate(elements)
        part = value.type.array(int(evaluate(length)[0]) - 1) if at else value.type
    except (gdb.MemoryError, ValueError):
        raise UserError(_needs_values(expression)) from None
    offset = -1 if value.address is None else int(value.address) - _NOWHERE
    if not 0 <= offset < max(it["size"] for it in objects):
        raise UserError(f"{expression} does not lie within {first['name']}.")
    block = whole(objects).addresses
    return Bytes(
        name=expression,
        objects=[it["id"] for it in objects],
        span=(offset, part.sizeof),
        layout=layout_text(part),
        addresses=block and (block[0] + offset, part.sizeof),
    )


def _placed_by_gdb(expression: str) -> Bytes:
    trace = session.current()
    try:
        value, is_fortran = evaluate(expression)
    except gdb.error as error:
        span = trace.find_symbol(expression)
        if span:
            return Bytes(expression, span=span, is_static=True, addresses=span)
        if isinstance(error, gdb.MemoryError) and not session.has_process():
            raise UserError(_needs_values(expression)) from None
        raise UserError(trace.explain_local(expression) or str(error)) from None
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_FUNC:
        raise UserError(f"{expression} is a function. See prof-func.")
    if value.address is None or (session.has_process() and not _is_static(value)):
        raise UserError(trace.explain_local(expression) or _why_unplaced(expression, value))
    address = int(value.address)
    in_index = addresses.in_index(address)
    if in_index is None and address < _FIRST_PAGE:
        raise UserError(
            f"{expression} goes through a pointer that is null before the program runs. "
            "prof-top vars lists the heap's blocks."
        )
    if value.type.sizeof == 0:
        raise UserError(f"{expression} has no size. Give it one with @, as in array[0]@16.")
    span = (address if in_index is None else in_index, value.type.sizeof)
    layout = layout_text(value.type, is_fortran)
    return Bytes(expression, [], span, in_index is not None, layout, span)


def _needs_values(expression: str) -> str:
    return f"{expression} depends on the program's values. Ask at a stop in the replay: break, run."


def _is_static(value: gdb.Value) -> bool:
    return addresses.in_index(int(value.address)) is not None


def _why_unplaced(expression: str, value: gdb.Value) -> str:
    if value.address is not None and session.is_replaying():
        return f"{expression} is in no object that the trace accesses."
    if value.address is not None:
        return (
            f"{expression} is on the live process's stack or heap, whose addresses are not the "
            "trace's. prof-top vars lists the trace's objects."
        )
    if value.is_optimized_out:
        return f"{expression} is optimised out, so it has no memory accesses."
    return f"{expression} has no address: it is a computed value, a bit-field, or in a register."


def resolve_range(text: str) -> Bytes:
    """START,+LENGTH or START,END, each an expression."""
    first, comma, second = (part.strip() for part in text.rpartition(","))
    if not (first and comma and second):
        raise UserError(f'-range takes START,+LENGTH, such as 0x15538,+64, not "{text}".')
    start = _number(first)
    size = _number(second[1:]) if second.startswith("+") else _number(second) - start
    if size <= 0 or start < 0 or start + size >= 2**64:
        raise UserError(f"{text} is an empty range, or lies outside memory.")
    in_index = addresses.in_index(start)
    span = (start if in_index is None else in_index, size)
    return Bytes(f"{span[0]:#x},+{size}", span=span, addresses=span)


def _number(expression: str) -> int:
    value, _ = evaluate(expression)
    is_array = value.type.strip_typedefs().code == gdb.TYPE_CODE_ARRAY
    return int(value.address if is_array and value.address is not None else value)


def resolve_type(name: str) -> gdb.Type:
    return evaluate(f"({name} *) 0")[0].type.target()
