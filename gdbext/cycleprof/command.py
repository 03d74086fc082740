"""What all prof-* commands share: options, help, completion, errors and output."""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, Union

import gdb

from . import _native, kinds, options, session
from .errors import UserError
from .gdb_tools import run_gdb
from .options import Arguments, Option
from .render.page import Page
from .replay import target

Result = TypeVar("Result")
# Whole texts to choose from, or one of GDB's own completers.
Completions = Union[Sequence[str], int]

JSON = Option("json", "Print one line of JSON and nothing else.")
QUERY_OPTIONS = (
    JSON,
    Option("limit", "Show N rows or history entries; 0 for all. The default is 10.", "N"),
    Option("cycles", "Cover only what commits in these cycles, both included.", "FROM..TO"),
    Option("instructions", "Cover only these instructions, from 0.", "FROM..TO", yields=True),
    Option("thread", "Cover only this thread, as prof-summary numbers them.", "N"),
)
MISSES = Option("misses", "Keep only the loads that missed in the history.")

installed: dict[str, Command] = {}


def as_gdb_error(work: Callable[[], object]) -> None:
    """Runs `work`. Only a GdbError reaches the user as one line."""
    try:
        work()
    except (UserError, _native.Error, gdb.error) as error:
        raise gdb.GdbError(" ".join(str(error).splitlines())) from None
    except KeyboardInterrupt:
        raise gdb.GdbError("Interrupted.") from None
    except MemoryError:
        raise gdb.GdbError("Out of memory. Narrow the query with -limit or -cycles.") from None
    except UnicodeError:
        raise gdb.GdbError("That text does not suit GDB's charset; see show charset.") from None


class Command:
    """A subclass's docstring is its help, and the list of its options is added to that."""

    name: str
    accepted: Sequence[Option] = ()
    # Its operand is a list of paths, which blanks separate.
    takes_paths = False
    # It is refused while perf's samples are open.
    needs_trace = True

    def help(self) -> str:
        lines = [
            inspect.cleandoc(type(self).__doc__ or ""),
            *(("", "Options:") if self.accepted else ()),
        ]
        for option in self.options_for(kinds.SAMPLES):
            lines += [f"  -{option.name} {option.value}".rstrip(), f"      {option.help}"]
        return "\n".join(lines)

    def options_for(self, kind: kinds.Kind) -> Sequence[Option]:
        return self.accepted

    def run(self, arguments: Arguments) -> None:
        raise NotImplementedError

    def answer(self, words: Sequence[str]) -> Any:
        """Runs it with these arguments, and returns what -json would print, if anything."""
        arguments = options.parse_words(words, self.options_for(kinds.current()), self.takes_paths)
        results: list[Any] = [None]
        arguments.values["json"], arguments.receiver = "", results.append
        self._run_if_it_can(arguments)
        return results[-1]

    def answer_in_shell(self, words: Sequence[str]) -> None:
        """A shell's habits hold: an option may have two dashes, and its value may follow "="."""
        split = (it[1:].split("=", 1) if re.match("--[a-z]", it) else [it] for it in words)
        plain = [word for it in split for word in it]
        self._run_if_it_can(options.parse_words(plain, self.options_for(kinds.current()), False))

    def complete_operand(self, typed: str) -> Completions:
        return ()

    def complete_value(self, option: Option, typed: str) -> Completions:
        if option.name in ("source", "function"):
            return completed_as_for(f"break -{option.name}", typed)
        return option.choices

    def _run_if_it_can(self, arguments: Arguments) -> None:
        if self.needs_trace and kinds.current() is not kinds.TRACE:
            session.current().require_full_trace(self.name)
        self.run(arguments)

    def invoke(self, argument: str) -> None:
        accepted = self.options_for(kinds.current())
        as_gdb_error(lambda: self._run_if_it_can(options.parse(argument, accepted)))

    def complete(self, text: str, word: str | None) -> Any:
        accepted = self.options_for(kinds.current())
        what, typed = options.being_typed(text, accepted)
        if what == "option":
            choices: Completions = [f"-{option.name}" for option in accepted]
        elif isinstance(what, Option):
            choices = self.complete_value(what, typed)
        else:
            choices = self.complete_operand(typed)
        if isinstance(choices, int) or word is None:
            return choices
        # GDB's word starts after any hyphen, colon or dot, and it wants completions of that part.
        return [it[max(len(typed) - len(word), 0) :] for it in choices if it.startswith(typed)]


