from __future__ import annotations

from typing import Any

from .. import figures, session
from ..results import CodeRanking, CodeRow, LoopRanking, LoopRow, ObjectRanking
from . import listing, names, parts
from .numbers import count, counted, each, percent
from .page import Column, Page

_TITLES = {"insns": "Instructions", "vars": "Variables"}
_MISS_PARTS = ("fills", "waits", "hidden")
_POOL = "(pool in "
_IN_EVERY_TABLE = ("cycles", "caused_cycles", "load_misses", "executions")


def title(page: Page, ranking: Any, subject: str, total: str, key: str = "") -> None:
    """For a ranking of samples too. `key` is what to call its sort key."""
    by = key or ranking["sort"].replace("_", " ")
    notes = (parts.of_how_many(len(ranking["rows"]), ranking["row_count"]), total)
    page.title(
        (f"{_TITLES.get(subject, subject.capitalize())} by {by}", "strong"),
        (f" ({'; '.join(filter(None, notes))})", "faint"),
    )


def _library(row: CodeRow) -> str:
    """The module, where that is not the program and a function's name does not tell."""
    module = row["module"] or ""
    is_plain = module == session.program_name() or row["thread"] is not None
    return (
        ""
        if is_plain or module in (row["function"] or "") or not session.program_name()
        else module
    )


def _place(row: CodeRow, subject: str, name: str) -> str:
    is_nameless = (
        name.startswith("(") if subject in ("modules", "files") else row["function"] is None
    )
    if row["thread"] is not None and is_nameless:
        return f"(thread {row['thread']}, another program)"
    thread = "" if row["thread"] is None else f" (thread {row['thread']})"
    if subject in ("functions", "modules", "files"):
        return name + thread
    return (
        names.short_source(row) + thread
        if session.program_path() or row["function"] or not row["pc"]
        else ""
    )


def _sorted_figure(row: CodeRow, key: str, subject: str) -> str:
    if key in _IN_EVERY_TABLE or (key == "mispredicts" and subject == "branches"):
        return ""
    return _figure(row, key)


def _figure(row: CodeRow, key: str) -> str:
    derived = {
        "stall_cycles": row["cycles"] - (row["causes"]["base"] or 0),
        "accesses": sum(it or 0 for it in (row["loads"], row["stores"], row["atomics"])),
    }
    figure = {**row, **row["causes"], **row["core_causes"], **derived}[key]
    return count(figure) if isinstance(figure, (int, float)) else "-"


def _miss_parts(row: CodeRow) -> list[str]:
    fills = row["line_fills"]
    waits = 0 if fills is None else max((row["load_misses"] or 0) - fills, 0)
    return [count(it) if it else "" for it in (fills, waits, parts.hidden_misses(row))]


def _render_code(page: Page, ranking: CodeRanking, subject: str) -> None:
    rows, coverage, sort = ranking["rows"], ranking["coverage"], ranking["sort"]
    if not rows:
        what = "branch" if subject == "branches" else "instruction"
        page.text(f"No {what} retires in {names.extent(coverage)}.")
        return
    total = f"{names.extent(coverage)} has {counted(coverage['cycles'], 'cycle')}"
    title(page, ranking, subject, total)
    is_branches, by_pc = subject == "branches", subject in ("insns", "branches")
    by_misses = sort == "load_misses"
    is_named = subject in ("functions", "modules", "files")
    # One load or branch says little about a whole module.
    has_culprits = not is_branches and subject not in ("modules", "files")
    texts = (
        listing.disassembly(rows)
        if subject == "insns"
        else [listing.source_text(it) for it in rows]
    )
    labels = names.distinct_names([(it["name"], it) for it in rows])
    columns = [
        Column(sort.replace("_", " ")),
        Column("cycles"),
        Column("share"),
        Column("caused"),
        Column(
            "executions" if sort == "executions" else "runs",
            spare=0 if is_branches or sort == "executions" else 5,
        ),
        Column(
            "mispredicts" if is_branches else "misses",
            spare=0 if is_branches or sort == "load_misses" else 3,
        ),
        *(Column(it, spare=1) for it in _MISS_PARTS),
        Column("main cause", True, spare=1),
        Column("pc"),
        Column(subject[:-1], True, "name") if is_named else Column("line", True, "place"),
        Column("module", True, spare=2),
        Column("stalled by", True, "name", spare=4 if by_pc else 2),
        Column("", True, "faint", spare=0 if subject == "insns" else 6),
    ]
    page.table(
        columns,
        [
            [
                _sorted_figure(row, sort, subject),
                count(row["cycles"]),
                percent(row["cycles"], coverage["cycles"]),
                count(row["caused_cycles"]),
                "" if row["executions"] is None else count(row["executions"]),
                count(row["mispredicts"] if is_branches else row["load_misses"]),
                *(_miss_parts(row) if by_misses else [""] * len(_MISS_PARTS)),
                "" if is_branches else parts.main_cause(row),
                (row["pc"] or "") if by_pc else "",
                _place(row, subject, name),
                "" if subject == "modules" else _library(row),
                _culprit(row) if has_culprits else "",
                "" if is_named else text,
            ]
            for row, text, name in zip(rows, texts, labels)
        ],
    )
    counts = parts.modelled_headings([it for it in figures.ALL if it["key"] == sort])
    if by_misses and any(it["line_fills"] for it in rows):
        counts += _MISS_PARTS
        page.text(
            "fills fetch a line; waits are misses for a line that is on its way; hidden are fills "
            "that are no load misses, such as a store's.",
            "faint",
        )
    culprits = ["culprits"] * (subject != "modules")
    parts.say_what_is_modelled(
        page, ranking["coverage"], "causes", *counts, "caused cycles", *culprits
    )


