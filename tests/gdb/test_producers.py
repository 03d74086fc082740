"""Onikiri's other dump, other cores' logs, and runs of several programs or cores."""

import gzip
import re
import shutil

import pytest

from support.cases import CORPUS, DATA, Case
from support.gem5 import text_of
from support.product import cycleprof, plain_gdb

MEASURED = ("cycles", "instructions", "loads", "stores", "load_misses", "mispredicts")
# How each writer labels an op, given its PC and its mnemonic.
LABELS = {
    "VexiiRiscv": "{0:08X} : {1} a0, a1",
    "Coreblocks": "{0:08x}: {1} a0, a1",
    "SoomRV": "[123456]{0:08x} (00a58533): {1} a0, a1",
    "Bluespec": "0x{0:08x}: ",
    "Bluespec, in words": "PC {0:08x}",
    "a converter": "{0:x}:{1} a0, a1",
}


def public(name):
    return CORPUS / "public" / name if (CORPUS / "public").is_dir() else pytest.skip("no corpus")


def by_address(trace, *queries, options=""):
    commands = ["{} -json {}".format(*(it + " ").split(" ", 1)) for it in queries]
    return [it.json for it in plain_gdb(None, f"prof-load {options} {trace}", *commands)[1:]]


def picked(answer, keys=MEASURED):
    return {key: answer[key] for key in keys}


def relabelled(case, path, label):
    """Onikiri's log of a real run, in another core's words."""
    text = re.sub(
        r"(?m)^(L\t\d+\t0\t)([0-9a-f]+) (?:.* = )?([\w.]+).*",
        lambda it: it[1] + label.format(int(it[2], 16), {"j": "jal"}.get(it[3], it[3])),
        text_of(case),
    )
    path.write_text(re.sub(r"(?m)^E\t.*\n", "", text))
    return path


def test_the_dump_gives_the_figures_of_the_kanata_log(case):
    queries = ("prof-summary", "prof-top -limit 0 lines", "prof-top -limit 0 vars")
    dump, log = (case(it).ask(*queries) for it in ("sort-dump", "sort-O2"))
    keys = (*MEASURED, "line_fills", "causes")
    assert picked(dump[0], keys) == picked(log[0], keys) and dump[0]["warnings"] == []
    keys += ("line", "caused_cycles")
    assert [picked(it, keys) for it in dump[1]["rows"]] == [
        picked(it, keys) for it in log[1]["rows"]
    ]
    assert dump[2]["rows"] == log[2]["rows"]


@pytest.mark.parametrize("has_addresses", [True, False])
def test_the_start_of_a_dump(tmp_path, has_addresses):
    log = Case.in_folder(DATA / "onikiri" / "sort-O2")
    dump = Case(log.elf, log.folder / "dump-start.c0.txt.xz")
    if not has_addresses:
        (tmp_path / "dump.txt").write_text(re.sub(r"Mem: \S+\t", "", text_of(dump)))
        shutil.copy(log.folder / "result.xml", tmp_path)
        dump = Case(log.elf, tmp_path / "dump.txt")
    ours, theirs = (it.ask("prof-stat -cycles 0..1600") for it in (dump, log))
    assert picked(ours) == picked(theirs) and ours["instructions"] > 100
    assert ours["line_fills"] == (theirs["line_fills"] if has_addresses else None)


def test_rsd():
    trace = public("rsd-dhrystone/kanata-sample-2.log.gz")
    summary, top, byte = by_address(
        trace, "prof-summary", "prof-top -limit 0 insns", "prof-var -range 0x2521,+1"
    )
    assert summary["instructions"] == 3626 and summary["warnings"] == []
    assert (summary["flushed_ops"], summary["unfinished_ops"]) == (374, 41)
    text = gzip.decompress(trace.read_bytes()).decode()
    marked = set(re.findall(r"(?m)^L\t(\d+)\t1\t.*D\$-miss", text))
    retired = set(re.findall(r"(?m)^R\t(\d+)\t\d+\t0", text))
    assert len(marked) == 13 and summary["load_misses"] == len(marked & retired)
    assert sum(it["instructions"] for it in top["rows"]) == 3626
    assert byte["load_misses"] == 1 and byte["history"][0]["pc"] == "0x211c"


def test_a_fork_of_gem5_that_adds_the_class():
    (summary,) = by_address(public("uscope/reference.out"), "prof-summary")
    assert summary["instructions"] == 135
    assert summary["flushed_ops"] == 198 - 135
    assert summary["loads"] > 0 and summary["load_misses"] is None


