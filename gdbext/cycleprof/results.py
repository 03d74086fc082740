"""The shapes of the core's answers, with every key that they have. See docs/commands.md."""

from __future__ import annotations

from typing import TypedDict


class Colour(TypedDict):
    light: str
    dark: str


class Figure(TypedDict):
    """A row of the table in native/query/figures.cpp, whose header explains it."""

    key: str
    label: str
    singular: str
    heading: str
    meaning: str
    of_code: bool
    of_objects: bool
    in_cycles: bool
    modelled: bool
    timed: bool
    group: str | None
    part_of: str | None
    views: list[str]
    rare: bool
    colour: Colour | None


class Source(TypedDict):
    file: str | None
    line: int | None
    function: str | None


class AccessCounts(TypedDict):
    loads: int | None
    stores: int | None
    atomics: int | None
    load_misses: int | None
    line_fills: int | None
    l2_misses: int | None
    l3_misses: int | None
    tlb_misses: int | None


class AccessCost(AccessCounts):
    stall_cycles: int | None


class Cost(AccessCounts):
    cycles: float
    instructions: int
    mispredicts: int | None
    flops: int | None
    causes: dict[str, float | None]
    core_causes: dict[str, int | None]
    caused_cycles: int | None


class Coverage(TypedDict):
    first_cycle: int
    last_cycle: int
    cycles: float
    memory_cycles: int | None
    whole_run: bool
    focus: str | None
    modelled_on: str | None
    estimated: bool


class Blame(Source):
    pc: str
    cause: str
    object: str | None
    cycles: int


class CodeRow(Source, Cost):
    name: str | None
    symbol: str | None
    pc: str | None
    thread: int | None
    executions: int | None
    culprit: Blame | None
    module: str | None


class LoopRow(CodeRow):
    depth: int
    entries: int | None
    iterations: int
    trips: float | None
    min_trips: int | None
    max_trips: int | None
    cycles_per_iteration: float | None
    self_cycles: float


class ObjectName(Source):
    name: str
    kind: str


class ObjectRow(ObjectName, AccessCost):
    size: int | None
    blocks: int | None


class Candidate(ObjectName):
    id: int
    variable: str
    address: int
    size: int
    element_type: str | None
    only_block: int | None
    is_foreign: bool


class Ranking(TypedDict):
    row_count: int
    sort: str
    coverage: Coverage


class CodeRanking(Ranking):
    rows: list[CodeRow]


class LoopRanking(Ranking):
    rows: list[LoopRow]


class ObjectRanking(Ranking):
    rows: list[ObjectRow]


class HistoryAccess(TypedDict, total=False):
    access: str
    address: str | None
    size: int | None
    element: str
    latency: int | None
    missed: bool | None
    served_by: str | None
    fill: str | None


class HistoryEntry(Source, HistoryAccess):
    position: int
    cycle: int | None
    pc: str
    thread: int
    stall_cycles: int
    caused_cycles: int | None
    mispredicted: bool | None


class Accesses(TypedDict, total=False):
    """A table, as its columns."""

    position: list[int]
    cycle: list[int]
    thread: list[int]
    pc: list[int]
    file: list[str | None]
    line: list[int | None]
    function: list[str | None]
    access: list[str]
    address: list[int | None]
    size: list[int | None]
    object: list[str | None]
    kind: list[str | None]
    offset: list[int | None]
    element: list[str | None]
    latency: list[int | None]
    missed: list[bool | None]
    served_by: list[str | None]
    fill: list[str | None]
    stall_cycles: list[int]
    caused_cycles: list[int | None]


class Strip(TypedDict):
    part_size: int
    events: list[int]
    misses: list[int] | None
    stalls: list[int] | None


class Stride(TypedDict):
    bytes: int
    share: float


class Latency(TypedDict):
    served_by: str
    shortest: int | None
    longest: int | None
    loads: int


