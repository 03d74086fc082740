"""Names of heap and stack objects, which the index knows and a GDB with no process does not."""

from __future__ import annotations

import contextlib
import json

import gdb

from .. import addresses, session
from ..errors import UserError
from ..results import Candidate
from .bytes import one_meaning
from .evaluate import evaluate


# The kinds of object that are one variable with many copies, and so have no one address.
VARIABLES = ("stack", "thread_local")


def _plain_function(name: str | None) -> str:
    return (name or "").partition("(")[0].partition("<")[0].rpartition("::")[2]


def _symbol_in_scope(name: str) -> gdb.Symbol | None:
    try:
        return gdb.lookup_symbol(name)[0]
    except gdb.error:
        # With no frame there is no scope but the files'.
        return gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)


def _is_local(symbol: gdb.Symbol) -> bool:
    """A thread-local variable needs a frame too, and so its scope must tell."""
    outer = (gdb.lookup_global_symbol(symbol.name), gdb.lookup_static_symbol(symbol.name))
    return not any(it is not None and it.line == symbol.line for it in outer)


def _is_librarys_own(symbol: gdb.Symbol) -> bool:
    """GDB finds the statics of any library, though the program cannot see them."""
    if symbol.addr_class != gdb.SYMBOL_LOC_STATIC or gdb.lookup_global_symbol(symbol.name):
        return False
    objfile = symbol.symtab.objfile
    return (objfile.owner or objfile) is not gdb.objfiles()[0]


def find_objects(name: str, pointee: bool = True) -> list[Candidate]:
    """The objects that `name` means: one, or the sites and copies that share it in one function.
    Empty if the name is best left to GDB."""
    found: list[Candidate] = json.loads(session.current().find_objects(name))
    if found and found[0]["kind"] == "range":
        return found
    found = [it for it in found if pointee or it["kind"] != "heap"]
    symbol = _symbol_in_scope(name)
    if symbol is not None and symbol.addr_class == gdb.SYMBOL_LOC_UNRESOLVED:
        symbol = None  # The program only declares it.
    if symbol is not None and _is_librarys_own(symbol) and any(it["function"] for it in found):
        symbol = None
    if symbol is not None:
        found = [it for it in found if not it["is_foreign"]]
    statics = {it["address"] for it in found if it["kind"] == "global"}
    is_decided = len(statics) < 2 or session.has_process()
    if symbol is not None and symbol.addr_class == gdb.SYMBOL_LOC_STATIC and is_decided:
        # A global hides any local of its name, but stands for the blocks that it received.
        return [it for it in found if it["kind"] == "heap" and it["address"] == 0]
    if symbol is not None and (symbol.is_variable or symbol.is_argument) and session.has_process():
        here = _plain_function(gdb.selected_frame().name())
        found = [
            it
            for it in found
            if _plain_function(it["function"]) == here
            or (it["kind"] == "thread_local" and not _is_local(symbol))
        ]
    return one_meaning(name, found) if found else []


def objects_named(name: str, kind: str, function: str | None) -> list[Candidate]:
    found: list[Candidate] = json.loads(session.current().find_objects(name))
    here = _plain_function(function)
    return [it for it in found if it["kind"] == kind and _plain_function(it["function"]) == here]


def pointer_type(candidate: Candidate) -> gdb.Type:
    """The type of a pointer to a variable, or to the elements of a block or a named range."""
    declared = _declared_type(candidate)
    if declared is not None and candidate["kind"] in VARIABLES:
        return declared.pointer()
    if declared is not None and declared.strip_typedefs().code == gdb.TYPE_CODE_PTR:
        return declared
    if candidate["element_type"] and candidate["kind"] not in VARIABLES:
        with contextlib.suppress(gdb.error):
            return evaluate(f"({candidate['element_type']} *) 0")[0].type
    raise UserError(f"GDB has no type for the parts of {candidate['name']}. Use -by or -range.")


def _declared_type(candidate: Candidate) -> gdb.Type | None:
    if candidate["kind"] == "range" or not candidate["variable"].isidentifier():
        return None
    name = candidate["variable"]
    pc = 0 if candidate["kind"] == "thread_local" else candidate["address"]
    block = gdb.block_for_pc(addresses.in_gdb(pc)) if pc else None
    symbol = gdb.lookup_symbol(name, block)[0] if block else _symbol_in_scope(name)
    return symbol.type if symbol else None
