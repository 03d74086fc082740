from __future__ import annotations

from collections.abc import Sequence

from .. import figures
from ..results import Cost
from ..study_results import Changes, CodeDiff, Diff, DiffRow, ObjectDiff, RunTotal
from . import names, parts
from .numbers import count, each, percent, signed
from .page import Column, Page


def _titles(runs: Sequence[object]) -> list[str]:
    return ["before", "after"] if len(runs) == 2 else [f"run {at + 1}" for at in range(len(runs))]


def _growth(before: float | None, after: float | None) -> str:
    if not before or after is None or after == before:
        return ""
    return ("+" if after > before else "") + percent(after - before, before)


def _totals(page: Page, runs: list[RunTotal]) -> None:
    def row(label: str, values: Sequence[float | None]) -> list[str]:
        first, last = values[0], values[-1]
        change = "-" if first is None or last is None else signed(last - first)
        return [label, *map(count, values), change, _growth(first, last)]

    beneath = {
        "cycles": [
            row(f"  {cause}", [it["causes"][cause] for it in runs]) for cause in runs[0]["causes"]
        ],
        "instructions": [
            ["CPI", *(each(it["cpi"]) for it in runs), "", _growth(runs[0]["cpi"], runs[-1]["cpi"])]
        ],
    }
    rows = []
    for figure in figures.of_code("overview"):
        rows.append(row(figure["label"], [figures.value(it, figure) for it in runs]))
        rows += beneath.get(figure["key"], [])
    page.gap()
    page.table([Column("", True), *map(Column, (*_titles(runs), "change", ""))], rows)


def _cells(row: DiffRow, values: Sequence[float | None]) -> list[str]:
    return [
        ("inlined" if run in row["inlined_in"] else "absent") if figure is None else count(figure)
        for run, figure in enumerate(values)
    ]


def _moving_cause(before: Cost | None, after: Cost | None) -> str:
    if before is None or after is None:
        return ""
    changes = {
        cause: later - cycles
        for cause, cycles in before["causes"].items()
        if cycles is not None and (later := after["causes"][cause]) is not None
    }
    if not changes:
        return ""
    cause = max(changes, key=lambda it: abs(changes[it]))
    return f"{cause} {signed(changes[cause])}" if changes[cause] else ""


def _line_label(row: CodeDiff) -> str:
    places = [str(side.get("address") or names.short_source(side)) for side in row["runs"] if side]
    first, last = places[0], places[-1]
    if first == last:
        return first
    is_same_file = first.rpartition(":")[0] == last.rpartition(":")[0]
    return f"{first} -> {last.rpartition(':')[2] if is_same_file else last}"


def _labels(rows: Sequence[DiffRow]) -> list[str]:
    return names.distinct_names([(it["name"], it) for it in rows])


def _heading(page: Page, result: Changes, key: str, title: str, listed: int) -> int:
    """Returns how many of the listed rows have changed."""
    counts = result["counts"][key]
    shown = min(listed, counts["changed"])
    changed = f"{count(counts['changed'])} of {count(counts['rows'])} changed"
    page.heading(title, changed + (f"; top {shown}" if shown < counts["changed"] else ""))
    return shown


def _code(page: Page, rows: list[CodeDiff], labels: list[str], subject: str) -> None:
    page.table(
        [
            *map(Column, ("change", *_titles(rows[0]["runs"]))),
            Column(subject, True, "place" if subject == "line" else "name"),
            Column("mostly", True, spare=1),
        ],
        [
            [
                signed(row["change"]),
                *_cells(row, [side["cycles"] if side else None for side in row["runs"]]),
                label,
                _moving_cause(row["runs"][0], row["runs"][-1]),
            ]
            for row, label in zip(rows, labels)
        ],
    )


def _objects(page: Page, rows: list[ObjectDiff]) -> None:
    def misses(row: ObjectDiff) -> str:
        ends = (row["runs"][0], row["runs"][-1])
        return " -> ".join(count(side["load_misses"]) for side in ends if side)

    page.table(
        [
            *map(Column, ("change", *_titles(rows[0]["runs"]))),
            Column("object", True, "name"),
            Column("misses", True, spare=1),
        ],
        [
            [
                signed(row["change"]),
                *_cells(row, [side["stall_cycles"] if side else None for side in row["runs"]]),
                label,
                misses(row),
            ]
            for row, label in zip(rows, _labels(rows))
        ],
    )


def render_changes(page: Page, result: Changes) -> None:
    functions, lines, objects = result["functions"], result["lines"], result["objects"]
    if shown := _heading(page, result, "functions", "Functions, own cycles", len(functions)):
        _code(
            page,
            functions[:shown],
            _labels(functions),
            "function",
        )
    if shown := _heading(page, result, "lines", "Lines", len(lines)):
        _code(page, lines[:shown], [_line_label(it) for it in lines], "line")
    if shown := _heading(page, result, "objects", "Objects, stall cycles", len(objects)):
        _objects(page, objects[:shown])


def render_diff(page: Page, result: Diff) -> None:
    total = result["total"]
    runs, change = total["runs"], total["change"]
    growth = _growth(total["before"]["cycles"], total["after"]["cycles"])
    verdict = f"{signed(change)} cycles ({growth}): {'faster' if change < 0 else 'slower'}"
    region = total["before"]["coverage"]["focus"]
    subject = "" if len(runs) == 2 else f"Run {len(runs)} against run 1: "
    page.text(
        subject
        + (verdict if change else "No change in cycles")
        + (f", in {region}" if region else ""),
        "strong",
    )
    for title, run in zip(_titles(runs), runs):
        page.labelled(
            title, [f"{run['trace']} of {run['elf']}" if run["elf"] else run["trace"]], "faint"
        )
    if result["same_program"] and len({run["instructions"] for run in runs}) > 1:
        page.text(
            "These runs of one program retire different instructions, so their work differs.", "hot"
        )
    if len(runs) > 2:
        page.text("Rows are ranked by their widest difference between any two runs.", "faint")
    _totals(page, runs)
    render_changes(page, result)
    counts = parts.modelled_headings(figures.of_code("overview"))
    parts.say_what_is_modelled(
        page, total["before"]["coverage"], "causes", *counts, "objects' stalls"
    )
