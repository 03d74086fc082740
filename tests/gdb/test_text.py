"""What a person sees."""

import pytest

from support.product import CYCLEPROF, ROOT, run
from support.terminal import Terminal

REPORTS = (
    "prof-summary",
    *(f"prof-top {it}" for it in ("lines", "functions", "vars", "branches", "insns")),
    "prof-top -sort memory",
    "prof-line foo.c:42",
    "prof-line foo.c:83",
    "prof-var data",
    "prof-var particles",
    "prof-var -alloc foo.c:60",
    "prof-var -range 0x11500,+256",
    "prof-var -cycles 31540.. data",
)


@pytest.mark.parametrize("width, locale", [(80, "C.UTF-8"), (60, "C"), (160, "C.UTF-8")])
def test_reports_fit_the_terminal(foo, width, locale):
    for reply in foo.gdb(f"set width {width}", *REPORTS, env={"LC_ALL": locale})[1:]:
        assert reply.out and reply.err == ""
        assert max(map(len, reply.out.splitlines())) < width
        assert "\x1b" not in reply.out and (locale != "C" or reply.out.isascii())


def test_colour_reaches_a_terminal_but_not_a_pipe(foo, tmp_path):
    with Terminal([CYCLEPROF, "gdb", foo.elf, foo.trace, "-nx"]) as terminal:
        terminal.wait_for(r"^\(gdb\)")
        terminal.enter(f"pipe prof-top | cat >{tmp_path}/piped")
        terminal.enter("prof-top -limit 1", "foo.c:42")
        assert "\x1b[32m" in terminal.screen("-e").partition("-limit 1")[2]
    piped = (tmp_path / "piped").read_text()
    assert "foo.c:42" in piped and "\x1b" not in piped


def test_line_report_leads_with_the_answer(foo):
    lines = foo.gdb("prof-line foo.c:42")[0].out.splitlines()
    assert lines[0] == "foo.c:42 in sum_by_column:  sum += data[row][column];"
    assert lines[1] == "5,324 cycles, 16.9% of the run; 1,024 executions, 5.2 cycles each; CPI 2.60"
    assert lines[2].startswith("1,024 loads, 769 missed (75.1%)")


def test_json_is_one_line_in_a_narrow_terminal(foo):
    assert foo.gdb("set width 40", "prof-var -json data")[1].json["loads"] == 2048


def test_queries_leave_gdbs_settings_alone(case):
    shown = ("show language", "show max-value-size", "show width", "info source", "output $_")
    replies = [
        it.out
        for it in case("stencil").gdb(*shown, "prof-var -json grid::old(1,1)", "prof-top", *shown)
    ]
    assert replies[: len(shown)] == replies[-len(shown) :]


def test_help_lists_the_options(foo):
    text = foo.gdb("help prof-var")[0].out
    assert all(word in text for word in ("Usage: prof-var", "-by GROUP", "-cycles FROM..TO"))


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("prof-top fu", "prof-top functions"),
        ("prof-top -so", "prof-top -sort"),
        ("prof-top -sort misp", "prof-top -sort mispredicts"),
        ("prof-var -by cache-", "prof-var -by cache-line"),
        ("prof-var -by f", "prof-var -by field"),
        ("prof-var particles[0].ma", "prof-var particles[0].mass"),
        ("prof-var -json -by field particles[0].ma", "prof-var -json -by field particles[0].mass"),
        ("prof-var count_heads::h", "prof-var count_heads::heads"),
        ("prof-line sum_by_c", "prof-line sum_by_column"),
        ("prof-line -limit 3 sum_by_c", "prof-line -limit 3 sum_by_column"),
        ("prof-load /pro", "prof-load /proc"),
    ],
)
def test_completion(foo, typed, completed):
    assert [it.rstrip("/") for it in foo.gdb(f"complete {typed}")[0].out.splitlines()] == [
        completed
    ]


def test_demo_exits_without_a_terminal():
    done = run(ROOT / "scripts/demo")
    assert done.returncode == 0
    assert all(
        it in done.stdout for it in ("Lines by cycles", "sum += data[row][column];", "2,048 loads")
    )
