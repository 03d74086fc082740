from __future__ import annotations

import re

import gdb

from .. import session
from ..command import Command, Completions, show_json
from ..errors import UserError
from ..options import Arguments, Option
from ..render.numbers import count
from ..render.page import Column, Page
from ..resolve.layout import layout_text
from ..resolve.lines import resolve_line
from ..resolve.variables import resolve_expression, resolve_range, resolve_type


def _list_ranges(arguments: Arguments) -> None:
    ranges = session.current().named_ranges()
    if "json" in arguments.values:
        rows = [
            {"name": name, "address": hex(start), "size": size, "type": type_name or None}
            for name, start, size, type_name in ranges
        ]
        show_json({"ranges": rows}, arguments)
        return
    page = Page()
    if ranges:
        page.table(
            [Column("name", left=True), Column("address"), Column("bytes"), Column("type", True)],
            [[name, hex(start), count(size), kind or "-"] for name, start, size, kind in ranges],
        )
    else:
        page.text("No range has a name. See help prof-name.")
    page.print()


class Name(Command):
    """Name a range of addresses, such as a part of a pool, and give it a type.
    Usage: prof-name [-type TYPE] NAME EXPRESSION
           prof-name [-type TYPE] -range START,+LENGTH NAME
           prof-name -type TYPE -alloc LINESPEC
           prof-name -delete NAME
           prof-name

    The range then stands in for whatever lies beneath it, for the whole run, in
    prof-top vars, prof-line and prof-var NAME. Alone, it lists the names.
      prof-name -type "struct node" nodes pool[1024]@4096
      prof-name nodes *(struct node *) &pool[1024] @ 32"""

    name = "prof-name"
    needs_trace = False
    accepted = (
        Option("type", "Take the range for an array of this type.", "TYPE"),
        Option("range", "Name these addresses.", "START,+LENGTH"),
        Option("alloc", "Give the type to the heap blocks that this line allocates.", "LINESPEC"),
        Option("delete", "Forget the name."),
        Option("json", "List the names as one line of JSON."),
    )

    def run(self, arguments: Arguments) -> None:
        trace, values = session.current(), arguments.values
        if not arguments.operand and set(values) <= {"json"}:
            _list_ranges(arguments)
            return
        if "alloc" in values:
            if "type" not in values or arguments.operand:
                raise UserError("Write prof-name -type TYPE -alloc LINESPEC, and no name.")
            trace.require_full_trace("prof-name -alloc")
            sites = trace.find_sites(resolve_line(values["alloc"]))
            trace.set_type(sites, layout_text(resolve_type(values["type"])))
            return
        parts = re.fullmatch(r"([A-Za-z_]\w*)(?:\s*=\s*|\s+|$)(.*)", arguments.operand)
        if parts and "delete" in values:
            trace.forget_range(parts[1])
            return
        if not parts or bool(parts[2]) == ("range" in values):
            raise UserError("Give a name, and an expression or -range. See help prof-name.")
        found = resolve_expression(parts[2]) if parts[2] else resolve_range(values["range"])
        if found.addresses is None:
            raise UserError(f"{parts[2]} has no one address in the trace. Use -range.")
        layout = layout_text(resolve_type(values["type"])) if "type" in values else found.layout
        trace.name_range(parts[1], found.addresses, layout)

    def complete_operand(self, typed: str) -> Completions:
        return gdb.COMPLETE_SYMBOL
