"""GNU indirect functions, such as glibc's memcpy and sin. The code at such a symbol is a resolver:
it returns the address of the code that suits the processor, and calls go there."""

from __future__ import annotations

import contextlib
import os
from functools import partial

import gdb

from ..gdb_tools import file_name
from .places import mappings
from .server import Server


class Resolvers:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._answers: dict[tuple[str, str], set[int]] = {}

    def _numbers(self, verb: str, operand: str) -> set[int]:
        if (verb, operand) not in self._answers:
            rows = self._server.ask(verb, operand)
            self._answers[verb, operand] = {int(it) for row in rows for it in row}
        return self._answers[verb, operand]

    def __contains__(self, pc: int) -> bool:
        for span, offset, path in mappings():
            if pc in span and os.path.isfile(path):
                # A Thumb function's symbol is odd.
                place = pc - span.start + offset
                return not self._numbers("resolvers", path).isdisjoint((place, place | 1))
        return False

    def earlier_choices(self, name: str, resolvers: set[int]) -> set[int]:
        """What the resolvers have returned so far, as the loader has stored it."""
        parts = list(mappings())
        code = [span for span, _, _ in parts if any(it in span for it in resolvers)]
        loaded = {
            os.path.realpath(file_name(partial(getattr, it, "filename"))) for it in gdb.objfiles()
        }
        pointer = gdb.lookup_type("void").pointer().pointer()
        chosen = set()
        for span, offset, path in parts:
            if offset != 0 or path not in loaded or not os.path.isfile(path):
                continue
            for slot in self._numbers("slots", f"{name} {path}"):
                with contextlib.suppress(gdb.error):
                    chosen.add(
                        _code_address(gdb.Value(span.start + slot).cast(pointer).dereference())
                    )
        # A slot that is not yet bound points elsewhere.
        return {it for it in chosen - resolvers if any(it in span for span in code)}


def _code_address(value: gdb.Value) -> int:
    address = int(value) % (1 << 8 * value.type.sizeof)
    is_arm = gdb.selected_inferior().architecture().name().startswith("arm")
    return address & ~1 if is_arm else address


def returned_choice() -> int:
    """What the resolver that has just returned has chosen."""
    frame = gdb.newest_frame()
    architecture = frame.architecture()
    names = {it.name for it in architecture.registers()}
    usual = (
        ("r3",) if architecture.name().startswith("powerpc") else ("rax", "eax", "a0", "x0", "r0")
    )
    return _code_address(frame.read_register(next(it for it in usual if it in names)))
