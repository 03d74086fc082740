"""The queries for plain Python, with no GDB. Each returns what its command prints with -json."""

from __future__ import annotations

import contextlib
import json
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar, Union, cast, overload

from . import _native
from .errors import UserError
from .hypothesis import Changes
from .resolve.bytes import Bytes, named_objects, whole
from .results import (
    Accesses,
    CodeRanking,
    LineReport,
    LoopRanking,
    ObjectRanking,
    Ranking,
    Summary,
    VarReport,
)
from .samples import results as sampled
from .study_results import Diff, FunctionReport, Stat, WhatIf, Why
from .thresholds import THRESHOLDS

Path = Union[str, "os.PathLike[str]"]
# A name as `top("vars")` has it, or addresses.
Object = Union[str, range]
# A source file, or the end of its path, and a line.
Line = tuple[str, int]
Texts = Union[str, Sequence[str]]

SummaryType = TypeVar("SummaryType")
LineType = TypeVar("LineType")
VarType = TypeVar("VarType")
FunctionType = TypeVar("FunctionType")
DiffType = TypeVar("DiffType")
TableType = TypeVar("TableType")

_HEXADECIMAL = ("pc", "address")


@dataclass(frozen=True)
class Part:
    """A part of the run: what meets all the conditions that are given."""

    first_cycle: int | None = None
    last_cycle: int | None = None  # Included.
    thread: int | None = None
    function: str | None = None  # Its calls, with their callees.
    # Of perf's samples: as -event and -time.
    event: str | None = None
    first_ns: int | None = None
    last_ns: int | None = None

    def __post_init__(self) -> None:
        for name in ("first_cycle", "last_cycle", "first_ns", "last_ns", "thread"):
            _check_range(name, getattr(self, name), 32 if name == "thread" else 63)


def _check_range(what: str, number: int | None, bits: int) -> None:
    if number is not None and not 0 <= number < 2**bits:
        raise _native.Error(f"{what} is {'negative' if number < 0 else 'too large'}.")


WHOLE = Part()


@contextlib.contextmanager
def _as_our_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise _native.Error(str(error)) from None


