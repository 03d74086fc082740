"""Completions for an object, which GDB may not know."""

from __future__ import annotations

import contextlib
import re

import gdb

from .. import _native, session
from ..command import completed_as_for
from ..errors import UserError
from .objects import find_objects, pointer_type


def _fields(of: gdb.Type) -> list[str]:
    of = of.strip_typedefs()
    while of.code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_ARRAY):
        of = of.target().strip_typedefs()
    names: list[str] = []
    for it in of.fields() if of.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) else ():
        names += (
            [it.name] if it.name and not it.is_base_class else _fields(it.type) if it.type else []
        )
    return names


def complete_object(typed: str) -> list[str]:
    offers = completed_as_for("whatis", typed)
    if not session.is_open():
        return offers
    member = re.fullmatch(r"(([\w:]+)(?:\[[^]]*\])*(?:->|\.))\w*", typed)
    with contextlib.suppress(UserError, _native.Error, gdb.error):
        if member and (found := find_objects(member[2])):
            return [member[1] + it for it in _fields(pointer_type(found[0]))]
    return session.current().object_names() + offers
