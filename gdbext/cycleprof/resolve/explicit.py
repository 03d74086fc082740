"""GDB's explicit locations, as in `-source foo.c -line 42`."""

from __future__ import annotations

from ..errors import UserError
from ..options import Arguments, Option

LOCATION_OPTIONS = (
    Option("source", "As for break: the file of -line or -function.", "FILE", yields=True),
    Option("line", "As for break: this line.", "N", yields=True),
    Option("function", "As for break: this function.", "NAME", yields=True),
)


def linespec_of(arguments: Arguments) -> str:
    """The operand, or what those options come to."""
    source, line, function = (arguments.values.get(it.name) for it in LOCATION_OPTIONS)
    if not (source or line or function):
        return arguments.operand
    if arguments.operand or not (line or function):
        raise UserError("Give either a linespec, or -line or -function with any -source.")
    file = source if not source or " " not in source else f'"{source}"'
    return ":".join(filter(None, (file, line or function)))
