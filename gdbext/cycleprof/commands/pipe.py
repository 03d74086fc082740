from __future__ import annotations

from .. import options, session
from ..command import JSON, Command, show
from ..errors import UserError
from ..options import Arguments, Option
from ..render.pipe import render_pipeline
from ..replay import target

_MOST_ROWS = 10_000


class Pipe(Command):
    """Draw the pipeline around this instant of the replay.
    Usage: prof-pipe [OPTION]...

    Each row is a retired op, and each column a cycle. Stretches in which nothing
    changes are folded. Of an op that was replayed, the last try is drawn."""

    name = "prof-pipe"
    accepted = (JSON, Option("limit", "Show N ops. The default is 12.", "N"))

    def run(self, arguments: Arguments) -> None:
        trace, position = session.current(), target.position()
        if arguments.operand:
            raise UserError("prof-pipe takes only options. prof-goto moves to another cycle.")
        if position is None:
            raise UserError("The replay is not running. Use run, start or prof-goto first.")
        count = options.whole_number(arguments.values.get("limit", "12"), "-limit", _MOST_ROWS)
        show(trace.pipeline(position, count or _MOST_ROWS), arguments, render_pipeline)
