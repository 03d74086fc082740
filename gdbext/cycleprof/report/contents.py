"""Adds what only GDB knows to the core's answers, and drops what the page does not draw."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from typing import Any

import gdb

from .. import addresses, session
from ..gdb_tools import disassemble
from ..render import listing, names
from ..render.basis import basis_of
from ..resolve import statements
from ..study_results import Diff

Json = dict[str, Any]

_LONGEST_WHOLE_FILE = 1000
_CONTEXT_LINES = 12
_LONGEST_LINE = 400
_MOST_GROUPS = 32
_MOST_ROWS = 24
_LONGEST_INSTRUCTION = 15
_MOST_LINE_INSTRUCTIONS = 64


def _file(listed: Json, wanted: set[int]) -> Json:
    """A long file is cut down to the surroundings of the `wanted` lines."""
    rows = {row["line"]: row for row in listed["rows"]}
    texts = listing.source_lines(listed["file"], min(wanted))
    if 0 < len(texts) <= _LONGEST_WHOLE_FILE:
        numbers = set(range(1, len(texts) + 1))
    else:
        near = {it + step for it in wanted for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
        numbers = {it for it in near if it in rows or 1 <= it <= len(texts)}
    lines = []
    for number in sorted(numbers | wanted):
        row = rows.get(number, {"state": "no_code"})
        text = texts[number - 1].rstrip().expandtabs() if number <= len(texts) else None
        if row["state"] == "no_code" and text and statements.is_statement(texts, number):
            row = {"state": "removed"}
        figures = row if row["state"] == "ran" else {"state": row["state"]}
        lines.append({**figures, "line": number, "text": text and text[:_LONGEST_LINE]})
    return {"file": listed["file"], "is_found": bool(texts), "lines": lines}


def _files(data: Json) -> list[Json]:
    places = [
        *data["top_lines"]["rows"],
        *data["top_loops"]["rows"],
        *data["top_branches"]["rows"],
        *data["why"]["findings"],
        *(it["report"] for it in data["functions"]),
        *(line for it in data["objects"] for line in it["report"]["lines"]),
    ]
    return [
        _file(listed, {it["line"] for it in places if it["file"] == listed["file"] and it["line"]})
        for listed in data.pop("listings")
    ]


def _disassemble(row: Json, bias: int) -> None:
    """Failing GDB, or in another thread's program, the trace's own mnemonic stays."""
    pc = int(row["pc"], 16)
    row["text"], row["next"] = row["name"], None
    for key in ("core_causes", "symbol", "name"):
        row.pop(key)
    if row["thread"] is not None or not session.program_path() or session.missing_architecture():
        return
    if row["module"] != session.program_name():
        found = session.current().locate("", pc)
        texts = listing.instructions_in((*found, _LONGEST_INSTRUCTION + 1)) if found else {}
        row["text"] = texts.get(pc, row["text"])
        row["next"] = next((hex(it) for it in texts if it > pc), None)
        return
    try:
        listed = disassemble(pc + bias, pc + bias)[0]
    except (gdb.error, UnicodeError):
        return
    row["text"] = listing.text_of(listed)
    row["next"] = hex(pc + int(str(listed["length"])))


def _add_code(data: Json) -> None:
    rows, bias = data["top_insns"]["rows"], addresses.program_bias()
    for line in data["lines"]:
        line["insn_count"] = len(line["insns"])
        line["insns"].sort(key=lambda it: -it["cycles"])
        line["insns"] = sorted(
            line["insns"][:_MOST_LINE_INSTRUCTIONS], key=lambda it: int(it["pc"], 16)
        )
    on_lines = (row for line in data["lines"] for row in line["insns"])
    for row in (*rows, *data["top_branches"]["rows"], *on_lines):
        _disassemble(row, bias)
    by_address = sorted((int(row["pc"], 16), at) for at, row in enumerate(rows))
    data["insns_by_address"] = [at for _, at in by_address]
    for function in data["functions"]:
        spans = function.pop("code")
        function["insns"] = [
            at
            for pc, at in by_address
            if rows[at]["thread"] is None and any(0 <= pc - start < size for start, size in spans)
        ]


def _draw(picture: Json) -> None:
    """A letter for each cell, so that a longer trace takes no more room. Of a to i, each three are
    for few, more and many accesses; where no load, under half, or half and more of them miss."""
    accesses, misses = picture.pop("accesses"), picture.pop("misses")
    scale = math.log(max(accesses, default=0) + 1)

    def letter(count: int, missed: int) -> str:
        if count == 0:
            return "."
        density = min(int(3 * math.log(count + 1) / scale), 2)
        return "abcdefghi"[3 * (0 if missed == 0 else 1 if 2 * missed < count else 2) + density]

    picture["cells"] = "".join(map(letter, accesses, misses))


def _trim_object(described: Json) -> None:
    report = described["report"]
    for key in ("map", "close_up"):
        if described[key]:
            _draw(described[key])
    if report["grouped_by"] != "field":
        keys = ("stall_cycles", "load_misses", "loads", "stores")
        report["groups"].sort(key=lambda it: [-(it[key] or 0) for key in keys])
        del report["groups"][_MOST_GROUPS:]
    report["line_count"] = len(report["lines"])
    for key in ("history", "heat", "timeline", "objects"):
        del report[key]
    del report["lines"][_MOST_ROWS:]


def _names_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, it in value.items():
            is_name = key in ("name", "function", "object") and isinstance(it, str)
            yield from [it] if is_name else _names_in(it)
    elif isinstance(value, list):
        for it in value:
            yield from _names_in(it)


def _label_runs(runs: list[Any], paths: list[str]) -> None:
    """By their files' names, and by as much of their folders as it takes to tell them apart."""
    parts = [os.path.abspath(it).split(os.sep) for it in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        labels = ["/".join(it[-depth:]) for it in parts]
        if len(set(labels)) == len({tuple(it) for it in parts}):
            break
    for run, label in zip(runs, labels):
        run["trace"] = label


def complete(data: Json, comparison: Diff | None, thread: int | None) -> None:
    data["thread"] = thread
    summary = data["summary"]
    # The page is mailed, and where its author keeps files is of no use to its reader.
    del summary["index"]
    summary["trace"] = os.path.basename(summary["trace"])
    for module in summary["modules"]:
        del module["path"]
    summary["machine"]["source"] = os.path.basename(summary["machine"]["source"] or "") or None
    data["basis"] = "" if session.is_sampled() else basis_of(summary)
    data["diff"] = comparison
    if comparison:
        total = comparison["total"]
        paths = [it["trace"] for it in total["runs"]]
        for run in (*total["runs"], total["before"], total["after"]):
            run["trace"] = os.path.basename(run["trace"])
        if len({it["trace"] for it in total["runs"]}) < len(paths):
            _label_runs(total["runs"], [session.trace_path(), *paths[1:]])
    for described in data["objects"]:
        _trim_object(described)
    for line in data["lines"]:
        del line["history"]
        for key in ("culprits", "victims", "objects"):
            del line[key][_MOST_ROWS:]
    for function in data["functions"]:
        for key in ("tree", "per_call"):
            del function["report"][key]
    data["files"] = _files(data)
    _add_code(data)
    data["short_names"] = [
        [name, short, names.last_part(name)]
        for name, short in names.short_names(sorted(set(_names_in(data)))).items()
        if "::" in name or "<" in name
    ]
