"""What the user typed, as data of a recording."""

from __future__ import annotations

import re

import gdb

from ..errors import UserError
from ..resolve.bytes import Bytes, whole
from ..resolve.evaluate import evaluate
from ..resolve.objects import find_objects
from ..resolve.variables import resolve_expression

_CONTAINERS = re.compile(
    r"std::(__cxx11::)?(vector|deque|list|\w*map|\w*set|basic_string|\w+_ptr)<"
)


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
