"""`layout prof`, in tmux."""

import re
import shutil

import pytest

from support.cases import DATA
from support.product import CYCLEPROF, EXTENSION, GDB
from support.terminal import Terminal


def layout(*operands, **options):
    words = [CYCLEPROF, "gdb", *operands, "-nx", "-d", DATA / "programs", "-ex", "layout prof"]
    return Terminal(words, **options)


def pane_of(place):
    return rf"^\W+{place}\b"


def source_rows(screen):
    return [
        int(it)
        for it in re.findall(r"^│(?:.{35}|.{21})[ b][ >*] {2,3}(\d+) ", screen, re.MULTILINE)
    ]


@pytest.mark.multiarch
def test_it_opens_on_the_costliest_line_and_follows_the_frame(foo):
    with layout(foo.elf, foo.trace) as terminal:
        screen = terminal.wait_for(pane_of("foo.c:42 in sum_by_column"), r"data\[1\]\[0\]")
        assert re.search(r"5,324  16\.9% ██████ \*  42 +sum \+= data\[row\]\[column\];", screen)
        assert "Causes   memory 80%, base 17%" in screen
        assert "Objects  data: 1,024 loads, 769 missed" in screen
        assert re.search(r"first +7,846 +load +data\[0\]\[0\] +L2 +18", screen)
        assert source_rows(screen) == list(range(39, 46))
        assert re.search(r"\x1b\[31m██████", terminal.screen("-e"))

        terminal.enter("break foo.c:42", "b[*]  42")
        terminal.enter("run", "b>  42", r"next +7,846")
        terminal.enter("continue", r"last +7,846 +load +data\[0\]", r"next +7,860 +load +data\[1\]")
        terminal.enter("next", " >  41", "b   42", pane_of("foo.c:41"))
        terminal.enter("up", " >  97", pane_of("foo.c:97 in main"))
        terminal.enter("reverse-continue", "b>  42", r"next +7,860")
        terminal.enter("prof-focus sum_by_row", "calls of sum_by_row: 3,609", "not run +b>  42")
        terminal.enter("prof-focus -off", "the run: 31,548", "5,324 cycles")
        terminal.enter("prof-goto start", "No source line here", r">0x\w+ +auipc", "in _start")


@pytest.mark.multiarch
def test_it_scrolls_and_survives_a_resize(foo):
    with layout(foo.elf, foo.trace) as terminal:
        terminal.wait_for(pane_of("foo.c:42"), r"data\[1\]\[0\]")
        terminal.enter("tbreak foo.c:34", "Temporary breakpoint")
        terminal.enter("run", ">  34")
        for _ in range(2):
            terminal.press("Up")
            terminal.wait_for(r"\*  33", pane_of("foo.c:33"))
            terminal.enter("frame", pane_of("foo.c:34"))
        terminal.enter("list 83", r"\*  83 +if \(next_random", pane_of("foo.c:83"))
        terminal.press("Right", "Right")
        terminal.wait_for(r"\*  83 _random\(\) & 1")
        terminal.press("Left", "Left", *["NPage"] * 5)
        last = len((DATA / "programs" / "foo.c").read_text().splitlines())
        terminal.wait_for(rf"\* +{last} ")
        terminal.press(*["PPage"] * 20)
        terminal.wait_for(r"\*   1 ", "has no code")
        terminal.enter("list 42", pane_of("foo.c:42"))
        terminal.enter("focus prof-line", "Focus set")
        terminal.press(*["NPage"] * 10)
        terminal.wait_for(r"rows \d+-(\d+) of \1\b", "cycle 1 +31,548")

        terminal.resize(160, 50)
        screen = terminal.wait_for(r"cycles  share +runs misses", "─{100}")
        assert re.search(r"5,324  16\.9% +1,024 +769 ██████", screen)
        assert len(source_rows(screen)) > 14
        terminal.enter("layout prof-wide", r"foo\.c \(the run.*foo\.c:42 in")
        terminal.enter("layout prof", pane_of("foo.c:42"))
        terminal.resize(30, 14)
        terminal.wait_for("^┌.{28}┐$")
        terminal.resize(80, 24)
        terminal.wait_for("^┌.{78}┐$", r"\*  42 +sum \+= data")
        terminal.enter("layout src", r"layout src\n\(gdb\)")
        terminal.enter("next", r"^│ +> +33 +for")
        terminal.enter("layout prof", "cycles  share")
        terminal.enter("tui disable", r"\A[^│]*\Z")
        terminal.enter("print 6 * 7", "= 42")


@pytest.mark.multiarch
def test_it_leaves_the_history_that_prof_goto_goes_by(foo):
    cycle = foo.ask("prof-var particles")["history"][0]["cycle"]
    with layout(foo.elf, foo.trace) as terminal:
        terminal.wait_for(pane_of("foo.c:42"))
        terminal.enter("pipe prof-var particles | cat >/dev/null", r"null\n\(gdb\)")
        terminal.enter("prof-goto #1", rf"\[cycle {cycle:,}", ">  54")


def test_with_no_trace_and_then_no_colour_and_the_c_locale(foo):
    words = [GDB, "-q", "-nx", "-ix", EXTENSION, "-d", DATA / "programs", foo.elf]
    with Terminal([*words, "-ex", "set style enabled off"], locale="C") as terminal:
        terminal.enter("layout prof", "No trace is loaded")
        screen = terminal.enter(f"prof-load {foo.trace}", r"16\.9% ###### \*  42", "Causes")
        assert "█" not in screen and "…" not in screen and "?" not in screen.split("Causes")[0]
        assert not re.search(r"\x1b\[3[1-3]m", terminal.screen("-e"))


def test_with_no_program_it_shows_instructions(foo):
    top = foo.ask("prof-top insns")["rows"][0]
    with layout(foo.trace) as terminal:
        terminal.wait_for(f">{top['pc']}", pane_of(top["pc"]), f"{top['cycles']:,.0f} cycles")


def test_source_text_stays_text(foo, tmp_path):
    lines = (DATA / "programs" / "foo.c").read_text().splitlines()
    lines[40] += " // " + "漢字" * 40
    lines[41] = "\x1b[2J\tsum += 0; // é"
    shutil.copytree(DATA / "programs", tmp_path / "src")
    (tmp_path / "src" / "foo.c").write_text("\n".join(lines), encoding="utf-8")
    with layout(foo.elf, foo.trace) as terminal:
        terminal.wait_for(pane_of("foo.c:42"), r"data\[0\]\[0\]")
        terminal.resize(120, 24)
        screen = terminal.enter(f"directory {tmp_path}/src", r"\[2J +sum \+= 0; // é", "漢字.*…")
        rows = source_rows(screen)
        assert len(rows) >= 5 and rows == list(range(rows[0], rows[-1] + 1))
        assert all(it.endswith("│") for it in screen.splitlines() if it.startswith("│"))


def test_the_pane_leaves_nothing_behind_as_it_makes_room(foo):
    with layout(foo.elf, foo.trace, size=(120, 36)) as terminal:
        screen = terminal.wait_for(pane_of("foo.c:42"), "47 +for")
        assert screen.count("5,324 cycles") == 1
