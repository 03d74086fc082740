"""The changes of machine and layout that prof-whatif and Trace.whatif take. It needs no GDB."""

from __future__ import annotations

import os
import re
from dataclasses import astuple, dataclass

from . import _native
from .errors import UserError
from .options import whole_number
from .resolve.bytes import named_objects

# What follows each one's object, in the order of LayoutChange::Kind.
LAYOUT_OPERANDS = {
    "pad": "BYTES",
    "transpose": "",
    "align": "BYTES",
    "reorder": "FIELD,...",
    "split": "FIELD,...",
}


def _objects(core: _native.Session, subject: str) -> list[int]:
    """Empty for what may be a type."""
    if found := named_objects(core, subject):
        return [it["id"] for it in found]
    if site := re.fullmatch(r"(.*[^:]):([1-9][0-9]{0,8})", subject):
        return core.find_sites(core.find_line(os.fsencode(site[1]), int(site[2]), None))
    return []


def _layout(
    core: _native.Session, kind: str, text: str
) -> tuple[int, str, list[int], int, list[str]]:
    operand = LAYOUT_OPERANDS[kind]
    subject, _, rest = text.rpartition(":") if operand else (text, "", "")
    if not subject or subject.endswith(":") or (operand and not rest):
        raise UserError(f'-{kind} takes OBJECT{operand and ":"}{operand}, not "{text}".')
    size = whole_number(rest, f"After its object, -{kind}") if operand == "BYTES" else 0
    fields = [] if operand == "BYTES" else [it.strip() for it in rest.split(",") if it.strip()]
    return list(LAYOUT_OPERANDS).index(kind), subject, _objects(core, subject), size, fields


@dataclass(frozen=True)
class Changes:
    layouts: dict[str, list[str]]  # By option.
    machine: bytes | None
    settings: list[str]
    perfect: list[str]
    sweep: str
    from_scratch: bool

    def __bool__(self) -> bool:
        return any(astuple(self))

    def with_favours(
        self,
        core: _native.Session,
        hit: list[_native.Target],
        hit_ops: list[int],
        predicted_ops: list[int],
    ) -> _native.Hypothesis:
        return _native.Hypothesis(
            hit,
            hit_ops,
            predicted_ops,
            [_layout(core, kind, it) for kind, texts in self.layouts.items() for it in texts],
            self.machine,
            self.settings,
            self.perfect,
            self.sweep,
            self.from_scratch,
        )
