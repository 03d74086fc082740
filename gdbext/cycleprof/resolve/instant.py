"""Expressions that mean something only at a stop in the replay: `*node`, a pointer, a vector."""

from __future__ import annotations

import re
from dataclasses import replace

import gdb

from .. import session
from ..results import Candidate
from .bytes import Bytes, whole
from .evaluate import evaluate
from .layout import layout_text
from .objects import objects_named


def at_this_instant(expression: str, position: int) -> Bytes | None:
    """None if the expression means the same at any instant, or has no value now."""
    try:
        value, is_fortran = evaluate(expression)
        pointer = _vectors_storage(value)
        is_name = re.fullmatch(r"[\w:$]+", expression) is not None
        if value.type.strip_typedefs().code == gdb.TYPE_CODE_PTR:
            pointer = value if is_name or value.address is None else None
        if pointer is not None:
            return _pointee(expression, pointer, position)
        if value.address is None or is_name:
            return None
        return _place(expression, value, is_fortran, position)
    except gdb.error:
        return None


def _vectors_storage(value: gdb.Value) -> gdb.Value | None:
    if not re.match(
        r"std::(__\w+::)?vector<", value.type.strip_typedefs().unqualified().name or ""
    ):
        return None
    try:
        return value["_M_impl"]["_M_start"]
    except gdb.error:
        return value["__begin_"]


def _pointee(name: str, pointer: gdb.Value, position: int) -> Bytes | None:
    trace, address = session.current(), int(pointer)
    block = trace.block_at(address, position)
    if block is not None:
        element = pointer.type.strip_typedefs().target()
        is_typed = element.strip_typedefs().code != gdb.TYPE_CODE_VOID and element.sizeof > 0
        fits = is_typed and (address - block.span[0]) % element.sizeof == 0
        layout = layout_text(element) if fits else None
        return Bytes(name, span=block.span, layout=layout, addresses=block.span, block=block)
    variable = _stack_variable_at(address)
    if variable is not None:
        return whole(variable[0])
    symbol = trace.symbol_at(address)
    return symbol and Bytes(symbol[0], span=symbol[1], is_static=True, addresses=symbol[1])


def _place(name: str, value: gdb.Value, is_fortran: bool, position: int) -> Bytes | None:
    trace, address, size = session.current(), int(value.address), value.type.sizeof
    block = trace.block_at(address, position)
    if size == 0 or (block is None and trace.module_holding(address) is not None):
        return None
    span = (address, size)
    found = Bytes(name, span=span, layout=layout_text(value.type, is_fortran), addresses=span)
    variable = None if block else _stack_variable_at(address)
    if variable is None:
        return replace(found, block=block)
    objects, start = variable
    return replace(found, objects=[it["id"] for it in objects], span=(address - start, size))


def _stack_variable_at(address: int) -> tuple[list[Candidate], int] | None:
    """The local of any live frame that holds `address`, and where it starts."""
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None:
        for symbol in _locals_of(frame):
            value = symbol.value(frame)
            start = None if value.address is None else int(value.address)
            if start is not None and 0 <= address - start < value.type.sizeof:
                objects = objects_named(symbol.name, "stack", frame.name())
                return (objects, start) if objects else None
        frame = frame.older()
    return None


def _locals_of(frame: gdb.Frame) -> list[gdb.Symbol]:
    try:
        block: gdb.Block | None = frame.block()
    except RuntimeError:
        return []
    symbols = []
    while block is not None:
        declared: list[gdb.Symbol] = list(block)  # type: ignore[call-overload]  # Not in the stubs.
        symbols += [it for it in declared if (it.is_variable or it.is_argument) and it.needs_frame]
        block = None if block.function else block.superblock
    return symbols
