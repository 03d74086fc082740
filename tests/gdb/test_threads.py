"""Several hardware threads: what shares are of, and the code of a program that is not GDB's."""

import pytest

from support.cases import DATA
from support.product import plain_gdb


@pytest.fixture
def two_programs(case, tmp_path, monkeypatch):
    """Thread 0 ran heap, which is GDB's, and thread 1 sort, at the same addresses."""
    monkeypatch.setenv("CYCLEPROF_INDEX_DIR", str(tmp_path))
    smt = case("smt")
    start = (f"directory {DATA / 'programs'}", f"prof-load -elf {smt.folder / 'sort'} {smt.trace}")
    return lambda *commands: plain_gdb(smt.folder / "heap", *start, *commands)[2:]


@pytest.mark.parametrize("thread", ["", "-thread 1"])
def test_every_view_takes_shares_of_the_cycles_that_threads_ran(case, thread):
    queries = ("prof-summary", "prof-stat", "prof-why", "prof-top -limit 0")
    summary, *_, top = answers = case("smt").ask(*(f"{it} {thread}" for it in queries))
    ran = sum(row["cycles"] for row in top["rows"])
    assert [it["coverage"]["cycles"] for it in answers] == pytest.approx([ran] * 4, abs=0.01)
    assert summary["cycles"] == 8463 and summary["unattributed_cycles"] > 4000
    threads = len(summary["threads"])
    assert ran + summary["unattributed_cycles"] == pytest.approx(8463 * threads, abs=0.01)


def test_a_short_thread_has_its_cpi_without_the_wait(case):
    text, summary = case("smt").gdb("prof-summary -thread 1", "prof-summary -json -thread 1")
    ran = summary.json["cycles"] - summary.json["unattributed_cycles"]
    assert f"CPI {ran / summary.json['instructions']:.2f} without those" in text.out


@pytest.mark.multiarch
def test_another_program_is_never_disassembled_as_ours(two_programs):
    refused = ("sort.cpp:14", "-thread 1", "-thread 1 heap.c:main", "demo::exchange_sort")
    *replies, shared = two_programs(*(f"prof-disas {it}" for it in (*refused, "-json malloc")))
    assert all("Thread 1 ran another program" in reply.error for reply in replies)
    assert "main at heap.c:28 or main at sort.cpp:25" in two_programs("prof-disas main")[0].error
    assert {row["file"] for row in shared.json["rows"]} == {"./runtime.c"}


def test_another_program_has_its_source(two_programs):
    listed, line = two_programs("prof-list -thread 1", "prof-line sort.cpp:14")
    text = (DATA / "programs" / "sort.cpp").read_text().splitlines()[13].strip()
    assert text in listed.out and text in line.out


def test_findings_in_another_program_lead_to_that_program(two_programs):
    findings = two_programs("prof-why -json")[0].json["findings"]
    commands = [it["command"] for it in findings if it["thread"] == 1]
    assert len(commands) > 1 and all(" -thread 1 " in it for it in commands)
    assert all(reply.out and not reply.err for reply in two_programs(*commands))
