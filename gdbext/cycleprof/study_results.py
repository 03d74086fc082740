"""The shapes of the answers on functions, regions, other runs and bottlenecks."""

from __future__ import annotations

from typing import TypedDict

from .results import AccessCost, CodeRow, Cost, Coverage, Source


class Spread(TypedDict):
    count: int
    min: float
    median: float
    mean: float
    max: float


class Argument(TypedDict):
    name: str
    value: str | None


class Call(TypedDict):
    start_cycle: int
    cycles: float
    instructions: int
    position: int
    thread: int
    partial: bool
    unwound: bool
    inlined: bool
    caller: Source
    arguments: list[Argument] | None


class Caller(Source):
    name: str | None
    calls: int
    cycles: float | None
    inlined: bool
    tail_call: bool
    recursive: bool


class TreeRow(Source, Cost):
    name: str | None
    depth: int
    inlined: bool
    calls: int
    recursive_calls: int
    self_cycles: float


class FunctionReport(Source):
    name: str
    instances: list[str]
    calls: int
    recursive_calls: int
    inlined_calls: int
    partial_calls: int
    self: Cost
    inlined: Cost
    inclusive: Cost
    call_cycles: Spread | None
    first_call_cycles: float | None
    later_call_cycles: Spread | None
    slowest: Call | None
    per_call: list[Call]
    callers: list[Caller]
    callees: list[TreeRow]
    tree: list[TreeRow]
    coverage: Coverage


class Stat(Cost):
    cpi: float | None
    ipc: float | None
    flops_per_cycle: float | None
    mips: float | None
    mflops: float | None
    seconds: float | None
    clock_hz: float | None
    clock_source: str | None
    own: Cost | None
    other_functions: list[CodeRow]
    passes: int | None
    partial_passes: int | None
    pass_cycles: Spread | None
    coverage: Coverage


class ListedLine(Cost):
    line: int
    state: str
    executions: int
    cycles_per_execution: float | None
    text: str | None


class Listing(TypedDict):
    file: str
    line: int
    rows: list[ListedLine]
    coverage: Coverage


class Instruction(CodeRow):
    text: str | None
    asked: bool
    after_gap: bool


class Disassembly(TypedDict):
    rows: list[Instruction]
    coverage: Coverage


class Saving(TypedDict):
    saved_cycles: int
    saved_range: list[int]


class Fix(Saving):
    whatif: str
    advice: str


class Phase(TypedDict):
    first_cycle: int
    last_cycle: int
    cycles: int


class Finding(Source):
    cause: str
    kind: str
    title: str
    cycles: int
    pc: str
    thread: int | None
    line_count: int
    object: str | None
    field: str | None
    stride: int | None
    phase: Phase | None
    evidence: list[str]
    advice: str
    command: str
    fixes: list[Fix]
    rejected_fixes: list[Fix]
    untried_advice: str | None


class TestedCause(TypedDict):
    cause: str
    cycles: int | None
    holds: bool
    found_cycles: int


class Why(TypedDict):
    findings: list[Finding]
    finding_count: int
    outside_cycles: int
    tested: list[TestedCause]
    tried_share: float | None
    why_untried: str | None
    thresholds: dict[str, float]
    coverage: Coverage


class _TraceName(TypedDict, total=False):
    trace: str  # Only prof-diff knows it.


class RunTotal(Cost, _TraceName):
    cpi: float | None
    elf: str
    coverage: Coverage


class DiffTotal(TypedDict):
    before: RunTotal
    after: RunTotal
    change: float
    runs: list[RunTotal]


class _DiffSource(Source, total=False):
    # With no ELF, it stands in for the line.
    address: str


class DiffRow(_DiffSource):
    name: str | None
    change: float | None
    inlined_in: list[int]


class CodeSide(_DiffSource, Cost):
    pass


class CodeDiff(DiffRow):
    before: CodeSide | None
    after: CodeSide | None
    runs: list[CodeSide | None]


class ObjectSide(Source, AccessCost):
    pass


class ObjectDiff(DiffRow):
    kind: str
    before: ObjectSide | None
    after: ObjectSide | None
    runs: list[ObjectSide | None]


class Changes(TypedDict):
    functions: list[CodeDiff]
    lines: list[CodeDiff]
    objects: list[ObjectDiff]
    counts: dict[str, dict[str, int]]


class Diff(Changes):
    total: DiffTotal
    same_program: bool


class SweepRow(Saving):
    key: str
    value: str
    current: bool


class ModelledCycles(TypedDict):
    before: int
    after: int


class WhatIf(Saving, Changes):
    run_cycles: float
    modelled_cycles: ModelledCycles | None
    loads: int
    load_misses: int | None
    branches: int
    mispredicts: int | None
    blamed_cycles: int
    rows: list[SweepRow]
    declarations: list[str]
    notes: list[str]
    coverage: Coverage


class JumpTarget(Source):
    pc: str
    count: int
    mispredicts: int | None
    taken: bool


class Jump(Source):
    pc: str
    name: str
    conditional: bool
    pattern: str
    targets: list[JumpTarget]


class Jumps(TypedDict):
    rows: list[Jump]
    coverage: Coverage
