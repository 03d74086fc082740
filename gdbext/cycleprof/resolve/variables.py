"""An expression as bytes of the trace."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import gdb

from .. import session
from ..errors import UserError
from ..results import Candidate
from .evaluate import evaluate
from .layout import layout_text
from .objects import find_objects, type_of

_REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
_FIRST_PAGE = 4096
# Where a heap or stack object is imagined to lie, so that GDB can work out a part's offset.
_NOWHERE = 0xC000_0000


@dataclass
class Bytes:
    """The arguments of `_native.Target`, and the one place where they lie if there is one."""

    name: str = ""
    objects: list[int] = field(default_factory=list)
    span: tuple[int, int] | None = None
    is_static: bool = False
    layout: str | None = None
    addresses: tuple[int, int] | None = None


def resolve_expression(expression: str) -> Bytes:
    name = expression.lstrip("&*").strip()
    takes_address = expression.startswith("&")
    objects = find_objects(name, pointee=not takes_address)
    if objects and (not expression.startswith("*") or objects[0]["kind"] == "heap"):
        return _whole(objects)
    head = re.match(r"[*(\s]*([A-Za-z_](?:\w|::)*)", expression)
    objects = find_objects(head[1]) if head and head[1] != expression else []
    if head and objects and objects[0]["kind"] in ("heap", "stack"):
        return _part(objects, expression, head.span(1))
    return _placed_by_gdb(name if takes_address else expression)


def _whole(objects: list[Candidate]) -> Bytes:
    first = objects[0]
    start = first["address"] if first["kind"] in ("global", "range") else first["only_block"]
    return Bytes(
        objects=[it["id"] for it in objects],
        addresses=(start, first["size"]) if start is not None and len(objects) == 1 else None,
    )


def _part(objects: list[Candidate], expression: str, name_at: tuple[int, int]) -> Bytes:
    """A part of each block or of each call's variable, such as `matrix[80]@80` or `node->next`."""
    first = objects[0]
    described, is_heap = type_of(first), first["kind"] == "heap"
    if is_heap and described.strip_typedefs().code != gdb.TYPE_CODE_PTR:
        raise UserError(f"{first['name']} is no plain pointer. Use -by element, or -range.")
    pointer = gdb.Value(_NOWHERE).cast(described if is_heap else described.pointer())
    gdb.set_convenience_variable("_prof_object", pointer)
    stand_in = "$_prof_object" if is_heap else "(*$_prof_object)"
    elements, at, length = (
        expression[: name_at[0]] + stand_in + expression[name_at[1] :]
    ).partition("@")
    try:
        # GDB reads what `@` repeats, and nothing is there to read.
        value, _ = evaluate(elements)
        part = value.type.array(int(evaluate(length)[0]) - 1) if at else value.type
    except (gdb.MemoryError, ValueError):
        raise UserError(f"{expression} depends on values that only a process has.") from None
    offset = -1 if value.address is None else int(value.address) - _NOWHERE
    if not 0 <= offset < max(it["size"] for it in objects):
        raise UserError(f"{expression} does not lie within {first['name']}.")
    whole = _whole(objects).addresses
    return Bytes(
        name=expression,
        objects=[it["id"] for it in objects],
        span=(offset, part.sizeof),
        layout=layout_text(part),
        addresses=whole and (whole[0] + offset, part.sizeof),
    )


def _placed_by_gdb(expression: str) -> Bytes:
    trace = session.current()
    try:
        value, is_fortran = evaluate(expression)
    except gdb.error as error:
        span = trace.find_symbol(expression)
        if span:
            return Bytes(expression, span=span, is_static=True, addresses=span)
        raise UserError(trace.explain_local(expression) or str(error)) from None
    if value.type.strip_typedefs().code in _REFERENCES:
        value = value.referenced_value()
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_FUNC:
        raise UserError(f"{expression} is a function. See prof-top functions, or prof-line.")
    if value.address is None or (session.has_process() and not _is_static(value)):
        raise UserError(trace.explain_local(expression) or _why_unplaced(expression, value))
    address = int(value.address)
    in_file = session.to_file_address(address)
    if in_file is None and address < _FIRST_PAGE:
        raise UserError(
            f"{expression} goes through a pointer that is null before the program runs. "
            "prof-top vars lists the heap's blocks."
        )
    if value.type.sizeof == 0:
        raise UserError(f"{expression} has no size. Give it one with @, as in array[0]@16.")
    span = (address if in_file is None else in_file, value.type.sizeof)
    layout = layout_text(value.type, is_fortran)
    return Bytes(expression, [], span, in_file is not None, layout, span)


def _is_static(value: gdb.Value) -> bool:
    return session.to_file_address(int(value.address)) is not None


def _why_unplaced(expression: str, value: gdb.Value) -> str:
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
    in_file = session.to_file_address(start)
    span = (start if in_file is None else in_file, size)
    return Bytes(f"{span[0]:#x},+{size}", span=span, addresses=span)


def _number(expression: str) -> int:
    value, _ = evaluate(expression)
    is_array = value.type.strip_typedefs().code == gdb.TYPE_CODE_ARRAY
    return int(value.address if is_array and value.address is not None else value)


def resolve_type(name: str) -> gdb.Type:
    return evaluate(f"({name} *) 0")[0].type.target()