def _culprit(row: CodeRow) -> str:
    """Only one that matters: the cause of a twentieth of the row's cycles."""
    blame = row["culprit"]
    return names.culprit(blame) if blame and blame["cycles"] * 20 >= row["cycles"] else ""


def _trips(row: LoopRow) -> str:
    least, most = row["min_trips"], row["max_trips"]
    if least is None or not least <= (row["trips"] or 0) <= (most or 0):
        return count(row["trips"])
    return count(least) if least == most else f"{count(row['trips'])} ({least:,}-{most:,})"


def _render_loops(page: Page, ranking: LoopRanking) -> None:
    rows, coverage, sort = ranking["rows"], ranking["coverage"], ranking["sort"]
    if not rows:
        page.text(f"No loop goes round in {names.extent(coverage)}.")
        return
    total = f"{names.extent(coverage)} has {counted(coverage['cycles'], 'cycle')}"
    title(page, ranking, "loops", total)
    headings = [sort.replace("_", " "), "cycles", "share"]
    page.table(
        [
            *map(Column, headings),
            Column("entries", spare=2),
            Column("trips"),
            Column("cycles/trip"),
            Column("main cause", True, spare=1),
            Column("loop", True, "place"),
            Column("function", True, "name", spare=3),
            Column("", True, "faint", spare=4),
        ],
        [
            [
                "" if sort == "cycles" else _figure(row, sort),
                count(row["cycles"]),
                percent(row["cycles"], coverage["cycles"]),
                count(row["entries"]),
                _trips(row),
                each(row["cycles_per_iteration"]),
                parts.main_cause(row),
                names.short_source(row) if row["line"] else row["pc"] or "",
                row["function"] or "",
                listing.source_text(row),
            ]
            for row in rows
        ],
    )
    page.text(
        "A loop includes its inner loops and callees. Trips are the compiled loop's.", "faint"
    )


def _render_objects(page: Page, ranking: ObjectRanking, subject: str) -> None:
    rows, coverage = ranking["rows"], ranking["coverage"]
    if not rows:
        page.text(f"No load or store retires in {names.extent(coverage)}.")
        return
    total = f"{names.extent(coverage)} has {counted(coverage['memory_cycles'], 'memory cycle')}"
    if coverage["memory_cycles"] is None:
        total = "stalls are unknown, so ties go by accesses"
    title(page, ranking, subject, total)
    stall, *counts = parts.ACCESS_COLUMNS
    what = "object" if subject == "vars" else subject[:-1]
    size = "blocks x largest" if any((it["blocks"] or 0) > 1 for it in rows) else "bytes"
    described = [Column(what, True, "name"), Column("kind", True), Column(size, spare=2)]
    table = []
    for row in rows:
        blamed, *cells = parts.access_cells(row)
        blocks = f"{count(row['blocks'])} x " if (row["blocks"] or 0) > 1 else ""
        share = percent(row["stall_cycles"], coverage["memory_cycles"])
        table.append(
            [
                blamed,
                share,
                *cells,
                row["name"],
                names.object_kind(row, rows) if subject == "vars" else "",
                blocks + count(row["size"]),
            ]
        )
    page.table([stall, Column("share"), *counts, *described], table)
    pool = next((it["name"] for it in rows if it["name"].startswith(_POOL)), None)
    if pool is not None:
        page.text(
            "prof-top types tells what a pool holds. For single blocks, declare its function, as "
            f"in `set prof allocators {pool[len(_POOL) : -1]}`; that setting's help says how.",
            "faint",
        )
    modelled = parts.modelled_headings(parts.ACCESS_FIGURES)
    parts.say_what_is_modelled(page, ranking["coverage"], "stalls", *modelled)


def render_ranking(page: Page, ranking: Any, subject: str) -> None:
    if subject in ("vars", "types", "fields"):
        _render_objects(page, ranking, subject)
    elif subject == "loops":
        _render_loops(page, ranking)
    else:
        _render_code(page, ranking, subject)
