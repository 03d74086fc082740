"""GDB's state is not ours alone."""

import pytest

from support.product import plain_gdb

INTERRUPTING = """
import os, subprocess
from cycleprof import gdb_tools
start = int(gdb.parse_and_eval("&main"))
for _ in range(30):
    try:
        subprocess.Popen(["sh", "-c", f"sleep 0.02; kill -INT {os.getpid()}"])
        while True:
            gdb_tools.disassemble(start, start + 400)
    except KeyboardInterrupt:
        pass
print("alive")
"""


def test_each_inferior_has_its_own_trace(foo, case):
    padded = case("foo-padded")
    second = (f"add-inferior -exec {padded.elf}", "inferior 2", f"prof-load {padded.trace}")
    replay = ("break sum_by_row", "run", "print sizeof data")
    *_, of_second, _, of_first, _, _, size = foo.gdb(
        *second, "prof-summary -json", "inferior 1", "prof-var -json data", *replay
    )
    assert of_second.json["cycles"] == padded.ask("prof-summary")["cycles"]
    assert of_first.json["loads"] == 2048
    assert size.out == foo.gdb("print sizeof data")[0].out


@pytest.mark.parametrize("language", ["pascal", "ada", "rust", "fortran"])
def test_commands_work_in_any_language(foo, language):
    _, added, ran, line = foo.gdb(
        f"set language {language}", "prof-break miss if $_prof_cycle > 9000", "run", "prof-line"
    )
    assert added.err == "" and "Breakpoint 1 (miss)" in ran.out and "cycles" in line.out


def test_an_empty_name_is_one_line(foo):
    assert "Name the trace" in plain_gdb(foo.elf, 'prof-load ""')[0].error


def test_a_listing_ends_with_its_file(foo):
    assert foo.ask("prof-list foo.c:1,2000000000")["rows"][-1]["line"] < 200


def test_ctrl_c_never_aborts_the_disassembler(foo, tmp_path):
    (tmp_path / "script.py").write_text(INTERRUPTING)
    assert foo.gdb(f"source {tmp_path / 'script.py'}")[0].out == "alive\n"
