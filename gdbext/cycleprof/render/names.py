"""Places in the program, in few characters."""

from __future__ import annotations

import collections
import os
import re
from collections.abc import Iterable, Sequence

from .. import session, settings
from ..results import Blame, Coverage, ObjectName, Source
from .widths import without_arguments

_NAME_WIDTH = 36


def short_file(path: str) -> str:
    name = os.path.basename(path)
    return os.path.normpath(path) if name in session.state().namesake_files else name


def short_name(name: str, width: int = _NAME_WIDTH) -> str:
    """A long C++ or Rust name, without its template arguments and its hash."""
    if settings.shows_full_names():
        return name
    return without_arguments(re.sub(r"::h[0-9a-f]{16}$", "", name), width)


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Each is shortened only as far as it still differs from the others."""
    shown = {it: short_name(it) for it in names}
    for width in (2 * _NAME_WIDTH, 4 * _NAME_WIDTH, None):
        uses = collections.Counter(shown.values())
        for name in [it for it in shown if uses[shown[it]] > 1]:
            shown[name] = name if width is None else short_name(name, width)
    return shown


def last_part(name: str) -> str:
    """For where there is little room: "operator[]" of "std::vector<int>::operator[]"."""
    return re.sub(r"<\.\.\.>", "", without_arguments(name, 0)).rpartition("::")[2]


def short_source(source: Source) -> str:
    if source["file"] is None:
        return f"{source['function']} (no line)" if source["function"] else "(no line)"
    return f"{short_file(source['file'])}:{source['line']}"


def distinct_names(rows: Sequence[tuple[str | None, Source]]) -> list[str]:
    """Namesakes get their files, or in one file their lines."""
    short = short_names(name or "(no symbol)" for name, _ in rows)
    plain = [(short[name or "(no symbol)"], source) for name, source in rows]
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
