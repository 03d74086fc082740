"""What differs between a trace and perf's samples, for the commands that serve both."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import addresses, session
from .options import Option
from .render import diff, func, line, margins, panes, summary, top, var
from .render.basis import basis_of
from .render.page import Page
from .resolve.bytes import Bytes
from .resolve.variables import resolve_expression
from .samples import resolve as sampled_resolve
from .samples.render import diff as sampled_diff
from .samples.render import figures, overview, reports
from .samples.render import margins as sampled_margins
from .samples.render import panes as sampled_panes

Render = Callable[[Page, Any], None]


class Kind(NamedTuple):
    """The answers and rows that these take have the shapes of results.py, or of
    samples/results.py."""

    # Beside those that a command has for both.
    options: Sequence[Option]
    ranking_without_program: str
    resolve_variable: Callable[[str], Bytes]
    # An instruction's row, as an operand that leads back to it.
    operand_for: Callable[[Any], str]
    headline: Callable[[Any], str]
    summary: Render
    # It also takes `subject`.
    ranking: Callable[..., None]
    line: Render
    function: Render
    variable: Render
    source: Render
    disassembly: Render
    diff: Render
    # Beneath every answer. It is told whether one thread was chosen.
    footnote: Callable[[Page, Any, bool], None]
    margin_of: Callable[[Any, int], panes.Margin]
    # It takes the line's report in each event, and returns its window's title.
    line_pane: Callable[[Page, Sequence[Any]], str]


def _trace_footnote(page: Page, _: object, has_one_thread: bool) -> None:
    if session.has_threads_in_trace() and not has_one_thread:
        page.text("Costs and shares add the threads' cycles together; see -thread.", "faint")
    if basis := basis_of(session.summary()):
        page.text(basis, "faint")
    if focus := session.state().focus:
        page.text(f"Focus: {focus.extent.description}; prof-focus -off ends it.", "faint")


TRACE = Kind(
    options=(),
    ranking_without_program="insns",
    resolve_variable=resolve_expression,
    operand_for=lambda row: f"*{addresses.in_gdb(int(row['pc'], 16))}",
    headline=summary.headline,
    summary=summary.render_summary,
    ranking=top.render_ranking,
    line=line.render_line,
    function=func.render_function,
    variable=var.render_var,
    source=margins.render_source,
    disassembly=margins.render_disassembly,
    diff=diff.render_diff,
    footnote=_trace_footnote,
    margin_of=panes.margin_of,
    line_pane=lambda page, reports: panes.render_line(page, reports[0]),
)

SAMPLES = Kind(
    options=(
        Option("event", "Of perf's samples, take this event's; prof-summary lists them.", "NAME"),
        Option("time", "Of perf's samples, take those in these seconds, or ms or us.", "FROM..TO"),
        Option("uncorrected", "Of perf's samples, leave each at the address that perf gave."),
    ),
    # perf has named the functions itself.
    ranking_without_program="functions",
    resolve_variable=sampled_resolve.variable,
    operand_for=lambda row: f"{row['module']}+{row['pc']}",
    headline=overview.headline,
    summary=overview.render_summary,
    ranking=overview.render_ranking,
    line=reports.render_line,
    function=reports.render_function,
    variable=reports.render_var,
    source=sampled_margins.render_source,
    disassembly=sampled_margins.render_disassembly,
    diff=sampled_diff.render_diff,
    footnote=lambda page, answer, _: figures.footnote(page, answer),
    margin_of=sampled_panes.margin_of,
    line_pane=sampled_panes.render_line,
)


def current() -> Kind:
    """That of the open run. With none, a trace's."""
    return SAMPLES if session.is_sampled() else TRACE
