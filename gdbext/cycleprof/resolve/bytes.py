"""What an operand of prof-var comes to."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

from .. import _native
from ..errors import UserError
from ..results import Candidate

# Of objects that share a name, the block is what the user means, not the pointer to it.
_PREFERENCE = (
    "range",
    "heap",
    "global",
    "thread_local",
    "stack",
    "frame",
    "allocator",
    "region",
    "unknown",
)


@dataclass
class Bytes:
    """The arguments of `_native.Target`, and the one place where they lie if there is one."""

    name: str = ""
    objects: list[int] = field(default_factory=list)
    span: tuple[int, int] | None = None
    is_static: bool = False
    layout: str | None = None
    addresses: tuple[int, int] | None = None
    block: _native.Block | None = None

    def target(self) -> _native.Target:
        return _native.Target(
            self.name, self.objects, self.span, self.is_static, self.layout, self.block
        )


def whole(objects: list[Candidate]) -> Bytes:
    first = objects[0]
    if first["kind"] == "global" and not first["is_foreign"]:
        # By address, so that it takes in whatever is carved out of it.
        span = (first["address"], first["size"])
        return Bytes(first["name"], span=span, is_static=True, addresses=span)
    start = first["address"] if first["kind"] == "range" else first["only_block"]
    return Bytes(
        objects=[it["id"] for it in objects],
        addresses=(start, first["size"]) if start is not None and len(objects) == 1 else None,
    )


def one_meaning(name: str, found: list[Candidate]) -> list[Candidate]:
    """Of the objects that answer to a name: one, or the sites and copies in one function."""
    kind = min((it["kind"] for it in found), key=_PREFERENCE.index)
    found = [it for it in found if it["kind"] == kind]
    meanings = sorted({_full_name(it) for it in found})
    if len(meanings) > 1 or (
        kind in ("global", "thread_local") and len({it["address"] for it in found}) > 1
    ):
        raise UserError(f"{name} may be {' or '.join(meanings[:4])}. Name one of them.")
    return found


def named_objects(core: _native.Session, name: str) -> list[Candidate]:
    """What a name means where there is no GDB, or no frame, to say. Empty if nothing."""
    static = re.fullmatch(r"'(.+)'::(.+)", name)
    found: list[Candidate] = json.loads(core.find_objects(static[2] if static else name))
    if static:
        found = [it for it in found if f"/{it['file']}".endswith(f"/{static[1]}")]
    found = [it for it in found if not it["is_foreign"]] or found
    if any(it["kind"] == "global" for it in found):
        # A global hides any local of its name, but stands for the blocks that it received.
        found = [it for it in found if it["kind"] == "global" or it["address"] == 0]
    return one_meaning(name, found) if found else []


def _full_name(candidate: Candidate) -> str:
    if candidate["kind"] == "global" and candidate["file"]:
        return f"'{candidate['file']}'::{candidate['name']}"
    is_local_pointer = candidate["kind"] == "heap" and candidate["address"] != 0
    return (
        f"{candidate['function']}::{candidate['name']}" if is_local_pointer else candidate["name"]
    )
