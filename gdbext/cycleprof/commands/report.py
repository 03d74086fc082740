from __future__ import annotations

import json
import os

import gdb

from .. import _native, session, settings
from ..command import QUERY_OPTIONS, Command, Completions, options_within, thread_of
from ..errors import UserError
from ..options import Arguments, Option
from ..render.numbers import counted
from ..render.page import Page
from ..report import contents, document
from ..resolve import regions
from ..samples import report as sampled
from . import diff

_MOST_CHANGES = "100"


def _check_destination(path: str) -> None:
    """A forgotten FILE must not make a trace into the report."""
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise UserError(f"Cannot write {path}: its folder does not exist.")
    if not os.path.isfile(path) or path.lower().endswith((".html", ".htm")):
        return
    try:
        with open(path, "rb") as file:
            start = file.read(14).lower()
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    if start not in (b"", b"<!doctype html"):
        raise UserError(f"{path} is not a web page, and would be lost. Name another file to write.")


def write_report(path: str, values: dict[str, str], others: list[tuple[str, str]]) -> None:
    """`others` are the traces to compare with, each with its ELF."""
    trace, arguments = session.current(), Arguments({**values, "limit": _MOST_CHANGES})
    _check_destination(path)
    if trace.is_sampled:
        if others or set(values) - {"thread"}:
            trace.require_full_trace("A report of a part of a run, or of several runs,")
        thread = thread_of(arguments)
        _native.write_file(
            os.fsencode(path), sampled.page_of(None if thread is None else str(thread))
        )
        gdb.write(f"Wrote {path}.\n", gdb.STDERR)
        return
    comparison = diff.compare(arguments, others) if others else None
    region, extent = session.focused_region(), regions.extent_of(arguments)
    region = regions.region_in(trace, extent, region) if extent else region
    data = json.loads(trace.report(settings.why_thresholds(), options_within(region, arguments)))
    contents.complete(data, comparison, thread_of(arguments))
    text = document.page_of(data)
    _native.write_file(os.fsencode(path), text)
    missing = [it["file"] for it in data["files"] if not it["is_found"]]
    if missing and len(missing) == len(data["files"]):
        session.warn(
            f"No source file is found, such as {missing[0]}, so the report has no source text. "
            "Name their folder with --directory, or in GDB with `directory`."
        )
    page = Page()
    findings = counted(data["why"]["finding_count"], "finding")
    page.text(f"Wrote {path}: {findings}, {counted(len(text), 'byte')}.")
    page.print(gdb.STDERR)


def write_as_asked(words: list[str]) -> None:
    """For `cycleprof report`."""
    values = {key: it for key, it in zip(("cycles", "thread", "func"), words[1:4]) if it}
    write_report(words[0], values, list(zip(words[4::2], words[5::2])))


class Report(Command):
    """Write the profile as one web page, which needs no network and can be mailed.
    Usage: prof-report [OPTION]... FILE [[-elf ELF] TRACE]...

    It has prof-why's findings, the causes over time, a flame graph, the source with
    its disassembly, and each object's accesses. It covers the focus, if there is one.
    Runs named after FILE are compared with this one, as by prof-diff."""

    name = "prof-report"
    needs_trace = False
    accepted = (
        *regions.REGION_OPTIONS,
        *(it for it in QUERY_OPTIONS if it.name in ("cycles", "thread")),
    )

    def run(self, arguments: Arguments) -> None:
        words = gdb.string_to_argv(arguments.operand)
        if not words:
            raise UserError("Name the file to write: prof-report FILE.html.")
        others = diff.runs_named(words[1:], session.program_path())
        write_report(os.path.expanduser(words[0]), arguments.values, others)

    def complete_operand(self, typed: str) -> Completions:
        return gdb.COMPLETE_FILENAME

    def complete_value(self, option: Option, typed: str) -> Completions:
        return regions.complete_region_option(option, typed)