class OverTime(TypedDict):
    coverage: Coverage
    fill_kinds: dict[str, int | None]
    latencies: list[Latency]
    timeline: Strip
    history: list[HistoryEntry]
    history_count: int
    history_skipped: int
    now: int | None
    worst: HistoryEntry | None
    objects: list[ObjectRow]


class LineReport(Source, Cost, OverTime):
    pc: str | None
    self: Cost
    executions: int
    cpi: float | None
    functions: list[str]
    copies: int
    insns: list[CodeRow]
    culprits: list[Blame]
    victims: list[Blame]
    strides: list[Stride]


class FieldDetails(TypedDict, total=False):
    type: str
    bit_offset: int
    bit_size: int


class Group(AccessCost, FieldDetails):
    label: str
    offset: int | None
    size: int | None


class VarLine(Source, AccessCost):
    strides: list[Stride]


class Eviction(TypedDict):
    object: str
    lines: int


class LineUser(Source):
    thread: int
    element: str
    offset: int
    loads: int
    stores: int


class SharedLine(TypedDict):
    address: str
    false_sharing: bool
    coherence_fills: int
    false_fills: int
    users: list[LineUser]


class VarReport(ObjectRow, OverTime):
    type: str | None
    address: str | None
    allocated_bytes: int | None
    used_share: float | None
    evicted_by: list[Eviction] | None
    evicts: list[Eviction] | None
    sharing: list[SharedLine] | None
    grouped_by: str
    groups: list[Group]
    group_count: int
    heat: Strip
    lines: list[VarLine]


class Thread(Cost):
    unattributed_cycles: int
    id: int
    name: str | None
    core: int
    elf: str | None
    cpi: float | None


class Level(TypedDict):
    name: str
    latency: int


class Cache(TypedDict):
    size: int
    ways: int
    line_size: int
    perfect: bool


class Machine(TypedDict):
    source: str | None
    isa: str | None
    clock_hz: int | None
    levels: list[Level]
    l1d: Cache | None
    keys: dict[str, str]
    unmodelled: list[str]


class Capability(TypedDict):
    what: str
    basis: str
    note: str


class StopReport(Source, Cost):
    cycle: int | None
    window: int | None
    is_first: bool
    is_last: bool
    entries: list[HistoryEntry]
    subject: HistoryEntry | None


class PipelineRow(HistoryEntry):
    name: str
    stages: dict[str, int | None]
    replays: int
    flushed_before: int
    is_now: bool


class Pipeline(TypedDict):
    rows: list[PipelineRow]


class Replay(TypedDict):
    thread: int
    has_values: bool
    loads_predicted: int
    loads_revealing: int
    loads_contradicted: int


class SkippedLines(TypedDict):
    problem: str
    lines: int
    first_line: int


class Focus(Coverage):
    passes: int | None
    instructions: int


class NamedRange(TypedDict):
    name: str
    address: str
    size: int
    type: str | None


class NamedRanges(TypedDict):
    ranges: list[NamedRange]


class Module(TypedDict):
    name: str
    kind: str
    path: str | None
    build_id: str | None
    bias: str | None


class Window(TypedDict):
    first_cycle: int
    last_cycle: int
    weight: int


class Summary(Cost):
    timing: str
    cycles_error: int | None
    unseen_instructions: int
    system_calls: int | None
    timed_function: str | None
    modules: list[Module]
    windows: list[Window]
    timed_share: float
    replay: Replay | None
    unattributed_cycles: int
    cpi: float | None
    format: str
    producer: str
    threads: list[Thread]
    warnings: list[str]
    coverage: Coverage
    fill_kinds: dict[str, int | None]
    warm_up_instructions: int
    flushed_ops: int | None
    unfinished_ops: int
    skipped: list[SkippedLines]
    cache_requests: int | None
    joined_requests: int | None
    machine: Machine
    modelled_cycles: int | None
    simulator: dict[str, int]
    simulator_notes: dict[str, str]
    unused_lines: dict[str, int]
    tells: dict[str, bool]
    capabilities: list[Capability]
    trace: str
    elf: str | None
    index: str
    index_size: int
