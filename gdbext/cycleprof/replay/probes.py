"""`$_prof_cycle` and its kin. native/replay/probes.h has the same list and addresses."""

from __future__ import annotations

import contextlib
import re

import gdb

from ..gdb_tools import run_gdb

_FIGURES = ("cycle", "stall", "latency", "missed", "mispredicted", "address")
_PROBES = (*_FIGURES, "subject", "position")
_FIRST_EVENT = 0x100


def _integer(bits: int) -> gdb.Type:
    return gdb.selected_inferior().architecture().integer_type(bits)


def _pointer(offset: int, bits: int) -> gdb.Value:
    pointer = _integer(bits).pointer()
    base = 0xFFFF_0000 if pointer.sizeof == 4 else 0x007F_0000_0000_0000
    return gdb.Value(base + offset).cast(pointer)


def event_byte(slot: int) -> gdb.Value:
    """A pointer to the byte that stands for one prof-break."""
    return _pointer(_FIRST_EVENT + slot, 8)


def read(probe: str) -> int:
    return int(_pointer(8 * _PROBES.index(probe), 64).dereference())


def declare_to_target() -> list[tuple[int, int]]:
    """They are trace state variables, which GDB asks the target for, and compiles into
    conditions. Gives GDB's number for each, with its probe's."""
    for figure in _FIGURES:
        run_gdb(f"tvariable $_prof_{figure}")
    # Only the code that GDB compiles for one shows its number, and that takes some scope.
    for scope in ("_start", "main"):
        with contextlib.suppress(gdb.error):
            codes = [run_gdb(f"maint agent-eval -at {scope}, $_prof_{it}") for it in _FIGURES]
            return [(int(re.findall(r"getv (\d+)", it)[0]), at) for at, it in enumerate(codes)]
    # With no symbols, go by the order: GDB numbers them from 1 as they are defined.
    names = re.findall(r"^\$(\w+)", run_gdb("info tvariables"), re.MULTILINE)
    return [(names.index(f"_prof_{it}") + 1, at) for at, it in enumerate(_FIGURES)]
