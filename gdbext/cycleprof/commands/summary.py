from __future__ import annotations

from .. import kinds, session
from ..command import QUERY_OPTIONS, Query, query_options, show
from ..errors import UserError
from ..options import Arguments


class Summary(Query):
    """Show the run as a whole.
    Usage: prof-summary [OPTION]...

    Gives its cycles, CPI and causes, our totals beside the simulator's own,
    the machine, and what this trace can and cannot tell."""

    name = "prof-summary"
    accepted = QUERY_OPTIONS

    def run(self, arguments: Arguments) -> None:
        if arguments.operand:
            raise UserError(f'prof-summary takes only options, not "{arguments.operand}".')
        show(
            session.current().summary(query_options(arguments)), arguments, kinds.current().summary
        )