@pytest.mark.parametrize("writer", LABELS)
def test_other_writers_give_time_by_line(case, tmp_path, writer):
    sort = case("sort-O2")
    run = Case(sort.elf, relabelled(sort, tmp_path / "core.log", LABELS[writer]))
    summary, line = run.ask("prof-summary", "prof-line sort.cpp:14")
    original = sort.ask("prof-summary")
    keys = ("cycles", "instructions", "loads", "stores")
    assert picked(summary, keys) == picked(original, keys) and line["executions"] == 276
    assert summary["load_misses"] is None and summary["mispredicts"] is None


def test_a_mapping_gives_an_unknown_core_its_figures(case, tmp_path):
    sort = case("sort-O2")
    trace = relabelled(sort, tmp_path / "core.log", "{1} at={0:x};")
    refusal = cycleprof("index", trace)
    assert refusal.returncode == 1 and re.search(r"core.log:\d+: no PC .*--map", refusal.stderr)
    (tmp_path / "core.map").write_text(
        "# Our core\npc = at={};\naddress = [addr: {}]\nmiss-stage = Xlm\n"
        "mispredict-stage = Xbm\ndispatch = D\ncommit = Cm\n"
    )
    cache = "l1d.size=32KiB,l1d.ways=4,l1d.line=64"
    load = f"prof-load -map {tmp_path}/core.map -set {cache} {trace}"
    rows = plain_gdb(sort.elf, load, "prof-top -json -limit 0 lines")[1].json["rows"]
    keys = ("line", "cycles", "instructions", "loads", "stores", "mispredicts", "line_fills")
    original = sort.ask("prof-top -limit 0 lines")["rows"]
    assert [picked(it, keys) for it in rows] == [picked(it, keys) for it in original]


@pytest.mark.parametrize(
    "text, words",
    [("pc = at=", "core.map:1: pc needs {}"), ("\ncomit = Cm", 'core.map:2: "comit" is no key')],
)
def test_a_bad_mapping_is_refused(case, tmp_path, text, words):
    (tmp_path / "core.map").write_text(text)
    load = f"prof-load -map {tmp_path}/core.map {case('sort-O2').trace}"
    assert words in plain_gdb(None, load)[0].error


def test_a_label_may_come_after_its_op_retires(tmp_path):
    ops = "".join(
        f"I\t{n}\t{n}\t 0\nS\t{n}\t0\tF\nC\t2\nR\t{n}\t{n}\t0\nL\t{n}\t0\t{4096 + 4 * n:08x}: lw\n"
        for n in range(3)
    )
    (tmp_path / "late.log").write_text("Kanata 0004\n" + ops)
    (top,) = by_address(tmp_path / "late.log", "prof-top insns")
    assert {it["pc"]: it["loads"] for it in top["rows"]} == {"0x1000": 1, "0x1004": 1, "0x1008": 1}


def test_each_thread_may_have_its_own_elf(case, tmp_path, monkeypatch):
    # An index keeps the further ELFs that it was given.
    monkeypatch.setenv("CYCLEPROF_INDEX_DIR", str(tmp_path))
    smt = case("smt")
    load = f"prof-load -elf {smt.folder / 'sort'} {smt.trace}"
    replies = plain_gdb(
        smt.folder / "heap",
        load,
        "prof-summary -json",
        "prof-top -json -limit 0 -thread 1 lines",
        "prof-var -json -alloc heap.c:29",
    )
    summary, top, block = (it.json for it in replies[1:])
    counts = [it["instructions"] for it in summary["threads"]]
    assert counts == pytest.approx([11943, 2271], abs=1) and summary["warnings"] == []
    assert [
        it["executions"] for it in top["rows"] if it["line"] == 14 and "sort" in it["file"]
    ] == [276]
    assert (block["stores"], block["loads"]) == (1000, 1000)


@pytest.mark.multiarch
def test_a_replay_lists_the_thread_of_another_program_and_does_not_stop_in_it(case):
    replies = case("smt").gdb(
        "break fill", "run", "info threads", "continue", "continue", "print count", "continue"
    )
    assert re.search(r"-thread 0\) +fill .*\n.*-thread 1, another process", replies[2].out)
    assert replies[5].out == "$1 = 100\n" and "No more reverse" in replies[6].out


def test_one_file_for_each_core(case):
    heap, sort = case("heap"), case("sort-O2")
    load = f"prof-load -elf {sort.elf} -cores {sort.trace} {heap.trace}"
    both = plain_gdb(heap.elf, load, "prof-summary -json")[1].json
    keys = (*MEASURED[1:], "line_fills", "causes")
    alone = [picked(it.ask("prof-summary"), keys) for it in (heap, sort)]
    assert [picked(it, keys) for it in both["threads"]] == alone
    twice = plain_gdb(heap.elf, f"prof-load -cores {heap.trace} {heap.trace}")[0]
    assert "given twice" in twice.error
