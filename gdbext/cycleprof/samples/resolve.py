"""What the user typed, as times or data of a recording."""

from __future__ import annotations

import re

import gdb

from .. import options
from ..errors import UserError
from ..resolve.bytes import Bytes, whole
from ..resolve.evaluate import evaluate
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
