"""prof-list and prof-disas."""

import shutil

import pytest

from support.cases import DATA
from support.product import plain_gdb

approx = pytest.approx


def by_line(listing):
    return {row["line"]: row for row in listing["rows"]}


def test_the_margin_holds_the_figures_of_each_line(foo):
    listing, *lines = foo.ask("prof-list count_heads", "prof-line foo.c:83", "prof-line foo.c:84")
    rows = by_line(listing)
    assert list(rows) == list(range(80, 87))
    for line in lines:
        row = rows[line["line"]]
        for key in ("cycles", "executions", "load_misses", "causes", "caused_cycles"):
            assert row[key] == line[key]
        assert row["cycles_per_execution"] == approx(line["cycles"] / line["executions"])
    assert rows[84]["text"].strip() == "heads++;"


def test_a_line_a_range_and_the_default(foo):
    around, ranged, costliest = foo.ask("prof-list foo.c:42", "prof-list foo.c:30,50", "prof-list")
    assert list(by_line(around)) == list(range(38, 45))
    assert list(by_line(ranged)) == list(range(30, 51))
    assert costliest == around
    assert "comes before" in foo.gdb("prof-list foo.c:50,30")[0].error


def test_the_default_line_is_the_costliest_whose_source_is_found(case, tmp_path):
    heap = case("heap")
    start = (f"directory {tmp_path}", f"prof-load {heap.trace}")
    *_, top, bare = plain_gdb(heap.elf, *start, "prof-top -json -limit 0", "prof-list -json")
    lines = [(it["file"], it["line"]) for it in top.json["rows"] if it["line"]]
    assert (bare.json["file"], bare.json["line"]) == lines[0] and lines[0][0].endswith("heap.c")
    assert bare.json["rows"][0]["text"] is None
    shutil.copy(DATA / "programs" / "runtime.c", tmp_path)
    listed = plain_gdb(heap.elf, *start, "prof-list -json")[-1].json
    assert (listed["file"], listed["line"]) == next(it for it in lines if "runtime.c" in it[0])
    assert listed["rows"][0]["text"]


def test_the_default_instruction_is_the_costliest_whose_file_is_found(case, tmp_path):
    dynamic = case("gem5/heap-x86-dynamic")
    start = f"prof-load -sysroot {tmp_path} {dynamic.trace}"
    *_, top, code = plain_gdb(dynamic.elf, start, "prof-top -json insns", "prof-disas -json")
    ranked = top.json["rows"]
    (asked,) = (it for it in code.json["rows"] if it["asked"])
    assert ranked[0]["module"] != "heap"
    assert asked["pc"] == next(it["pc"] for it in ranked if it["module"] == "heap")
    assert asked["text"].startswith("mov")


def test_removed_lines_are_told_from_those_that_never_ran(case):
    assert by_line(case("sort-O2").ask("prof-list sort.cpp:14"))[15]["state"] == "removed"
    rows = by_line(case("control-O0").ask("prof-list main"))
    assert [rows[line]["state"] for line in (118, 119, 120)] == ["ran", "not_run", "no_code"]
    text = case("sort-O2").gdb("prof-list exchange_sort")[0].out
    (removed,) = (line for line in text.splitlines() if "T held" in line)
    assert removed.split()[:2] == ["removed", "15"]


@pytest.mark.multiarch
def test_disassembly_adds_up_and_marks_the_line(foo):
    function, marked, report, line = foo.ask(
        "prof-disas sum_by_column",
        "prof-disas foo.c:42",
        "prof-func sum_by_column",
        "prof-line foo.c:42",
    )
    assert sum(row["cycles"] for row in function["rows"]) == approx(report["self"]["cycles"])
    assert [row["pc"] for row in marked["rows"] if row["asked"]] == [
        row["pc"] for row in line["insns"]
    ]
    (load,) = (row for row in function["rows"] if row["loads"])
    assert load["text"].startswith("lw") and load["load_misses"] == 769
    ranged = foo.ask(f"prof-disas {load['pc']},+8")["rows"]
    assert [row["line"] for row in ranged][0] == 42 and len(ranged) == 2


@pytest.mark.multiarch
def test_instructions_that_never_ran_are_listed(case):
    rows = case("control-O0").ask("prof-disas main")["rows"]
    assert {row["executions"] for row in rows if row["line"] == 119} == {0}


def test_a_function_with_no_source_can_be_disassembled(case):
    listed, disassembled = case("calls").gdb("prof-list checksum", "prof-disas -json checksum")
    assert "no line information" in listed.error
    assert max(row["executions"] for row in disassembled.json["rows"]) == 5120
