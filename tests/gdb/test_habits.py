"""What a user of GDB or of a shell expects to work."""

import json

import pytest

from support.product import cycleprof


def test_explicit_locations(foo):
    plain, by_line, by_function, named = foo.ask(
        "prof-line foo.c:42",
        "prof-line -source foo.c -line 42",
        "prof-line -function sum_by_column",
        "prof-line sum_by_column",
    )
    assert by_line == plain and by_function == named


def test_a_bare_prof_line_takes_the_costliest(foo):
    bare, top = foo.ask("prof-line", "prof-top")
    assert (bare["line"], bare["cycles"]) == (42, top["rows"][0]["cycles"])


def test_rankings_of_a_function_and_of_files(foo):
    lines, function, files, summary = foo.ask(
        "prof-top -limit 0 -func sum_by_column",
        "prof-func sum_by_column",
        "prof-top -limit 0 files",
        "prof-summary",
    )
    assert sum(it["cycles"] for it in lines["rows"]) == pytest.approx(
        function["inclusive"]["cycles"]
    )
    assert files["rows"][0]["file"].endswith("foo.c")
    assert sum(it["instructions"] for it in files["rows"]) == summary["instructions"]


def test_help_leads_to_every_command(foo):
    guide, commands, apropos, state = foo.gdb(
        "help prof", "complete prof-", "apropos miss", "info prof"
    )
    assert [it for it in commands.out.split() if it not in guide.out] == []
    assert all(f"{it} -- " in apropos.out for it in ("prof-line", "prof-top", "prof-var"))
    assert "25,929 instructions" in state.out and str(foo.elf) in state.out


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("prof-var partic", "prof-var particles"),
        ("prof-var particles[1].ma", "prof-var particles[1].mass"),
        ("prof-top fil", "prof-top files"),
        ("prof-jumps sum_by_c", "prof-jumps sum_by_column"),
        ("prof-var -type partic", "prof-var -type particle"),
        ("prof-whatif -pad partic", "prof-whatif -pad particles"),
    ],
)
def test_completion(foo, typed, completed):
    assert completed in foo.gdb(f"complete {typed}")[0].out.splitlines()


@pytest.mark.parametrize(
    "command, operands",
    [("top", ["functions"]), ("why", []), ("line", ["foo.c:42"]), ("var", ["particles[1 + 2]"])],
)
def test_an_answer_from_a_shell_is_that_of_gdb(foo, command, operands):
    done = cycleprof(command, foo.elf, foo.trace, "-json", *operands)
    assert json.loads(done.stdout) == foo.ask(" ".join([f"prof-{command}", *operands]))


def test_a_question_from_a_shell_stays_text(foo, tmp_path):
    done = cycleprof("var", foo.elf, foo.trace, f"data\nshell touch {tmp_path}/made")
    assert done.returncode == 1 and not (tmp_path / "made").exists()
