"""Names of heap and stack objects, which the index knows and a GDB with no process does not."""

from __future__ import annotations

import json

import gdb

from .. import session
from ..errors import UserError
from ..render.names import short_source
from ..results import Candidate

# Of objects that share a name, the block is what the user means, not the pointer to it.
_PREFERENCE = ("range", "heap", "global", "stack", "frame", "allocator", "region", "unknown")


def _plain_function(name: str | None) -> str:
    return (name or "").partition("(")[0].partition("<")[0].rpartition("::")[2]


def _symbol_in_scope(name: str) -> gdb.Symbol | None:
    try:
        return gdb.lookup_symbol(name)[0]
    except gdb.error:
        return None


def find_objects(name: str, pointee: bool = True) -> list[Candidate]:
    """The objects that `name` means: one, or the sites and copies that share it in one function.
    Empty if the name is best left to GDB."""
    found: list[Candidate] = json.loads(session.current().find_objects(name))
    if found and found[0]["kind"] == "range":
        return found
    found = [it for it in found if pointee or it["kind"] != "heap"]
    symbol = _symbol_in_scope(name)
    if symbol is not None and symbol.addr_class == gdb.SYMBOL_LOC_STATIC:
        # A global hides any local of its name, but stands for the blocks that it received.
        return [it for it in found if it["kind"] == "heap" and it["address"] == 0]
    if symbol is not None and (symbol.is_variable or symbol.is_argument) and session.has_process():
        here = _plain_function(gdb.selected_frame().name())
        found = [it for it in found if _plain_function(it["function"]) == here]
    if not found:
        return []
    kind = min((it["kind"] for it in found), key=_PREFERENCE.index)
    found = [it for it in found if it["kind"] == kind]
    meanings = sorted({_full_name(it) for it in found})
    if len(meanings) > 1:
        raise UserError(f"{name} may be {' or '.join(meanings[:4])}. Name one of them.")
    return found


def _full_name(candidate: Candidate) -> str:
    is_local_pointer = candidate["kind"] == "heap" and candidate["address"] != 0
    return (
        f"{candidate['function']}::{candidate['name']}" if is_local_pointer else candidate["name"]
    )


def type_of(candidate: Candidate) -> gdb.Type:
    """The type of the variable that is, or that received, the object."""
    block = None
    if candidate["address"] != 0:
        block = gdb.block_for_pc(candidate["address"] + session.load_bias())
    name = candidate["variable"]
    symbol = (gdb.lookup_symbol(name, block) if block else gdb.lookup_symbol(name))[0]
    if symbol is None or symbol.type is None:
        where = f" from {short_source(candidate)}" if candidate["line"] else ""
        raise UserError(f"GDB has no type for {candidate['name']}{where}. Use -by or -range.")
    return symbol.type