def _listed(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _encoded(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


class _Run(Generic[SummaryType, LineType, VarType, FunctionType, DiffType, TableType]):
    """The queries that both a trace and samples answer, each with results of its own shape."""

    def __init__(
        self,
        trace: Path,
        elf: Path | None = None,
        *,
        config: Path | None = None,
        settings: Sequence[str] | None = None,
        allocators: Sequence[str] | None = None,
        mapping: Path | None = None,
        other_elves: Sequence[Path] = (),
        other_cores: Sequence[Path] = (),
        sysroot: Path | None = None,
        machine: Path | None = None,
    ) -> None:
        self._elf = elf and os.path.realpath(elf)
        self._core = _native.Session(
            trace=os.fsencode(trace),
            elf=_encoded(elf),
            config=_encoded(config),
            settings=None if settings is None else list(settings),
            allocators=None if allocators is None else list(allocators),
            mapping=_encoded(mapping),
            other_elves=[os.fsencode(it) for it in other_elves],
            more_traces=[os.fsencode(it) for it in other_cores],
            sysroot=_encoded(sysroot),
            machine=_encoded(machine),
        )
        summary: Any = self.summary()
        for warning in self._core.opening_warnings + summary["warnings"]:
            warnings.warn(warning, stacklevel=2)

    @property
    def is_sampled(self) -> bool:
        return self._core.is_sampled

    def summary(self, *, part: Part = WHOLE) -> SummaryType:
        return cast(SummaryType, json.loads(self._core.summary(self._options(part))))

    def line(
        self, file: str, line: int, *, misses: bool = False, limit: int = 10, part: Part = WHOLE
    ) -> LineType:
        """Here and elsewhere, a limit of 0 is none."""
        answer = self._core.line(self._line((file, line)), self._options(part, limit, misses))
        return cast(LineType, json.loads(answer))

    def var(
        self, of: Object, *, by: str = "", misses: bool = False, limit: int = 10, part: Part = WHOLE
    ) -> VarType:
        """`by` is "field", "element", "row", "cache-line", "set" or "page"."""
        answer = self._core.var(self._target(of), by, self._options(part, limit, misses))
        return cast(VarType, json.loads(answer))

    def func(self, name: str, *, limit: int = 10, part: Part = WHOLE) -> FunctionType:
        answer = self._core.function(self._function(name), self._options(part, limit))
        return cast(FunctionType, json.loads(answer))

    def diff(
        self, *others: _Run[Any, Any, Any, Any, Any, Any], limit: int = 10, part: Part = WHOLE
    ) -> DiffType:
        """The changes are the last run minus this one."""
        if not others:
            raise _native.Error("Name the other run: diff(Trace(...)).")
        runs = [(it._core, it._options(part, limit)) for it in (self, *others)]
        result = json.loads(_native.diff(runs))
        result["same_program"] = all(it._elf == self._elf for it in others)
        return cast(DiffType, result)

    def accesses(
        self,
        of: Object | None = None,
        *,
        columns: Sequence[str] | None = None,
        misses: bool = False,
        part: Part = WHOLE,
    ) -> TableType:
        """Each load, store and atomic in the order of their commits, or each sample of an event
        that has addresses, as a list for each column."""
        target = None if of is None else self._target(of)
        wanted = None if columns is None else list(columns)
        if self.is_sampled:
            return cast(TableType, self._sampled_accesses(target, wanted, misses, part))
        options = self._options(part, misses=misses)
        return cast(TableType, self._core.accesses(target, wanted, options))

    def _sampled_accesses(
        self, target: _native.Target | None, columns: list[str] | None, misses: bool, part: Part
    ) -> dict[str, list[object]]:
        known = list(sampled.Accesses.__annotations__)
        for name in set(columns or ()).difference(known):
            raise _native.Error(f'There is no column "{name}". Samples have {", ".join(known)}.')
        if target is None:
            part = replace(part, event=self._top("vars", "", 1, part)["event"])
        core, options = self._core, self._options(part, 0, misses)
        answer = core.summary(options) if target is None else core.var(target, "page", options)
        history = json.loads(answer)["history"]
        return {
            name: [
                int(it[name], 16) if name in _HEXADECIMAL and it[name] else it[name]
                for it in history
            ]
            for name in (known if columns is None else columns)
        }

    def _top(self, subject: str, sort: str, limit: int, part: Part) -> Any:
        return json.loads(self._core.top(subject, sort, self._options(part, limit)))

    def _options(self, part: Part, limit: int = 10, misses: bool = False) -> _native.Options:
        _check_range("limit", limit, 63)
        calls = None
        if part.function is not None:
            self._core.require_full_trace("A part that is a function's calls")
            function = self._function(part.function)
            calls = self._core.region_of_calls(
                f"calls of {function.name}", function, _native.Options()
            )
        return _native.Options(
            part.first_cycle,
            part.last_cycle,
            part.thread,
            limit,
            misses,
            focus=calls,
            event=part.event or "",
            from_ns=part.first_ns,
            to_ns=part.last_ns,
        )

    def _function(self, name: str) -> _native.Function:
        found = self._core.find_function(name)
        if found is None or not (found.has_run or self.is_sampled):
            raise _native.Error(f'No function called {name} runs. top("functions") lists them.')
        return found

    def _line(self, line: Line) -> _native.Line:
        if not 0 < line[1] < 2**31:
            raise _native.Error(f"There is no line {line[1]}.")
        return self._core.find_line(os.fsencode(line[0]), line[1], None)

    def _target(self, of: Object) -> _native.Target:
        if isinstance(of, range):
            if of.step != 1 or not 0 <= of.start < of.stop < 2**64:
                raise _native.Error(f"{of} is not a range of addresses.")
            size = of.stop - of.start
            return Bytes(f"{of.start:#x},+{size}", span=(of.start, size)).target()
        with _as_our_error():
            if found := named_objects(self._core, of):
                return whole(found).target()
        span = self._core.find_symbol(of)
        if span is None:
            raise _native.Error(
                self._core.explain_local(of)
                or f'No object is called {of}. top("vars") lists them; an expression needs GDB.'
            )
        return Bytes(of, span=span, is_static=True).target()


class Trace(_Run[Summary, LineReport, VarReport, FunctionReport, Diff, Accesses]):
    """A trace or an index of one. It is indexed first if need be, as by `cycleprof index`, whose
    options these are. Anything that it refuses raises `cycleprof.Error`.

    It opens perf's samples too, and then answers as `Samples` does, which has their types."""

    @overload
    def top(
        self, subject: Literal["vars"], *, sort: str = "", limit: int = 10, part: Part = WHOLE
    ) -> ObjectRanking:
        ...

    @overload
    def top(
        self, subject: Literal["loops"], *, sort: str = "", limit: int = 10, part: Part = WHOLE
    ) -> LoopRanking:
        ...

    @overload
    def top(
        self,
        subject: Literal["lines", "functions", "branches", "insns", "modules"] = "lines",
        *,
        sort: str = "",
        limit: int = 10,
        part: Part = WHOLE,
    ) -> CodeRanking:
        ...

    def top(
        self, subject: str = "lines", *, sort: str = "", limit: int = 10, part: Part = WHOLE
    ) -> Ranking:
        """`sort` is a key of the rows, or a cause."""
        return cast(Ranking, self._top(subject, sort, limit, part))

    def stat(self, *, clock_hz: float | None = None, part: Part = WHOLE) -> Stat:
        self._core.require_full_trace("stat()")
        if clock_hz is not None and not 0 < clock_hz < float("inf"):
            raise _native.Error(f"A clock cannot run at {clock_hz} Hz.")
        return cast(Stat, json.loads(self._core.stat(clock_hz, "clock_hz", self._options(part))))

    def why(self, *, limit: int = 10, part: Part = WHOLE) -> Why:
        self._core.require_full_trace("why()")
        shares = [default / 100 for default, _ in THRESHOLDS.values()]
        return cast(Why, json.loads(self._core.why(shares, self._options(part, limit))))

    def whatif(
        self,
        *,
        hit: Sequence[Object] = (),
        hit_lines: Sequence[Line] = (),
        predict: Sequence[Line] = (),
        set: Texts = (),
        sweep: str = "",
        machine: Path | None = None,
        perfect: Texts = (),
        pad: Texts = (),
        transpose: Texts = (),
        align: Texts = (),
        reorder: Texts = (),
        split: Texts = (),
        from_scratch: bool = False,
        limit: int = 10,
        part: Part = WHOLE,
    ) -> WhatIf:
        """Each text is as for the option of that name: set="l2.size=1MiB", pad="grid:64"."""
        self._core.require_full_trace("whatif()")
        edits = dict(pad=pad, transpose=transpose, align=align, reorder=reorder, split=split)
        layouts = {kind: _listed(texts) for kind, texts in edits.items() if texts}
        changes = Changes(
            layouts, _encoded(machine), _listed(set), _listed(perfect), sweep, from_scratch
        )
        if not (hit or hit_lines or predict or changes):
            raise _native.Error("Name what would be otherwise, with hit, set, pad or the like.")
        hitting, predicted = (
            [op for it in lines for op in self._core.ops_of_line(self._line(it))]
            for lines in (hit_lines, predict)
        )
        objects = [self._target(it) for it in ([hit] if isinstance(hit, (str, range)) else hit)]
        with _as_our_error():
            hypothesis = changes.with_favours(self._core, objects, hitting, predicted)
        return cast(WhatIf, json.loads(self._core.whatif(hypothesis, self._options(part, limit))))


class Samples(
    _Run[
        sampled.Summary,
        sampled.LineReport,
        sampled.VarReport,
        sampled.FunctionReport,
        sampled.Diff,
        sampled.Accesses,
    ]
):
    """A perf.data, the text of perf script, or an index of either."""

    def __init__(
        self,
        recording: Path,
        elf: Path | None = None,
        *,
        other_elves: Sequence[Path] = (),
        sysroot: Path | None = None,
    ) -> None:
        super().__init__(recording, elf, other_elves=other_elves, sysroot=sysroot)
        if not self.is_sampled:
            raise _native.Error(f"{os.fspath(recording)} is a simulator's trace: use Trace.")

    def top(
        self,
        subject: Literal["lines", "functions", "insns", "vars", "modules"] = "lines",
        *,
        sort: str = "",
        limit: int = 10,
        part: Part = WHOLE,
    ) -> sampled.Ranking:
        """`sort` is "value", "samples", "inclusive", "latency" or "misses"."""
        return cast(sampled.Ranking, self._top(subject, sort, limit, part))
