"""Live counters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..counters.repeats import FEWEST_TO_TELL
from ..counters.results import (
    Counted,
    EventList,
    EventRow,
    Interval,
    ListedEvent,
    Metric,
    RegionCounts,
    RepeatedCounts,
    RepeatedEvent,
    StopCounts,
)
from . import parts
from .numbers import count, counted, duration, each, percent
from .page import Column, Page

# Above this share of a count, GDB's stops are worth a warning.
_NOTABLE = 0.1
_EVENT = Column("event", True, "name")


def _figure(event: EventRow | RepeatedEvent, value: float | None) -> str:
    return duration(value / 1e9) if event["unit"] == "ns" and value is not None else count(value)


def _present(result: Counted) -> list[EventRow]:
    return [it for it in result["events"] if not it["missing"]]


def _by_reason(events: Iterable[EventRow | ListedEvent]) -> dict[str, list[str]]:
    reasons: dict[str, list[str]] = {}
    for event in events:
        if event["missing"]:
            reasons.setdefault(event["missing"], []).append(event["name"])
    return reasons


def _missing(page: Page, result: Counted) -> None:
    for reason, names in _by_reason(result["events"]).items():
        page.text(f"Not counted: {', '.join(names)}, because {reason}.", "hot")
    if result["stop_cost_missing"]:
        page.text(f"What a stop adds is unknown: {result['stop_cost_missing']}.", "hot")


def _metric(key: str, metric: Metric) -> str:
    return percent(metric["value"], 1, 2) if key.endswith("_rate") else each(metric["value"])


def _metrics(page: Page, results: Sequence[Counted], titles: Sequence[str]) -> None:
    shown = {key: it for key, it in results[-1]["metrics"].items() if it["formula"]}
    if not shown:
        return
    is_net = not results[-1]["stop_cost_missing"]
    page.heading("Derived", "less what the stops add" if is_net else "with what the stops add")
    page.table(
        [Column("", True, "strong"), *map(Column, titles), Column("", True, "faint")],
        [
            [
                metric["name"],
                *(_metric(key, it["metrics"][key]) for it in results),
                metric["missing"] or metric["formula"],
            ]
            for key, metric in shown.items()
        ],
    )


def _stops_note(page: Page, result: Counted, verb: str, advice: str) -> None:
    notable = [it for it in _present(result) if (it["stop_share"] or 0) >= _NOTABLE]
    if notable:
        shares = " and ".join(
            f"{percent(it['stop_share'], 1, 0)} of {it['name']}" for it in notable
        )
        page.text(f"GDB's stops {verb} {shares}. {advice}", "hot")


def _headline(page: Page, result: RegionCounts, noun: tuple[str, str]) -> None:
    facts = [counted(result["calls"], *noun)]
    facts += [f"{count(result['recursive_calls'])} recursive"] if result["recursive_calls"] else []
    if result["calling_threads"] > 1:
        facts.append(f"in {result['calling_threads']} threads")
    region = result["region"]
    page.text(f"{region[0].upper()}{region[1:]}: {', '.join(facts)}", "strong")
    symbols = result["symbols"]
    if len(symbols) > 1 or any(region.split()[-1] != it.partition("(")[0] for it in symbols):
        page.text(f"The code that ran: {', '.join(symbols)}", "faint")
    if result["partial_calls"]:
        cut = counted(result["partial_calls"], f"{noun[0]} is", f"{noun[1]} are")
        page.text(f"{cut} partial, and in the total only: the end was never reached.", "hot")
    if result["interrupted"]:
        page.text(f"Interrupted: these are the {noun[1]} so far.", "hot")
    elif result["ended_by"] == "stop":
        page.text("The program stopped for another reason, and counting ended there.", "hot")
    elif result["ended_by"] == "signal":
        page.text("The program was killed by a signal.", "hot")
    for warning in result["warnings"]:
        page.text(warning, "hot")


def _event_cells(event: EventRow, has_helpers: bool) -> list[str]:
    of = event["per_call"]
    figures: list[float | None] = [None] * 4
    if of is not None:
        figures = [of["min"], of["median"], of["max"], of["upper_quartile"] - of["lower_quartile"]]
    is_several = of is not None and of["count"] > 1
    return [
        event["name"],
        _figure(event, event["total"]),
        _figure(event, event["own_thread"]) if has_helpers else "",
        *(_figure(event, it) if is_several else "" for it in figures),
        _figure(event, event["stop_cost"]),
    ]


def _calls(page: Page, result: RegionCounts, title: str) -> None:
    events, calls = _present(result), result["per_call"]
    note = parts.of_how_many(len(calls), result["calls"], "first")
    page.heading(title, note and f"{note}; see -limit")
    page.table(
        [
            Column("", style="faint"),
            *map(Column, ("thread", "depth")),
            *(Column(it["name"], spare=at) for at, it in enumerate(events)),
            Column("", True, "hot"),
        ],
        [
            [
                str(number),
                str(call["thread"]) if result["calling_threads"] > 1 else "",
                str(call["depth"]) if result["recursive_calls"] else "",
                *(_figure(it, call["counts"][it["name"]]) for it in events),
                "partial" if call["partial"] else "",
            ]
            for number, call in enumerate(calls, 1)
        ],
    )


def render_region(page: Page, result: RegionCounts) -> None:
    noun = ("call", "calls") if result["kind"] == "calls" else ("pass", "passes")
    _headline(page, result, noun)
    if not result["calls"]:
        return
    events = _present(result)
    has_helpers = any(it["own_thread"] != it["total"] for it in events)
    whose = f"each {noun[0]}'s own thread" if result["threads"] == "own" else "all threads"
    page.heading(
        "Counts",
        f"{whose}; min to spread are for each {noun[0]}"
        if result["calls"] - result["partial_calls"] > 1
        else whose,
    )
    page.table(
        [
            _EVENT,
            Column("total"),
            Column("own thread", spare=1),
            *map(Column, ("min", "median")),
            Column("max", spare=2),
            *map(Column, ("spread", "a stop adds")),
        ],
        [_event_cells(it, has_helpers) for it in events],
    )
    is_recursive = result["recursive_calls"] > 0
    _stops_note(
        page, result, "are about", "Try -outermost." if is_recursive else "Count a longer stretch."
    )
    _missing(page, result)
    _metrics(page, [result], [""])
    if result["calls"] > 1:
        _calls(page, result, noun[1].capitalize())


def _repeated_cells(event: RepeatedEvent) -> list[str]:
    cells = [event["name"]]
    for of in event["spreads"]:
        low, median, high = (of["min"], of["median"], of["max"]) if of else (None, None, None)
        cells += [_figure(event, median), f"{_figure(event, low)} to {_figure(event, high)}"]
    if len(event["spreads"]) == 2:
        before, after = event["spreads"]
        ratio = (
            after["median"] / before["median"] if before and after and before["median"] else None
        )
        verdict = {True: "differs", False: "within the noise", None: "unknown"}[event["differs"]]
        cells += ["-" if ratio is None else f"{ratio - 1:+.1%}", verdict]
    return cells


def render_repeats(page: Page, result: RepeatedCounts) -> None:
    region, programs = result["region"], result["programs"]
    runs = counted(result["repeats"], "run")
    page.text(f"{region[0].upper()}{region[1:]}: the median total of {runs}", "strong")
    columns = [_EVENT]
    for letter, program in zip("AB", programs):
        page.text(f"{letter}: {program}", indent="  ")
        columns += [Column(letter), Column("range", style="faint")]
    if len(programs) == 2:
        columns += [Column("change"), Column("", True)]
    page.table(columns, [_repeated_cells(it) for it in result["events"]])
    if len(programs) == 2 and result["repeats"] < FEWEST_TO_TELL:
        page.text(f"Telling a change from noise takes --repeat {FEWEST_TO_TELL} or more.", "hot")
    if result["missing"]:
        page.text(f"Not counted: {', '.join(result['missing'])}. A single run says why.", "faint")


def render_start(page: Page, result: StopCounts) -> None:
    names = ", ".join(it["name"] for it in _present(result))
    page.text(f"Counting {names} from each stop to the next.")
    _missing(page, result)


def render_stops(page: Page, result: StopCounts) -> None:
    last = result["last"]
    if last is None:
        page.text("The program has not run since counting began.")
        return
    page.text(f"From {last['start']} to {last['end']}, in all threads", "strong")
    page.table(
        [_EVENT, *map(Column, ("last stretch", f"since {result['start']}", "a stop adds"))],
        [
            [
                it["name"],
                *(_figure(it, of) for of in (it["total"], whole["total"], it["stop_cost"])),
            ]
            for it, whole in zip(_present(last), _present(result))
        ],
    )
    advice = "`next` stops at each instruction, and `advance` does not."
    _stops_note(page, last, "may be up to", advice)
    _missing(page, result)
    _metrics(page, [last, result], ["last stretch", "in all"])


def render_stop_counts(page: Page, last: Interval) -> None:
    facts = [f"{it['name']} {_figure(it, it['total'])}" for it in _present(last)]
    cpi = last["metrics"]["cpi"]["value"]
    facts += [] if cpi is None else [f"CPI {each(cpi)}"]
    page.text(f"[{'; '.join(facts)}]", "faint")


def render_events(page: Page, listed: EventList, words: str) -> None:
    events = listed["events"]
    if not events:
        page.text(f'{listed["source"]} has no event with "{words}".')
        return
    present = [it for it in events if not it["missing"]]
    share = f"{count(len(present))} of {counted(len(events), 'event')}"
    page.text(f"{share} can be counted here ({listed['source']})", "strong")
    for kind, title in (("software", "Software"), ("preset", "Presets"), ("native", "Native")):
        rows = [[it["name"], it["meaning"]] for it in present if it["kind"] == kind]
        shown = rows if words or kind != "native" else rows[: page.limit or None]
        if rows:
            note = parts.of_how_many(len(shown), len(rows), "first")
            page.heading(title, note and f"{note}; add a word to look for, or see -limit")
            page.glossary([(name, meaning) for name, meaning in shown])
    for reason, names in _by_reason(events).items():
        page.heading("Not here", counted(len(names), "event"))
        page.text(f"{reason[0].upper()}{reason[1:]}.", indent="  ")
        shown_names = names[: page.limit or None]
        more = f" and {count(len(names) - len(shown_names))} more" * (shown_names != names)
        page.text(", ".join(shown_names) + more, "faint", "  ")
