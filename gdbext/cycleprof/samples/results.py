"""The shapes of the core's answers about samples. See docs/samples.md."""

from __future__ import annotations

from typing import TypedDict

from ..results import Source


class Amount(TypedDict):
    samples: int
    value: int
    unit: str


class Estimate(Amount):
    """Each is the value, if that is the event's unit."""

    cycles: int | None
    instructions: int | None


class Tally(Estimate):
    load_samples: int | None
    store_samples: int | None
    miss_samples: int | None
    total_latency: int | None
    mean_latency: float | None
    # What only a trace can tell.
    loads: None
    stores: None
    load_misses: None
    line_fills: None
    stall_cycles: None
    mispredicts: None
    flops: None
    causes: dict[str, None]


class Names(Source, total=False):
    name: str
    symbol: str
    module: str
    kind: str
    type: str
    address: str | None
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
    # Of a module.
    path: str | None
    build_id: str | None
    bias: None


class Row(Names, Tally):
    inclusive: Tally | None


class Coverage(Estimate):
    first_ns: int
    last_ns: int
    whole_run: bool
    skid_corrected: bool
    other_events: list[str]
    call_stacks: str | None


class Answer(TypedDict):
    basis: str
    event: str
    coverage: Coverage


class Table(Answer, Row):
    rows: list[Row]
    row_count: int


class Listing(Table):
    """Its `path` is the source file's."""


class Ranking(Table):
    sort: str


class Level(Tally):
    served_by: str
    shortest: int | None
    longest: int | None


class Entry(Names):
    time_ns: int
    thread: int
    value: int
    cycle: None
    stall_cycles: None
    caused_cycles: None
    missed: bool | None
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
    part_ns: int
    samples: list[int]


class OverTime(Answer, Tally):
    latencies: list[Level]
    timeline: Timeline
    history: list[Entry]
    history_count: int


class Report(OverTime, Names):
    inclusive: Tally | None


class _CodeTables(TypedDict, total=False):
    objects: list[Row]
    object_count: int
    callers: list[Row]
    caller_count: int
    callees: list[Row]
    callee_count: int


class LineReport(Report, _CodeTables):
    self: Tally
    insns: list[Row]
    insn_count: int


class FunctionReport(LineReport):
    inlined: Tally
    lines: list[Row]
    line_count: int


class Group(Row):
    label: str


class VarReport(Report):
    grouped_by: str
    groups: list[Group]
    group_count: int
    lines: list[Row]
    line_count: int
    objects: list[Row]
    object_count: int


class Event(Amount):
    event: str
    lost: int | None
    has_addresses: bool
    has_kernel: bool


class Summary(OverTime):
    unattributed_cycles: None
    cpi: None
    lost: int | None
    format: str
    index: str
    index_size: int
    trace: str
    elf: str | None
    producer: str | None
    processor: str | None
    events: list[Event]
    threads: list[Row]
    thread_count: int
    modules: list[Row]
    module_count: int
    kernel: Tally | None
    warnings: list[str]


class Side(Source, Estimate, total=False):
    trace: str
    has_kernel: bool


class DiffRow(Names):
    before: Side
    after: Side
    runs: list[Side]
    change: int
    noise: int | None


class _DiffExtras(TypedDict, total=False):
    object_count: int  # If there are objects.


class Diff(Answer, _DiffExtras):
    same_program: bool
    total: DiffRow
    functions: list[DiffRow]
    function_count: int
    lines: list[DiffRow]
    line_count: int
    objects: list[DiffRow] | None
