"""The shapes of the core's answers about samples. See docs/samples.md."""

from __future__ import annotations

from typing import TypedDict

from ..results import Source


class Amount(TypedDict):
    samples: int
    value: int
    unit: str


class Tally(Amount):
    load_samples: int | None
    store_samples: int | None
    miss_samples: int | None
    total_latency: int | None
    mean_latency: float | None


class Names(Source, total=False):
    name: str
    module: str
    kind: str
    type: str
    address: str
    size: int
    offset: int
    pc: str
    in_program: bool
    id: int
    process: int
    state: str
    text: str | None
    asked: bool
    after_gap: bool


class Row(Names, Tally):
    inclusive: Tally | None


class Coverage(Amount):
    first_ns: int
    last_ns: int
    whole_run: bool
    other_events: list[str]
    call_stacks: str | None


class Answer(TypedDict):
    event: str
    coverage: Coverage


class Table(Answer, Row):
    rows: list[Row]
    row_count: int


class Ranking(Table):
    sort: str


class Level(Tally):
    served_by: str
    shortest: int | None
    longest: int | None


class Entry(Names):
    time_ns: int
    thread: int
    access: str | None
    element: str | None
    served_by: str | None
    latency: int | None


class Accesses(TypedDict, total=False):
    """A table of samples, as its columns."""

    time_ns: list[int]
    thread: list[int]
    module: list[str]
    pc: list[int]
    file: list[str | None]
    line: list[int | None]
    function: list[str | None]
    value: list[int]
    access: list[str | None]
    address: list[int | None]
    element: list[str | None]
    latency: list[int | None]
    missed: list[bool | None]
    served_by: list[str | None]


class Timeline(TypedDict):
    samples: list[int]


class Report(Answer, Row):
    latencies: list[Level]
    timeline: Timeline
    history: list[Entry]
    history_count: int


class _CodeTables(TypedDict, total=False):
    objects: list[Row]
    callers: list[Row]
    callees: list[Row]


class LineReport(Report, _CodeTables):
    self: Tally
    insns: list[Row]


class FunctionReport(LineReport):
    inlined: Tally
    lines: list[Row]


class VarReport(Report):
    grouped_by: str
    groups: list[Row]
    group_count: int
    lines: list[Row]
    objects: list[Row]


class Event(Amount):
    event: str
    lost: int | None
    has_addresses: bool
    has_kernel: bool


class Summary(Report):
    trace: str
    elf: str | None
    producer: str | None
    processor: str | None
    events: list[Event]
    threads: list[Row]
    modules: list[Row]
    kernel: Tally | None
    warnings: list[str]


class Side(Source, Amount, total=False):
    trace: str
    has_kernel: bool


class DiffRow(Names):
    before: Side
    after: Side
    runs: list[Side]
    change: int
    noise: int | None


class Diff(Answer):
    total: DiffRow
    functions: list[DiffRow]
    function_count: int
    lines: list[DiffRow]
    line_count: int
    objects: list[DiffRow] | None
    object_count: int