class Query(Command):
    """A command that a trace and samples both answer."""

    needs_trace = False

    def options_for(self, kind: kinds.Kind) -> Sequence[Option]:
        """A trace does not get those of samples, so that -t stays short for -thread."""
        return (*self.accepted, *kind.options)


def completed_as_for(command: str, typed: str) -> list[str]:
    """What GDB offers for the operand of one of its own commands."""
    try:
        lines = run_gdb(f"complete {command} {typed}").splitlines()
    except gdb.error:
        return []
    return [line[len(command) + 1 :] for line in lines if "*** List may be" not in line]


def cycles_of(arguments: Arguments) -> tuple[int | None, int | None]:
    return options.window(arguments.values.get("cycles", ".."), "-cycles")


def among_instructions(
    run: _native.Session, window: str | None, within: _native.Region | None
) -> _native.Region | None:
    """`window` is the value of -instructions."""
    if window is None:
        return within
    first, last = options.window(window, "-instructions")
    name = f"instructions {window}" + (
        f" within {within.description}" if within and within.description else ""
    )
    chosen = _native.Options(focus=within)
    return run.region_of_instructions(name, first or 0, 2**63 if last is None else last, chosen)


def thread_of(arguments: Arguments) -> int | None:
    thread = arguments.values.get("thread")
    return None if thread is None else options.whole_number(thread, "-thread", 2**32 - 1)


def query_options(arguments: Arguments) -> _native.Options:
    """Within the focus."""
    return options_within(session.focused_region(), arguments)


def options_within(
    region: _native.Region | None, arguments: Arguments, run: _native.Session | None = None
) -> _native.Options:
    """`run` is another than the open one."""
    window = arguments.values.get("instructions")
    region = among_instructions(run or session.current(), window, region)
    first, last = cycles_of(arguments)
    from_ns, to_ns = _native.time_window(arguments.values.get("time", ".."))
    return _native.Options(
        first_cycle=first,
        last_cycle=last,
        thread=thread_of(arguments),
        limit=limit_of(arguments),
        misses_only="misses" in arguments.values,
        now=target.position(),
        focus=region,
        event=arguments.values.get("event", ""),
        from_ns=from_ns,
        to_ns=to_ns,
        keeps_skid="uncorrected" in arguments.values,
    )


def limit_of(arguments: Arguments) -> int:
    return options.whole_number(arguments.values.get("limit", "10"), "-limit")


def show(answer: str, arguments: Arguments, render: Callable[[Page, Result], None]) -> Result:
    """Prints the core's answer as JSON, or as `render` lays it out."""
    result: Result = json.loads(answer)
    return show_result(result, arguments, render)


def show_result(
    result: Result, arguments: Arguments, render: Callable[[Page, Result], None]
) -> Result:
    def render_with_notes(page: Page, _: Result) -> None:
        render(page, result)
        kinds.current().footnote(page, result, "thread" in arguments.values)

    show_live(result, arguments, render_with_notes)
    return result


def show_live(result: Result, arguments: Arguments, render: Callable[[Page, Result], None]) -> None:
    """For a result that does not come from the trace, and so has no focus."""
    if "json" in arguments.values:
        show_json(result, arguments)
    else:
        page = Page(limit_of(arguments))
        render(page, result)
        page.print()


def show_json(result: object, arguments: Arguments) -> None:
    if arguments.receiver:
        arguments.receiver(result)
    else:
        Page.print_unwrapped(json.dumps(result, separators=(",", ":")))
