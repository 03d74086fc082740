from __future__ import annotations

import json
import math
import os
from typing import Any

import gdb

from .. import _native, kinds, options, session, settings
from ..command import QUERY_OPTIONS, Completions, Query, options_within, show_result
from ..errors import UserError
from ..options import Arguments, Option
from ..render.basis import basis_of
from ..render.numbers import amount, percent
from ..resolve import regions
from ..session import Extent
from ..study_results import Diff as Result


_UNNAMED = "\0"


def runs_named(words: list[str], elf: str) -> list[tuple[str, str]]:
    """Each trace with its ELF."""
    runs = []
    while words:
        word = words.pop(0)
        if len(word) > 1 and "-elf".startswith(word) and len(words) > 1:
            elf = words.pop(0)
        elif word.startswith("-"):
            raise UserError(f'Only -elf ELF can come between the traces, not "{word}".')
        else:
            runs.append((os.path.expanduser(word), os.path.expanduser(elf)))
    return runs


def _program_of(trace: str) -> str:
    """A recording names its own. Another trace is taken to be of this run's."""
    recorded = _native.recorded_program(os.fsencode(trace))
    return session.program_path() if recorded is None else os.fsdecode(recorded)


def _other_runs(arguments: Arguments) -> list[tuple[str, str]]:
    operand = arguments.operand
    words = [operand] if os.path.exists(operand) else gdb.string_to_argv(operand)
    runs = [
        (trace, _program_of(trace) if elf == _UNNAMED else elf)
        for trace, elf in runs_named(words, arguments.values.get("elf", _UNNAMED))
    ]
    if not runs:
        raise UserError("Name the other run: prof-diff [-elf ELF] TRACE.")
    return runs


def _open_other(trace: str, elf: str) -> _native.Session:
    try:
        other = session.open_apart(session.Request(trace, allocators=settings.allocators()), elf)
    except _native.Error as error:
        is_about_elf = elf == session.program_path() and os.path.basename(elf) in str(error)
        raise UserError(f"{error}{' Name its own with -elf.' if is_about_elf else ''}") from None
    summary = json.loads(session.summary_of(other))
    for warning in other.opening_warnings + summary["warnings"]:
        session.warn(f"{trace}: {warning}")
    if not other.is_sampled and not session.is_sampled():
        basis = basis_of(summary)
        if basis != basis_of(session.summary()):
            session.warn(f"{trace}: {basis or 'Its times are measured.'}")
    return other


def _region(trace: _native.Session, name: str, extents: list[Extent]) -> _native.Region | None:
    region = None
    for extent in extents:
        region = regions.region_in(trace, extent, region)
        if region.is_empty:
            raise UserError(f"{name} has no {extent.description}, so there is nothing to compare.")
    return region


def _limit(text: str) -> tuple[float, bool]:
    """A number of cycles, or of the sampled event's unit; or a percentage."""
    if text.endswith("%"):
        return options.decimal(text[:-1], "-threshold"), True
    if "." in text:
        raise UserError(f"-threshold takes a whole number, or a percentage such as {text}%.")
    return options.whole_number(text, "-threshold"), False


def _noise(run: Any) -> float:
    """Three standard deviations of a Poisson count, so that a gate seldom fails by chance."""
    is_estimate = "unit" in run and (run["value"] != run["samples"] or run["unit"] == "samples")
    if not is_estimate or not run["samples"]:
        return 0
    return 3 * float(run["value"]) / math.sqrt(run["samples"])


def _check(runs: list[Any], limit: float, is_percentage: bool) -> None:
    """A run of samples has a value in its event's unit, where a trace has cycles."""
    key, unit = ("value", runs[0]["unit"]) if "unit" in runs[0] else ("cycles", "cycles")
    baseline, worst = runs[0][key], max(runs, key=lambda it: float(it[key]))
    growth = worst[key] - baseline
    bound = limit * baseline / 100 if is_percentage else limit
    noise = math.hypot(_noise(runs[0]), _noise(worst))
    if bound < growth <= bound + noise:
        session.warn(
            f"{worst['trace']} takes {percent(growth, baseline)} more, but so few samples may be "
            f"{percent(noise, baseline)} off by chance. Record for longer to tell."
        )
    elif growth > bound:
        allowed = f"{limit:g}%" if is_percentage else amount(limit, unit)
        raise UserError(
            f"Regression: {worst['trace']} takes {amount(growth, unit)} more "
            f"({percent(growth, baseline)}), and the threshold is {allowed}."
        )


def compare(arguments: Arguments, others: list[tuple[str, str]]) -> Result:
    asked = (
        focus.extent if (focus := session.state().focus) else None,
        regions.extent_of(Arguments(arguments.values)),
    )
    extents = [it for it in asked if it]
    is_same_program = all(
        os.path.realpath(elf) == os.path.realpath(session.program_path()) for _, elf in others
    )
    if any(it.between for it in extents) and not is_same_program:
        raise UserError("A focus between lines does not carry over to another ELF. Use -func.")
    names = [session.trace_name(), *(trace for trace, _ in others)]
    traces = [session.current(), *(_open_other(*run) for run in others)]
    runs = [
        (it, options_within(_region(it, name, extents), arguments, it))
        for it, name in zip(traces, names)
    ]
    result: Result = json.loads(_native.diff(runs))
    total, result["same_program"] = result["total"], is_same_program
    for run, name in (
        *zip(total["runs"], names),
        (total["before"], names[0]),
        (total["after"], names[-1]),
    ):
        run["trace"] = name
    return result


class Diff(Query):
    """Compare other runs with this one, by cause, function, line and object.
    Usage: prof-diff [OPTION]... [-elf ELF] TRACE [[-elf ELF] TRACE]...

    Changes are the other run minus this one. -elf holds for the traces after it;
    the default is the program that a recording names, or else this run's. Things
    are matched by name and by source position, and lines that an edit has shifted
    are followed. A focus on a function applies to every run. Several runs make
    one table. On samples, -threshold allows for their noise."""

    name = "prof-diff"
    takes_paths = True
    accepted = (
        Option("elf", "The program that the other trace is of.", "ELF"),
        regions.FUNC,
        Option("threshold", "Fail if a run takes more than this many cycles more, or N%.", "N"),
        *QUERY_OPTIONS,
    )

    def run(self, arguments: Arguments) -> None:
        run, values = session.current(), arguments.values
        if "func" in values:
            run.require_full_trace("prof-diff -func")
        limit = _limit(values["threshold"]) if "threshold" in values else None
        result = compare(arguments, _other_runs(arguments))
        show_result(result, arguments, kinds.current().diff)
        if limit is not None:
            _check(result["total"]["runs"], *limit)

    def complete_operand(self, typed: str) -> Completions:
        return gdb.COMPLETE_FILENAME

    def complete_value(self, option: Option, typed: str) -> Completions:
        if option.name == "elf":
            return gdb.COMPLETE_FILENAME
        return regions.complete_region_option(option, typed)
