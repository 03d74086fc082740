"""What all prof-* commands share: options, help, completion, errors and output."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, Union

import gdb

from . import _native, options, session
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
    Option("thread", "Cover only this thread, as prof-summary numbers them.", "N"),
)
MISSES = Option("misses", "Keep only the loads that missed in the history.")
# By a command's name: what replaces its `run` when samples are open, and its further options.
on_samples: dict[str, tuple[Callable[[Arguments], None], Sequence[Option]]] = {}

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

    def help(self) -> str:
        lines = [
            inspect.cleandoc(type(self).__doc__ or ""),
            *(("", "Options:") if self.accepted else ()),
        ]
        for option in (*self.accepted, *on_samples.get(self.name, (None, ()))[1]):
            lines += [f"  -{option.name} {option.value}".rstrip(), f"      {option.help}"]
        return "\n".join(lines)

    def run(self, arguments: Arguments) -> None:
        raise NotImplementedError

    def answer(self, words: Sequence[str]) -> Any:
        """Runs it with these arguments, and returns what -json would print, if anything."""
        run, accepted = self._in_force()
        arguments = options.parse_words(words, accepted, self.takes_paths)
        results: list[Any] = [None]
        arguments.values["json"], arguments.receiver = "", results.append
        run(arguments)
        return results[-1]

    def complete_operand(self, typed: str) -> Completions:
        return ()

    def complete_value(self, option: Option, typed: str) -> Completions:
        return option.choices

    def _in_force(self) -> tuple[Callable[[Arguments], None], Sequence[Option]]:
        if self.name not in on_samples or not session.is_sampled():
            return self.run, self.accepted
        run, more = on_samples[self.name]
        return run, (*self.accepted, *more)

    def invoke(self, argument: str) -> None:
        run, accepted = self._in_force()
        as_gdb_error(lambda: run(options.parse(argument, accepted)))

    def complete(self, text: str, word: str | None) -> Any:
        accepted = self._in_force()[1]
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


def completed_as_for(command: str, typed: str) -> list[str]:
    """What GDB offers for the operand of one of its own commands."""
    try:
        lines = run_gdb(f"complete {command} {typed}").splitlines()
    except gdb.error:
        return []
    return [line[len(command) + 1 :] for line in lines if "*** List may be" not in line]


def cycles_of(arguments: Arguments) -> tuple[int | None, int | None]:
    window = arguments.values.get("cycles")
    return (None, None) if window is None else options.cycle_window(window)


def thread_of(arguments: Arguments) -> int | None:
    thread = arguments.values.get("thread")
    return None if thread is None else options.whole_number(thread, "-thread", 2**32 - 1)


def query_options(arguments: Arguments) -> _native.Options:
    """Within the focus."""
    return options_within(session.focused_region(), arguments)


def options_within(region: _native.Region | None, arguments: Arguments) -> _native.Options:
    first, last = cycles_of(arguments)
    return _native.Options(
        first_cycle=first,
        last_cycle=last,
        thread=thread_of(arguments),
        limit=limit_of(arguments),
        misses_only="misses" in arguments.values,
        now=target.position(),
        focus=region,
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
        if session.thread_count() > 1 and "thread" not in arguments.values:
            page.text("Costs and shares add the threads' cycles together; see -thread.", "faint")
        if session.focus:
            page.text(
                f"Focus: {session.focus.extent.description}; prof-focus -off ends it.", "faint"
            )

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
