"""Holds an answer against the TypedDict that declares it."""

import functools
import types
import typing
from collections.abc import Iterator
from typing import Any

_hints = functools.cache(typing.get_type_hints)


def _has_kind(value: object, declared: Any) -> bool:
    """Without looking inside it. As for a type checker, an int is a float; but a bool is no int."""
    kind = dict if typing.is_typeddict(declared) else typing.get_origin(declared) or declared
    return type(value) is kind or (kind is float and type(value) is int)


def _in_record(record: dict[str, object], declared: Any, path: str) -> Iterator[str]:
    hints = _hints(declared)
    for key in sorted(declared.__required_keys__ - record.keys()):
        yield f"{path}.{key} is missing from a {declared.__name__}"
    for key, value in record.items():
        if key in hints:
            yield from _in_value(value, hints[key], f"{path}.{key}")
        else:
            yield f"{path}.{key} is not declared in {declared.__name__}"


def _in_value(value: Any, declared: Any, path: str) -> Iterator[str]:
    declared = types.NoneType if declared is None else declared
    origin, parts = typing.get_origin(declared), typing.get_args(declared)
    if origin in (typing.Union, types.UnionType):
        tries = [list(_in_value(value, it, path)) for it in parts if _has_kind(value, it)]
        yield from min(
            tries, key=len, default=[f"{path} is {type(value).__name__}, not {declared}"]
        )
    elif not _has_kind(value, declared):
        yield f"{path} is {type(value).__name__}, not {declared.__name__}"
    elif typing.is_typeddict(declared):
        yield from _in_record(value, declared, path)
    elif origin is list:
        for item in value:
            yield from _in_value(item, parts[0], f"{path}[]")
    elif origin is dict:
        for key, item in value.items():
            yield from _in_value(key, parts[0], f"a key of {path}")
            yield from _in_value(item, parts[1], f"{path}.{key}")


def mismatches(answer: object, declared: Any, name: str = "answer") -> list[str]:
    """Each undeclared key, missing key and value of a wrong type, at any depth, once."""
    return list(dict.fromkeys(_in_value(answer, declared, name)))
