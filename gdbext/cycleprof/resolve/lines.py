"""A linespec as a line of one source file."""

from __future__ import annotations

import contextlib
import os
import re

import gdb

from .. import _native, addresses, options, session
from ..addresses import Location
from ..errors import UserError
from ..gdb_tools import decode_line, file_name, name_of, places_in_file

_LAST_LINE = 2**31 - 1


def resolve_line(linespec: str) -> _native.Line:
    """GDB names the file and the line. It moves a line that has no code to a later one without
    saying so, and for that reason a line number that the user typed is taken as typed."""
    if not linespec:
        return _selected_line()
    if (pc := resolve_address(linespec)) is not None:
        return session.current().line_at(pc)
    numbered = re.fullmatch(r"(?:(.*[^:]):\s*)?([+-]?)([0-9]+)", linespec)
    if numbered and (numbered[2] or not numbered[1]):
        current = _decode("")[0]
        offset = current.line if numbered[2] else 0
        return line_in(current, offset + int(numbered[2] + numbered[3]))
    if numbered:
        return _numbered_line(linespec, numbered[1], int(numbered[3]))
    try:
        return _only_line(linespec, _decode(linespec), None)
    except (UserError, _native.Error, gdb.error):
        defined = _in_a_library(options.unquote(linespec))
        if defined is None:
            raise
        return defined


def _in_a_library(name: str) -> _native.Line | None:
    """The line that defines a function, which a GDB with no process may know nothing of."""
    run = session.current()
    found = run.find_function(name) if run.function_names() else None
    if found is None or not found.has_run:
        return None
    defined = run.definition_of(found)
    if defined is None:
        raise UserError(
            f"There is no line information for {found.name}, which has no debug information. "
            "Use prof-func or prof-disas."
        )
    return defined


def _address(linespec: str) -> int:
    value = gdb.parse_and_eval(linespec[1:])
    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_ARRAY):
        value = value.address
    return int(value.cast(gdb.selected_inferior().architecture().integer_type(64, False)))


def resolve_address(text: str) -> Location | None:
    """Of *ADDRESS, or of ADDRESS or MODULE+ADDRESS as reports print them. None for other text."""
    run = session.current()
    printed = re.fullmatch(r"\*?(?:(.+)\+)?(0x[0-9a-fA-F]{1,16})", text)
    if printed and printed[1] in run.module_names():
        found = run.locate(printed[1], int(printed[2], 16))
        if found is None:
            raise UserError(f"{printed[1]} has no code at {printed[2]} in this run.")
        return found
    if printed and not printed[1]:
        return code_at(int(printed[2], 16))
    return code_at(_address(text)) if text.startswith("*") else None


def code_at(address: int) -> Location:
    """`address` is GDB's."""
    found = addresses.code_at(address)
    if found is None:
        raise session.no_code_at(address)
    return found


def lineless_address(text: str) -> Location | None:
    """An address that has no line."""
    pc = resolve_address(text)
    try:
        if pc is not None:
            session.current().line_at(pc)
    except _native.Error:
        return pc
    return None


def breakpoint_sites(linespec: str) -> tuple[list[int], str]:
    """The addresses where `break` would stop, and the name of the place that GDB has chosen."""
    if linespec.startswith("*"):
        pcs, name = [_address(linespec)], linespec
    else:
        places = [it for it in _decode(linespec) if it.pc]
        named = [f"{os.path.basename(name_of(it.symtab))}:{it.line}" for it in places if it.symtab]
        pcs, name = [it.pc for it in places], (named or [linespec])[0]
    sites = {it for it in map(addresses.in_index, pcs) if it is not None}
    if not sites:
        raise UserError(f"{linespec} has no code in the program that was traced.")
    return sorted(sites), name


def _numbered_line(linespec: str, file: str, line: int) -> _native.Line:
    with contextlib.suppress(gdb.error):
        return _only_line(linespec, _decode(linespec), line)
    # GDB refuses some lines that have no code; the core can say more, or else as much.
    path = file.strip("'\"")
    with contextlib.suppress(gdb.error):
        if places := places_in_file(path, 1):
            return _only_line(linespec, places, line)
    return session.current().find_line(os.fsencode(path), _checked(line), None)


def _checked(line: int) -> int:
    if not 1 <= line <= _LAST_LINE:
        raise UserError(f"There is no line {line}.")
    return line


def _decode(linespec: str) -> list[gdb.Symtab_and_line]:
    if not linespec:
        if session.has_process():
            return [gdb.selected_frame().find_sal()]
        # This makes GDB choose a current source file if it has none yet.
        with contextlib.suppress(gdb.error):
            decode_line("1")
    rest, places = decode_line(linespec)
    if rest:
        raise UserError(f'Cannot read "{rest}" at the end of the linespec.')
    if not places:
        raise UserError(f"{linespec or 'That'} names no line.")
    return places


def _only_line(linespec: str, places: list[gdb.Symtab_and_line], line: int | None) -> _native.Line:
    if places[0].symtab is None:
        return _line_at(places[0].pc)
    distinct = {(file_name(it.symtab.fullname), line or it.line): it for it in places if it.symtab}
    if len(distinct) > 1:
        names = [f"{file}:{number}" for file, number in sorted(distinct)]
        raise UserError(f"{linespec} may be {' or '.join(names[:3])}. Name one of them.")
    return line_in(places[0], places[0].line if line is None else line)


def line_in(place: gdb.Symtab_and_line, line: int) -> _native.Line:
    if place.symtab is None:
        raise UserError("There is no current source file. Write FILE:LINE.")
    near = addresses.in_index(place.pc) if place.pc else None
    return session.current().find_line(os.fsencode(name_of(place.symtab)), _checked(line), near)


def _line_at(pc: int) -> _native.Line:
    return session.current().line_at(code_at(pc))


def _selected_line() -> _native.Line:
    if not session.has_process():
        raise UserError("There is no frame to take the line from. Name one: prof-line FILE:LINE.")
    frame = gdb.selected_frame()
    place = frame.find_sal()
    if place.symtab is None or addresses.in_index(int(frame.pc())) is None:
        return _line_at(int(frame.pc()))
    line = line_in(place, place.line)
    # GDB may stop on a line of which the optimiser has left only a marker.
    with contextlib.suppress(_native.Error):
        if frame.newer() is not None or session.current().ops_of_line(line):
            return line
    return _line_at(int(frame.pc()))
