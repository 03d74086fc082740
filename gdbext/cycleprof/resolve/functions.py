"""A name or a linespec as a function of the trace."""

from __future__ import annotations

import contextlib
import re

import gdb

from .. import _native, addresses, session
from ..errors import UserError
from ..options import unquote
from .lines import breakpoint_sites, code_at, resolve_address, resolve_line


def as_linespec(text: str) -> str:
    """Reports print an address with no star before it."""
    return f"*{text}" if re.fullmatch(r"0x[0-9a-fA-F]+", text) else text


def names_a_place(text: str) -> bool:
    """A line or an address, and so not a function."""
    return bool(re.fullmatch(r"\*.*|(.*[^:]:\s*)?[+-]?[0-9]+", text))


def names_a_function(text: str) -> bool:
    return bool(text) and not names_a_place(text) and resolve_address(text) is None


def resolve_function(text: str) -> _native.Function:
    """With no text, the selected frame's function, or else main."""
    trace = session.current()
    if (pc := resolve_address(text)) is not None:
        return trace.function_at(pc)
    if not text and not session.has_process():
        return trace.find_function("MAIN__") or resolve_function("main")
    if not text:
        # An overload's name is not enough, and then the frame's line tells.
        with contextlib.suppress(_native.Error):
            named = trace.find_function(gdb.selected_frame().name() or "")
            if named is not None:
                return named
    if not text or names_a_place(text):
        return _function_around(text)
    if caveat := trace.caveat_on_function(unquote(text)):
        session.warn(caveat)
    found = trace.find_function(unquote(text))
    if found is not None:
        return found
    if not session.program_path():
        raise UserError(f"No function is called {text}. prof-top functions lists them.")
    # GDB knows other spellings, and the functions that never ran.
    try:
        found = trace.function_at(code_at(addresses.in_gdb(breakpoint_sites(text)[0][0])))
    except gdb.error:
        raise UserError(f"No function is called {text}. prof-top functions lists them.") from None
    last_word = re.findall(r"\w+", re.split(r"[(<]", text)[0])[-1:]
    is_it = all(word.lower() in re.findall(r"\w+", found.name.lower()) for word in last_word)
    return found if is_it else _native.Function(text)


def _function_around(place: str) -> _native.Function:
    trace = session.current()
    if not place and not gdb.selected_frame().find_sal().symtab:
        return trace.function_at(code_at(int(gdb.selected_frame().pc())))
    line = resolve_line(place)
    found = trace.function_of_line(line)
    if found is None:
        raise UserError(f"{line.label} {session.absence()}. Name its function.")
    return found
