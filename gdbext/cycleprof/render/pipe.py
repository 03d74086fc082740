from __future__ import annotations

from ..results import Pipeline, PipelineRow
from . import listing, names
from .numbers import count
from .page import Page
from .widths import width_of

# A stage's first cycle, and each further one.
_MARKS = {
    "fetch": "Ff",
    "rename": "Rr",
    "dispatch": "D.",
    "select": "Ii",
    "execute": "Xx",
    "complete": "W-",
    "commit": "C ",
}
_LEGEND = "F fetch, R rename, D dispatch, I issue, X execute, W result, C commit, ~ folded"


def _times(row: PipelineRow) -> list[tuple[int, str]]:
    stages = {**row["stages"], "commit": row["cycle"]}
    return [(cycle, _MARKS[stage]) for stage, cycle in stages.items() if cycle is not None]


def _columns(rows: list[PipelineRow], room: int) -> list[tuple[int, int]]:
    """Each column's first and last cycle. Idle stretches are folded, then busy ones merged."""
    events = sorted({cycle for row in rows for cycle, _ in _times(row)})
    columns: list[tuple[int, int]] = []
    for longest_idle in (room, 8, 4, 2, 0):
        columns = [(events[0], events[0])]
        for before, cycle in zip(events, events[1:]):
            idle = range(before + 1, cycle)
            folded = [(idle[0], idle[-1])] if len(idle) > longest_idle else None
            columns += [*(folded or ((it, it) for it in idle)), (cycle, cycle)]
        if len(columns) <= room:
            break
    step = -(-len(columns) // room)
    return [(columns[at][0], columns[at : at + step][-1][1]) for at in range(0, len(columns), step)]


def _mark(times: list[tuple[int, str]], first: int, last: int) -> str:
    begun = [(cycle, marks) for cycle, marks in times if cycle <= last]
    if not begun:
        return " "
    cycle, marks = begun[-1]
    return marks[0] if cycle >= first else marks[1]


def _note(row: PipelineRow) -> str:
    if row.get("missed"):
        return "miss"
    return "mispredict" if row["mispredicted"] else "replayed" if row["replays"] else ""


def render_pipeline(page: Page, pipeline: Pipeline) -> None:
    rows = pipeline["rows"]
    if not rows:
        page.text("No timed instruction is near this instant.")
        return
    places = [names.short_source(row) if row["line"] else row["pc"] for row in rows]
    texts = [listing.instruction_at(row["pc"]) or row["name"] for row in rows]
    place_width = min(max(map(width_of, places)), 20)
    note_width = max(len(_note(row)) for row in rows)
    # The instructions and the chart share this, and the instructions get what the chart leaves.
    room = page.width - (3 + place_width + 1) - 1 - (1 + note_width)
    longest = max(map(width_of, texts))
    least = min(longest, max(page.width // 6, 10))
    columns = _columns(rows, max(room - least, 8))
    text_width = min(longest, max(room - len(columns), least))
    margin = 3 + place_width + 1 + text_width + 1

    page.spans((f"Cycles {count(columns[0][0])} to {count(columns[-1][1])}", "strong"))
    if any(first != last for first, last in columns):
        page.spans(
            (" " * margin + "".join(" ~"[first != last] for first, last in columns), "faint")
        )
    for row, place, text in zip(rows, places, texts):
        if row["flushed_before"]:
            page.spans((f"   ({count(row['flushed_before'])} flushed)", "faint"))
        times = _times(row)
        page.spans(
            ("=> " if row["is_now"] else "   ", "strong"),
            (page.fitted(place, place_width, "place") + " ", "place"),
            (page.fitted(text, text_width) + " ", ""),
            ("".join(_mark(times, first, last) for first, last in columns), "name"),
            (_note(row) and f" {_note(row)}", "hot"),
        )
    page.text(_LEGEND, "faint")
