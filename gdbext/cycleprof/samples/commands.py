"""Each command's work on samples."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable
from typing import TypeVar

from .. import _native, addresses, command, options, session
from ..commands import diff as traced_diff
from ..commands import listing as traced_listing
from ..commands.top import SUBJECTS, Top
from ..commands.var import GROUPINGS
from ..errors import UserError
from ..options import Arguments, Option
from ..render import listing
from ..render.numbers import percent
from ..render.page import Page
from ..resolve.functions import names_a_function, resolve_function
from ..resolve.lines import lineless_address, resolve_line
from ..resolve.variables import resolve_range
from . import resolve
from .render import figures, margins, overview, reports
from .render.diff import render_diff
from .results import Answer, Diff, Ranking, Table

Result = TypeVar("Result", bound=Answer)

_OPTIONS = (
    Option("event", "Of perf's samples, take this event's; prof-summary lists them.", "NAME"),
    Option("time", "Of perf's samples, take those in these seconds, or ms or us.", "FROM..TO"),
)
_SORT_KEYS = ("value", "samples", "inclusive", "latency", "misses")
_NEED_A_TRACE = ("why", "whatif", "stat", "focus", "goto", "break", "pipe", "report")


def _options(arguments: Arguments) -> _native.SampleOptions:
    values = arguments.values
    if "cycles" in values:
        raise UserError("-cycles needs a full trace. Choose samples with -time FROM..TO.")
    first, last = resolve.time_window(values.get("time", ".."))
    return _native.SampleOptions(
        event=values.get("event", ""),
        thread=command.thread_of(arguments),
        from_ns=first,
        to_ns=last,
        limit=command.limit_of(arguments),
        misses_only="misses" in values,
    )


def _show(result: Result, arguments: Arguments, render: Callable[[Page, Result], None]) -> None:
    if "json" in arguments.values:
        command.show_json(result, arguments)
        return
    page = Page(command.limit_of(arguments))
    render(page, result)
    figures.footnote(page, result)
    page.print()


def _summary(arguments: Arguments) -> None:
    if arguments.operand:
        raise UserError(f'prof-summary takes only options, not "{arguments.operand}".')
    answer = session.current().sampled_summary(_options(arguments))
    _show(json.loads(answer), arguments, overview.render_summary)


def _top(arguments: Arguments) -> None:
    run = session.current()
    word, _, rest = arguments.operand.partition(" ")
    usual = "lines" if session.program_path() else "functions"
    subject = options.expand(word, SUBJECTS, "ranking") if word else usual
    after = options.parse(rest, (*Top.accepted, *_OPTIONS))
    if after.operand:
        raise UserError(f'prof-top ranks one thing at a time; "{after.operand}" is too much.')
    arguments.values.update(after.values)
    if subject in ("loops", "branches"):
        run.require_full_trace(f"prof-top {subject}")
    sort = options.expand(arguments.values.get("sort", "value"), _SORT_KEYS, "sort key")
    rank = run.sampled_objects if subject == "vars" else run.sampled_top
    answer = rank(subject, "miss_samples" if sort == "misses" else sort, _options(arguments))
    ranking: Ranking = json.loads(answer)
    _show(ranking, arguments, functools.partial(overview.render_ranking, subject=subject))


def _line(arguments: Arguments) -> None:
    run, pc = session.current(), lineless_address(arguments.operand)
    if pc is None:
        answer = run.sampled_line(resolve_line(arguments.operand), _options(arguments))
    else:
        answer = run.sampled_instruction(pc, _options(arguments))
    _show(json.loads(answer), arguments, reports.render_line)


def _func(arguments: Arguments) -> None:
    function = resolve_function(arguments.operand)
    answer = session.current().sampled_function(function, _options(arguments))
    _show(json.loads(answer), arguments, reports.render_function)


def _var(arguments: Arguments) -> None:
    run, values = session.current(), arguments.values
    if "alloc" in values:
        run.require_full_trace("prof-var -alloc")
    if bool(arguments.operand) == ("range" in values):
        raise UserError("Give either an expression or -range START,+LENGTH.")
    by = options.expand(values["by"], GROUPINGS, "grouping") if "by" in values else ""
    found = (
        resolve.variable(arguments.operand) if arguments.operand else resolve_range(values["range"])
    )
    answer = run.sampled_var(found.target(), by, _options(arguments))
    _show(json.loads(answer), arguments, reports.render_var)


def _place(arguments: Arguments, subject: str) -> str:
    """With nothing named and no frame, where most samples are."""
    if arguments.operand or session.has_process():
        return arguments.operand
    everything = _options(Arguments({**arguments.values, "limit": "0"}))
    top: Ranking = json.loads(session.current().sampled_top(subject, "value", everything))
    for row in top["rows"]:
        if subject == "insns" and figures.instruction_text(row):
            return f"{row['module']}+{row['pc']}"
        if subject == "lines" and listing.source_text(row):
            return f'"{row["file"]}":{row["line"]}'
    raise UserError("No sample is in code that can be listed. Try prof-top functions.")


def _list(arguments: Arguments) -> None:
    run = session.current()
    place, last = traced_listing.split_extent(_place(arguments, "lines"))
    is_function = names_a_function(place)
    line = run.definition_of(resolve_function(place)) if is_function else None
    answer = run.sampled_source(line or resolve_line(place), last, is_function, _options(arguments))
    listed = json.loads(answer)
    traced_listing.with_text(listed)
    _show(listed, arguments, margins.render_source)


def _disas(arguments: Arguments) -> None:
    spans, asked = traced_listing.code_to_list(_place(arguments, "insns"))
    own = [it for it in spans if addresses.gdb_offset(it[0]) is not None]
    texts = {pc: text for span in own for pc, text in listing.instructions_in(span).items()}
    known = [(_native.MAIN_MODULE, pc) for pc in texts]
    listed: Table = json.loads(
        session.current().sampled_code(spans, known, asked, _options(arguments))
    )
    for row in listed["rows"]:
        row["text"] = (
            texts.get(int(row["pc"], 16)) if row["in_program"] and texts else row.get("text")
        )
    _show(listed, arguments, margins.render_disassembly)


def _check(result: Diff, threshold: str) -> None:
    runs, unit = result["total"]["runs"], result["coverage"]["unit"]
    baseline, worst = runs[0]["value"], max(runs, key=lambda it: it["value"])
    growth = worst["value"] - baseline
    if threshold.endswith("%"):
        allowed = options.decimal(threshold[:-1], "-threshold") * baseline / 100
    else:
        allowed = options.whole_number(threshold, "-threshold")
    if growth > allowed:
        raise UserError(
            f"Regression: {worst['trace']} has {figures.amount(growth, unit)} more "
            f"({percent(growth, baseline)}), and the threshold is {figures.amount(allowed, unit)}."
        )


def _diff(arguments: Arguments) -> None:
    run, threshold = session.current(), arguments.values.get("threshold")
    if "func" in arguments.values:
        run.require_full_trace("prof-diff -func")
    if "thread" in arguments.values:
        raise UserError(
            "-thread does not carry over: each run's threads have numbers of their own."
        )
    if threshold is not None and not re.fullmatch(r"[0-9,]+|[0-9.]+%", threshold):
        raise UserError("-threshold takes a whole number in the event's unit, or a percentage.")
    others = traced_diff.other_runs(arguments)
    runs = [run, *(traced_diff.open_other(*it) for it in others)]
    result: Diff = json.loads(_native.sampled_diff(runs, _options(arguments)))
    total, names = result["total"], [session.trace_name(), *(name for name, _ in others)]
    for side, name in zip(total["runs"], names):
        side["trace"] = name
    total["before"], total["after"] = total["runs"][0], total["runs"][-1]
    _show(result, arguments, render_diff)
    if threshold is not None:
        _check(result, threshold)


def _refuse(name: str, arguments: Arguments) -> None:
    session.current().require_full_trace(name)


def install() -> None:
    """Comes before the commands are made, so that their help has the options."""
    answers = {
        "summary": _summary,
        "top": _top,
        "line": _line,
        "func": _func,
        "var": _var,
        "list": _list,
        "disas": _disas,
        "diff": _diff,
    }
    for name, answer in answers.items():
        command.on_samples[f"prof-{name}"] = answer, _OPTIONS
    for name in _NEED_A_TRACE:
        command.on_samples[f"prof-{name}"] = functools.partial(_refuse, f"prof-{name}"), ()
