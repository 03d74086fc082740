"""Names of heap and stack objects, which the index knows and a GDB with no process does not."""

from __future__ import annotations

import contextlib
import json

import gdb

from .. import session
from ..errors import UserError
from ..results import Candidate
from .bytes import one_meaning
from .evaluate import evaluate


def _plain_function(name: str | None) -> str:
    return (name or "").partition("(")[0].partition("<")[0].rpartition("::")[2]


def _symbol_in_scope(name: str) -> gdb.Symbol | None:
    try:
        return gdb.lookup_symbol(name)[0]
    except gdb.error:
        # With no frame there is no scope but the files'.
        return gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)


def find_objects(name: str, pointee: bool = True) -> list[Candidate]:
    """The objects that `name` means: one, or the sites and copies that share it in one function.
    Empty if the name is best left to GDB."""
    found: list[Candidate] = json.loads(session.current().find_objects(name))
    if found and found[0]["kind"] == "range":
        return found
    found = [it for it in found if pointee or it["kind"] != "heap"]
    symbol = _symbol_in_scope(name)
    if symbol is not None:
        found = [it for it in found if not it["is_foreign"]]
    statics = {it["address"] for it in found if it["kind"] == "global"}
    is_decided = len(statics) < 2 or session.has_process()
    if symbol is not None and symbol.addr_class == gdb.SYMBOL_LOC_STATIC and is_decided:
        # A global hides any local of its name, but stands for the blocks that it received.
        return [it for it in found if it["kind"] == "heap" and it["address"] == 0]
    if symbol is not None and (symbol.is_variable or symbol.is_argument) and session.has_process():
        here = _plain_function(gdb.selected_frame().name())
        found = [it for it in found if _plain_function(it["function"]) == here]
    return one_meaning(name, found) if found else []


def objects_named(name: str, kind: str, function: str | None) -> list[Candidate]:
    found: list[Candidate] = json.loads(session.current().find_objects(name))
    here = _plain_function(function)
    return [it for it in found if it["kind"] == kind and _plain_function(it["function"]) == here]


def pointer_type(candidate: Candidate) -> gdb.Type:
    """The type of a pointer to a stack variable, or to the elements of a block or a named range."""
    declared = _declared_type(candidate)
    if declared is not None and candidate["kind"] == "stack":
        return declared.pointer()
    if declared is not None and declared.strip_typedefs().code == gdb.TYPE_CODE_PTR:
        return declared
    if candidate["element_type"] and candidate["kind"] != "stack":
        with contextlib.suppress(gdb.error):
            return evaluate(f"({candidate['element_type']} *) 0")[0].type
    raise UserError(f"GDB has no type for the parts of {candidate['name']}. Use -by or -range.")


def _declared_type(candidate: Candidate) -> gdb.Type | None:
    if candidate["kind"] == "range" or not candidate["variable"].isidentifier():
        return None
    name, pc = candidate["variable"], candidate["address"]
    block = gdb.block_for_pc(pc + session.load_bias()) if pc else None
    symbol = gdb.lookup_symbol(name, block)[0] if block else _symbol_in_scope(name)
    return symbol.type if symbol else None
