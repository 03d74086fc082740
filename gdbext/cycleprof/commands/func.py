from __future__ import annotations

from .. import kinds, session
from ..command import QUERY_OPTIONS, Completions, Query, query_options, show
from ..options import Arguments
from ..resolve.functions import resolve_function
from ..resolve.regions import complete_function


class Func(Query):
    """Show how long a function takes: in all, for each call, and by callee.
    Usage: prof-func [OPTION]... [NAME]

    NAME may leave out scopes and template arguments, or be FILE:NAME, a symbol,
    or a line in the function. The default is the selected frame's, or main.
    It may be inlined, or have no debug information. In the inclusive cost a
    recursion counts once, and a tail call counts for its caller."""

    name = "prof-func"
    accepted = QUERY_OPTIONS

    def run(self, arguments: Arguments) -> None:
        run = session.current()
        answer = run.function(resolve_function(arguments.operand), query_options(arguments))
        show(answer, arguments, kinds.current().function)

    def complete_operand(self, typed: str) -> Completions:
        return complete_function(typed)
