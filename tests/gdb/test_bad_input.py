"""Each gets one line that names the cause; GDB lives on, and nothing is overwritten."""

import struct

import pytest

from support.cases import Case
from support.product import cycleprof, plain_gdb, refusal, run


@pytest.mark.parametrize(
    "command, cause",
    [
        ("prof-load /no/such/file", "No such file"),
        ("prof-load /", "directory"),
        (f"prof-load {__file__}", "not a trace"),
        ("prof-load", "Name the trace"),
        ("prof-line nowhere.c:1", "nowhere.c"),
        ("prof-line nonesuch", "nonesuch"),
        ("prof-line foo.c:0", "no line 0"),
        ("prof-line foo.c:99999999999999999999", "no line"),
        ("prof-line *0", "not in the program"),
        ("prof-var nonesuch", 'No symbol "nonesuch"'),
        ("prof-var", "Give one of"),
        ("prof-var 1 + 2", "has no address"),
        ("prof-var main", "is a function"),
        ("prof-var *free_blocks", "null"),
        ("prof-var seed = 1", "assignment"),
        ("prof-var -alloc foo.c:42", "Lines that do: foo.c:60"),
        ("prof-var -range 5", "START,+LENGTH"),
        ("prof-var -range 8,+0", "empty"),
        ("prof-var -by field data", "has no fields"),
        ("prof-var -by colour data", "Unknown grouping"),
        ("prof-var node[1]", "does not lie within"),
        ("prof-top things", "Unknown ranking"),
        ("prof-top -sort loads_", "Unknown sort key"),
        ("prof-top -sort l", "Ambiguous sort key"),
        ("prof-top -limit -1", "whole number"),
        ("prof-top -limit", "needs a value"),
        ("prof-top -x", "Unknown option"),
        ("prof-summary -cycles 9..1", "backwards"),
        ("prof-summary -cycles 99999..", "covers 1..31548"),
        ("prof-summary -thread 3", "no thread 3"),
        ("prof-name x", "help prof-name"),
    ],
)
def test_commands(foo, command, cause):
    refused, after = foo.gdb(command, "prof-summary -json")
    assert cause in refused.error
    assert after.json["cycles"] == 31548


def test_nothing_loaded(foo):
    assert "prof-load" in plain_gdb(foo.elf, "prof-top")[0].error
    loaded, top = plain_gdb(None, f"prof-load {foo.trace}", "prof-top -json")
    assert "No program" in loaded.err and top.json["rows"][0]["pc"] == "0x10248"


def test_elf_and_trace_swapped(foo):
    assert "swapped" in refusal("gdb", foo.trace, foo.elf)
    assert "swapped" in refusal("index", foo.elf)
    assert "swapped" in foo.gdb(f"prof-load {foo.elf}")[0].error


@pytest.mark.parametrize(
    "other, cause",
    [
        ("sort-O2", "the ELF has"),
        ("foo-padded", "in the trace, and"),
        ("heap-rv32", "riscv32"),
        ("heap-alpha", "alpha"),
    ],
)
def test_another_elf_is_refused_and_the_index_kept(foo, case, tmp_path, other, cause):
    index = tmp_path / "foo.cpx"
    cycleprof("index", foo.trace, "--elf", foo.elf, "-o", index)
    before = index.read_bytes()
    for words in (
        ("gdb", case(other).elf, index),
        ("index", foo.trace, "--elf", case(other).elf, "-o", index),
    ):
        message = refusal(*words)
        assert "does not match the trace" in message and cause in message
    assert index.read_bytes() == before


def test_elf_whose_only_change_is_a_constant_is_refused(foo, tmp_path):
    changed = tmp_path / "foo"
    changed.write_bytes(
        foo.elf.read_bytes().replace(struct.pack("<d", 0.5), struct.pack("<d", 0.25), 1)
    )
    assert "the fld at 0x1019c in main loads" in refusal("gdb", changed, foo.trace)


def test_program_that_gdb_reads_later_is_checked_too(foo, case):
    _, refused, _, again = foo.gdb(
        f"file {case('foo-padded').elf}", "prof-var data", f"file {foo.elf}", "prof-var -json data"
    )
    assert "does not match" in refused.error
    assert again.json["loads"] == 2048


def test_no_debug_information_falls_back_to_symbols(foo, tmp_path):
    bare = Case(tmp_path / "foo", foo.trace)
    run("riscv64-linux-gnu-strip", "--strip-debug", foo.elf, "-o", bare.elf, check=True)
    summary, top, data, line, text = bare.gdb(
        "prof-summary -json",
        "prof-top -json",
        "prof-var -json data",
        "prof-line sum_by_column",
        "prof-var data",
        env={"CYCLEPROF_INDEX_DIR": tmp_path},
    )
    assert "no debug information" in summary.json["warnings"][0]
    assert (top.json["rows"][0]["line"], top.json["rows"][0]["function"]) == (None, "sum_by_column")
    assert (data.json["loads"], data.json["load_misses"]) == (2048, 962)
    assert "no line information" in line.error
    assert "data+4" in text.out


def test_only_an_index_is_ever_replaced(own_copy):
    for victim in (own_copy.trace, own_copy.elf):
        before = victim.read_bytes()
        assert "not an index" in refusal("index", own_copy.trace, "-o", victim)
        assert victim.read_bytes() == before


def test_bad_machine_and_usage(own_copy):
    assert "not XML" in refusal("index", own_copy.trace, "--config", own_copy.elf)
    assert "not the result.xml" in refusal(
        "index", own_copy.trace, "--config", own_copy.folder / "param.xml"
    )
    assert "Unknown setting" in refusal("index", own_copy.trace, "--set", "colour=4")
    assert "-o" in refusal("index", "-")
    assert "TRACE" in refusal("gdb", own_copy.elf)
    assert not list(own_copy.folder.glob("*.cpx"))


def test_corrupt_compressed_data(own_copy):
    data = bytearray(own_copy.trace.read_bytes())
    data[len(data) // 2] ^= 0xFF
    own_copy.trace.write_bytes(data)
    assert "corrupt" in refusal("index", own_copy.trace)


def test_damaged_index_gives_no_wrong_answer(own_copy):
    query = "prof-var -json -limit 0 first"
    expected = own_copy.gdb(query)[0].out
    index = own_copy.folder / "vis.c0.log.xz.cpx"
    sound, noticed = index.read_bytes(), 0
    for at in range(8, len(sound), len(sound) // 12):
        index.write_bytes(sound[:at] + bytes([sound[at] ^ 0x40]) + sound[at + 1 :])
        done = cycleprof("gdb", own_copy.elf, index, "-batch", "-ex", query)
        assert done.stdout == expected or (done.stdout == "" and done.returncode == 1), done.stderr
        noticed += "damaged" in done.stderr
    assert noticed > 6
    index.write_bytes(sound[:1000])
    assert own_copy.gdb(query)[0].out == expected


def test_index_truncated_while_open(own_copy):
    index = own_copy.folder / "vis.c0.log.xz.cpx"
    _, refused, _, again = own_copy.gdb(
        f"python import os; os.truncate({str(index)!r}, 100)",
        "prof-var first",
        f"prof-load {own_copy.trace}",
        "prof-var -json first",
    )
    assert "changed while it was open" in refused.error
    assert again.json["loads"] == 1000
