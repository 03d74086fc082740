from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

import gdb

from .. import kinds, options, session
from ..addresses import Location, Span
from ..command import (
    QUERY_OPTIONS,
    Completions,
    Query,
    completed_as_for,
    query_options,
    show,
    show_result,
)
from ..errors import UserError
from ..options import Arguments
from ..render import listing
from ..resolve import statements
from ..resolve.explicit import LOCATION_OPTIONS, linespec_of
from ..resolve.functions import as_linespec, names_a_function, resolve_function
from ..resolve.lines import code_at, resolve_address, resolve_line
from ..results import CodeRow
from ..study_results import Listing

# How far down a ranking to look for code that can be listed. The first reach is nearly always
# enough, and a long ranking is slow to make.
_REACHES = (50, 5000)


def _ranked(arguments: Arguments, subject: str) -> Iterator[CodeRow]:
    """The rows that name a line or an instruction. Those of samples have the same names."""
    for start, reach in zip((0, *_REACHES), _REACHES):
        chosen = query_options(Arguments({**arguments.values, "limit": str(reach)}))
        top = json.loads(session.current().top(subject, "", chosen))
        yield from (it for it in top["rows"][start:] if it["line" if subject == "lines" else "pc"])
        if top["row_count"] <= reach:
            return


def _has_text(row: CodeRow, subject: str) -> bool:
    if subject == "lines":
        return bool(listing.source_lines(row["file"], row["line"] or 0))
    return bool(listing.instruction_at(row["pc"] or "", row["module"]))


def _costliest_row(arguments: Arguments, subject: str) -> CodeRow:
    """One whose text is at hand. Failing that, the figures alone are still worth a listing."""
    textless: dict[str | None, CodeRow] = {}
    foreign = []
    for row in _ranked(arguments, subject):
        file = row["file"] if subject == "lines" else row["module"]
        # GDB knows only its own program, and not another thread's.
        if row.get("thread") is not None:
            foreign.append(row)
        elif file not in textless and _has_text(row, subject):
            return row
        else:
            textless.setdefault(file, row)
    # A system library's lines with no text would tell the user nothing.
    name = session.program_name()
    rows = [it for it in textless.values() if subject != "lines" or it["module"] == name] + foreign
    if rows:
        return rows[0]
    if subject == "lines":
        raise UserError("No line that can be listed is known to have run. Try prof-disas.")
    raise UserError("No instruction is known to have run in this part of the run.")


def _costliest_place(arguments: Arguments, subject: str) -> str:
    """Where to look if nothing is named and there is no frame."""
    row = _costliest_row(arguments, subject)
    if subject == "lines":
        return f'"{row["file"]}":{row["line"]}'
    return kinds.current().operand_for(row)


def place_of(arguments: Arguments, subject: str) -> str:
    return as_linespec(linespec_of(arguments)) or (
        "" if session.has_process() else _costliest_place(arguments, subject)
    )


def split_extent(place: str) -> tuple[str, int | None]:
    """Where a listing starts, and its last line if that is given."""
    if re.fullmatch(
        r"[^:*]+\.(c|cc|cpp|cxx|h|hh|hpp|f|f90|f95|f03|f08|rs|s)", place, re.IGNORECASE
    ):
        place += f":1,{len(listing.source_lines(place, 1)) or 1}"
    ranged = re.fullmatch(r"(.+?)\s*,\s*([0-9]+)", place)
    if not ranged:
        return place, None
    return ranged[1], options.whole_number(ranged[2], "prof-list", 2**31 - 1)


