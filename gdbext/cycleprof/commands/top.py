from __future__ import annotations

import functools

from .. import _native, kinds, options, session
from ..command import QUERY_OPTIONS, Completions, Query, query_options, show
from ..errors import UserError
from ..options import Arguments, Option

SUBJECTS = ("lines", "functions", "loops", "vars", "branches", "insns", "modules")


class Top(Query):
    """Rank what costs most.
    Usage: prof-top [OPTION]... [lines|functions|loops|vars|branches|insns|modules]

    "cycles" are those that the code itself was charged; "caused" are the memory
    and branch cycles, anywhere, that are blamed on its loads and branches.
    Code inlined from system headers counts for your line that calls it.
    A loop includes those within it and its callees, and a function does not.
    A module is the program, a library, or the code that is in no known file.
    Variables rank by the stall blamed on them, branches by the cycles caused."""

    name = "prof-top"
    accepted = (
        Option("sort", "Rank by a JSON key or a cause, such as load_misses or memory.", "KEY"),
        *QUERY_OPTIONS,
    )

    def run(self, arguments: Arguments) -> None:
        word, _, rest = arguments.operand.partition(" ")
        run, kind = session.current(), kinds.current()
        usual = "lines" if session.program_path() else kind.ranking_without_program
        subject = options.expand(word, SUBJECTS, "ranking") if word else usual
        after = options.parse(rest, self.options_for(kind))
        if after.operand:
            raise UserError(f'prof-top ranks one thing at a time; "{after.operand}" is too much.')
        arguments.values.update(after.values)
        sort = arguments.values.get("sort", "")
        if sort not in ("", "misses"):
            sort = options.expand(sort, run.sort_keys(subject), "sort key")
        answer = run.top(subject, sort, query_options(arguments))
        show(answer, arguments, functools.partial(kind.ranking, subject=subject))

    def complete_operand(self, typed: str) -> Completions:
        return SUBJECTS

    def complete_value(self, option: Option, typed: str) -> Completions:
        sort_keys = session.current().sort_keys if session.is_open() else _native.sort_keys
        return sort_keys("lines") if option.name == "sort" else ()
