"""What an operand of prof-var comes to."""

from __future__ import annotations

from dataclasses import dataclass, field

from .. import _native
from ..results import Candidate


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
