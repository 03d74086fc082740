"""Places in the program, in few characters."""

from __future__ import annotations

import collections
import os
from collections.abc import Sequence

from .. import session
from ..results import Blame, Coverage, ObjectName, Source
from .widths import without_arguments


def short_file(path: str) -> str:
    name = os.path.basename(path)
    return os.path.normpath(path) if name in session.state().namesake_files else name


def short_name(name: str) -> str:
    """A long C++ name, without its template arguments."""
    return without_arguments(name, 36)


def short_source(source: Source) -> str:
    if source["file"] is None:
        return f"{source['function']} (no line)" if source["function"] else "(no line)"
    return f"{short_file(source['file'])}:{source['line']}"


def distinct_names(rows: Sequence[tuple[str | None, Source]]) -> list[str]:
    """Namesakes get their files, or in one file their lines."""
    plain = [(short_name(name or "(no symbol)"), source) for name, source in rows]
    in_all = collections.Counter(name for name, _ in plain)
    in_file = collections.Counter((name, source["file"]) for name, source in plain)

    def distinct(name: str, source: Source) -> str:
        if in_all[name] == 1 or not source["file"]:
            return name
        is_enough = in_file[name, source["file"]] == 1 or not source["line"]
        return f"{name} ({short_file(source['file']) if is_enough else short_source(source)})"

    return [distinct(*it) for it in plain]


def object_kind(named: ObjectName, among: Sequence[ObjectName] = ()) -> str:
    is_namesake = sum((it["name"], it["kind"]) == (named["name"], "global") for it in among) > 1
    if named["kind"] == "global" and named["file"] and is_namesake:
        return f"global, {short_file(named['file'])}"
    if named["kind"] == "heap" and named["line"] and short_source(named) != named["name"]:
        return f"heap, {short_source(named)}"
    return named["kind"]


def culprit(blame: Blame) -> str:
    where = short_source(blame) if blame["line"] else blame["pc"]
    return f"{blame['object'] or 'branch'} at {where}"


def extent(coverage: Coverage) -> str:
    if coverage["whole_run"]:
        return "the run"
    return "the focus" if coverage["focus"] else "the selection"
