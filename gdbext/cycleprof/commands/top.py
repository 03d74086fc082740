from __future__ import annotations

import functools
from dataclasses import replace

from .. import _native, kinds, options, session
from ..command import QUERY_OPTIONS, Completions, Query, options_within, show
from ..errors import UserError
from ..options import Arguments, Option
from ..resolve import regions

SUBJECTS = ("lines", "functions", "loops", "vars", "branches", "insns", "modules")
# These lose a prefix that they share with one of those, as scripts may use it.
LATER_SUBJECTS = ("types", "fields", "files")


def _subject(word: str) -> str:
    is_older = any(it.startswith(word) for it in SUBJECTS)
    return options.expand(word, SUBJECTS if is_older else SUBJECTS + LATER_SUBJECTS, "ranking")


class Top(Query):
    """Rank lines, functions or variables by cycles, cache misses or mispredicts.
    Usage: prof-top [OPTION]... [SUBJECT]

    SUBJECT is lines, functions, loops, branches, insns, files or modules for
    code; or vars, types or fields for data.

    "cycles" are those that the code itself was charged; "caused" are the memory
    and branch cycles, anywhere, that are blamed on its loads and branches.
    Code inlined from system headers counts for your line that calls it.
    A loop includes those within it and its callees, and a function does not.
    A module is the program, a library, or the code that is in no known file.
    Variables rank by the stall blamed on them, branches by the cycles caused."""

    name = "prof-top"
    accepted = (
        Option("sort", "Rank by a JSON key or a cause, such as load_misses or memory.", "KEY"),
        replace(regions.FUNC, yields=True),
        *QUERY_OPTIONS,
    )

    def run(self, arguments: Arguments) -> None:
        word, _, rest = arguments.operand.partition(" ")
        run, kind = session.current(), kinds.current()
        usual = "lines" if session.program_path() else kind.ranking_without_program
        subject = _subject(word) if word else usual
        after = options.parse(rest, self.options_for(kind))
        if after.operand:
            raise UserError(f'prof-top ranks one thing at a time; "{after.operand}" is too much.')
        arguments.values.update(after.values)
        sort = arguments.values.get("sort", "")
        if sort not in ("", "misses"):
            sort = options.expand(sort, run.sort_keys(subject), "sort key")
        region = session.focused_region()
        if "func" in arguments.values:
            run.require_full_trace("prof-top -func")
            extent = regions.extent_of(Arguments(arguments.values))
            region = regions.region_in(run, extent, region) if extent else region
        answer = run.top(subject, sort, options_within(region, arguments))
        show(answer, arguments, functools.partial(kind.ranking, subject=subject))

    def complete_operand(self, typed: str) -> Completions:
        return SUBJECTS + LATER_SUBJECTS

    def complete_value(self, option: Option, typed: str) -> Completions:
        sort_keys = session.current().sort_keys if session.is_open() else _native.sort_keys
        return (
            sort_keys("lines")
            if option.name == "sort"
            else regions.complete_function(typed)
            if option.name == "func"
            else ()
        )
