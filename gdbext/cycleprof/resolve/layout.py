"""A GDB type in the form of the core's `Layout` (native/program/layout.h)."""

from __future__ import annotations

import json

import gdb

_DEEPEST = 24
_AGGREGATES = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)


def layout_text(described: gdb.Type, is_fortran: bool = False) -> str:
    return json.dumps(_layout(described, is_fortran, 0))


def _layout(described: gdb.Type, is_fortran: bool, depth: int) -> dict[str, object]:
    dimensions = []
    while described.strip_typedefs().code == gdb.TYPE_CODE_ARRAY:
        low, high = described.strip_typedefs().range()
        dimensions.append({"lower_bound": low, "count": max(high - low + 1, 0)})
        described = described.strip_typedefs().target()
    bare = described.strip_typedefs()
    fields = bare.fields() if bare.code in _AGGREGATES and depth < _DEEPEST else []
    return {
        "type": str(described.unqualified()),
        "element_size": described.sizeof,
        "dimensions": dimensions,
        "is_fortran": is_fortran,
        "fields": [it for field in fields for it in _field(field, is_fortran, depth + 1)],
    }


def _field(field: gdb.Field, is_fortran: bool, depth: int) -> list[dict[str, object]]:
    """Nothing for a static member, or for a base class that is virtual or empty."""
    position = getattr(field, "bitpos", None)
    if position is None or position < 0 or field.type is None:
        return []
    layout = _layout(field.type, is_fortran, depth)
    if field.is_base_class and not layout["fields"]:
        return []
    layout.update(name=field.name or "", offset=position // 8, is_base_class=field.is_base_class)
    if field.bitsize:
        size = (position % 8 + field.bitsize + 7) // 8
        layout.update(bit_offset=position % 8, bit_size=field.bitsize, element_size=size)
    return [layout]
