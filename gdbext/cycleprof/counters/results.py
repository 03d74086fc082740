"""The shapes of prof-counters' answers. See docs/counters.md."""

from __future__ import annotations

from typing import TypedDict

from ..study_results import Spread


class CountSpread(Spread):
    lower_quartile: float
    upper_quartile: float
    deviation: float | None


class EventRow(TypedDict):
    name: str
    unit: str | None
    missing: str | None
    total: int | None
    own_thread: int | None
    per_call: CountSpread | None
    stop_cost: float | None
    stop_share: float | None


class Metric(TypedDict):
    name: str
    value: float | None
    formula: str
    missing: str | None


class PassRow(TypedDict):
    thread: int | None
    depth: int
    partial: bool
    stops: int
    counts: dict[str, int | None]


class Counted(TypedDict):
    source: str
    events: list[EventRow]
    metrics: dict[str, Metric]
    stops: int
    stop_cost_missing: str | None


class RegionCounts(Counted):
    region: str
    kind: str
    symbols: list[str]
    calls: int
    recursive_calls: int
    partial_calls: int
    inlined_copies: int
    calling_threads: int
    threads: str
    ended_by: str
    interrupted: bool
    exit_status: int | None
    per_call: list[PassRow]
    warnings: list[str]


class RepeatedEvent(TypedDict):
    name: str
    unit: str | None
    totals: list[list[int]]
    spreads: list[CountSpread | None]
    differs: bool | None


class RepeatedCounts(TypedDict):
    region: str
    programs: list[str]
    repeats: int
    events: list[RepeatedEvent]
    missing: dict[str, str]


class Interval(Counted):
    start: str
    end: str


class StopCounts(Interval):
    last: Interval | None


class ListedEvent(TypedDict):
    name: str
    kind: str
    meaning: str
    missing: str | None


class EventList(TypedDict):
    source: str
    events: list[ListedEvent]