class List(Query):
    """List source lines with their costs in the margin.
    Usage: prof-list [OPTION]... [FUNCTION | FILE | LINESPEC | LINESPEC,LAST]

    For a line, it lists its function, or ten lines on each side in a long one.
    The default is the selected frame's line, or else the costliest. A line
    includes the code inlined into it, but not its callees. "each" is its cycles
    for each execution. Lines that the optimiser removed are marked."""

    name = "prof-list"
    accepted = (*LOCATION_OPTIONS, *QUERY_OPTIONS)

    def run(self, arguments: Arguments) -> None:
        run = session.current()
        place, last = split_extent(place_of(arguments, "lines"))
        is_function = names_a_function(place)
        line = run.definition_of(resolve_function(place)) if is_function else None
        line = line or resolve_line(place)
        if last is not None and (texts := listing.source_lines(os.fsdecode(line.path), 1)):
            last = min(last, max(len(texts), line.number))
        answer = run.source(line, last, is_function, query_options(arguments))
        show_result(with_text(json.loads(answer)), arguments, kinds.current().source)

    def complete_operand(self, typed: str) -> Completions:
        return completed_as_for("break", typed)


def with_text(listed: Listing) -> Listing:
    rows = listed["rows"]
    texts = listing.source_lines(listed["file"], 1)
    for row in rows:
        is_there = row["line"] <= len(texts)
        row["text"] = texts[row["line"] - 1].rstrip().expandtabs() if is_there else None
        if row["state"] == "no_code" and is_there and statements.is_statement(texts, row["line"]):
            row["state"] = "removed"
    while rows and rows[-1]["text"] is None and rows[-1]["state"] == "no_code":
        rows.pop()
    if not rows and texts:
        raise UserError(f"{listed['file']} has only {len(texts):,} lines.")
    if not rows:
        raise UserError(f"{listed['file']} has no code there, and no source text is found for it.")
    return listed


def _address(expression: str) -> Location:
    found = resolve_address(f"*{expression}")
    assert found is not None
    return found


def _span_named(place: str) -> Span | None:
    """Of START,END or START,+LENGTH."""
    if "," not in place or place.rstrip().endswith((")", ">")):
        return None
    start, _, end = (it.strip(" *") for it in place.rpartition(","))
    module, first = _address(start)
    size = (
        int(gdb.parse_and_eval(end[1:]))
        if end[:1] == "+"
        else _address(f"({end})-1")[1] + 1 - first
    )
    if not 0 < size <= listing.MOST_BYTES:
        raise UserError(f"{place} is an empty range, or more than {listing.MOST_BYTES:,} bytes.")
    return module, first, size


def code_to_list(place: str) -> tuple[list[Span], list[Location]]:
    """The spans, and the instructions in them that were asked for."""
    run = session.current()
    span = _span_named(place)
    if span is not None:
        return [span], []
    if names_a_function(place):
        function = resolve_function(place)
        if not function.has_run:
            raise UserError(f"{function.name} {session.absence()}. Use disassemble.")
        return run.code_of(function), []
    pc = resolve_address(place)
    if not place and not gdb.selected_frame().find_sal().symtab:
        pc = code_at(int(gdb.selected_frame().pc()))
    if pc is not None:
        near = run.code_around(run.ops_at((pc[0], max(pc[1] - 32, 0), 64)))
        return near or [(*pc, 1)], [pc]
    line = resolve_line(place)
    ops = run.ops_of_line(line)
    if not ops:
        raise UserError(f"{line.label} {session.absence()}. Use disassemble /s.")
    return run.code_around(ops), run.pcs_of(ops)


class Disas(Query):
    """Disassemble with each instruction's cost in the margin.
    Usage: prof-disas [OPTION]... [FUNCTION | LINESPEC | START,END | START,+LENGTH]

    For a line, it lists its function if that is short, and marks the line's
    instructions. The default is the selected frame's line, or else the costliest
    instruction. "caused" are the cycles, anywhere, that a load or a branch is
    blamed for."""

    name = "prof-disas"
    accepted = (*LOCATION_OPTIONS, *QUERY_OPTIONS)

    def run(self, arguments: Arguments) -> None:
        run = session.current()
        spans, asked = code_to_list(place_of(arguments, "insns"))
        texts = {
            (span[0], pc): text
            for span in spans
            for pc, text in listing.instructions_in(span).items()
        }
        answer = run.instructions(spans, texts, asked, query_options(arguments))
        show(answer, arguments, kinds.current().disassembly)

    def complete_operand(self, typed: str) -> Completions:
        return completed_as_for("break", typed)
