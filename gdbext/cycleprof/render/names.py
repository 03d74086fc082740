"""Places in the program, in few characters."""

from __future__ import annotations

import os

from ..results import Blame, Coverage, ObjectName, Source


def short_source(source: Source) -> str:
    if source["file"] is None:
        return f"{source['function']} (no line)" if source["function"] else "(no line)"
    return f"{os.path.basename(source['file'])}:{source['line']}"


def object_kind(named: ObjectName) -> str:
    if named["kind"] == "heap" and named["line"] and short_source(named) != named["name"]:
        return f"heap, {short_source(named)}"
    return named["kind"]


def culprit(blame: Blame) -> str:
    where = short_source(blame) if blame["line"] else blame["pc"]
    return f"{blame['object'] or 'branch'} at {where}"


def extent(coverage: Coverage) -> str:
    return "the run" if coverage["whole_run"] else "the selection"
