"""Each prof-* command as a GDB/MI command, whose result has the keys of its JSON."""

from __future__ import annotations

import re
from typing import Any

import gdb

from .command import Command, as_gdb_error

# Their keys are a simulator's or a user's words, which MI's grammar may not allow.
_NAMED_BY_DATA = ("simulator", "simulator_notes", "unused_lines", "stages", "counts", "keys")
_KEY = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def _fields(result: dict[str, Any]) -> dict[str, object]:
    """MI has no null, so what is unknown is left out."""
    return {key: _value(it, key) for key, it in result.items() if it is not None}


def _value(value: Any, key: str = "") -> object:
    if isinstance(value, dict) and (key in _NAMED_BY_DATA or not all(map(_KEY.fullmatch, value))):
        return [_fields({"name": name, "value": it}) for name, it in value.items()]
    if isinstance(value, dict):
        return _fields(value)
    if isinstance(value, list):
        return [{} if it is None else _value(it) for it in value]
    if isinstance(value, bool):
        return "true" if value else "false"
    charset = "utf-8" if gdb.host_charset().upper() == "UTF-8" else "ascii"
    return str(value).replace("\0", " ").encode(charset, "replace").decode()


def answer(command: Command, arguments: list[str]) -> dict[str, object]:
    fields: dict[str, object] = {}
    as_gdb_error(lambda: fields.update(_fields(command.answer(arguments) or {})))
    return fields
