"""An index that a release wrote opens, whole, in this one. tests/data/indexes keeps them."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.cases import DATA, Case, find_case
from support.index_file import version_of, with_room_for
from support.product import CYCLEPROF, cycleprof, plain_gdb, refusal

QUERIES = ("prof-top -limit 0", "prof-top -limit 0 vars", "prof-func main", "prof-line main")


# Version 1 has too little of the machine to simulate, so these come from a simpler model.
SIMULATED = {"causes", "core_causes", "caused_cycles", "stall_cycles", "memory_cycles"}
SIMULATED |= {"culprit", "culprits", "victims", "l2_misses", "l3_misses", "tlb_misses"}


def unsimulated(value):
    if isinstance(value, dict):
        return {key: unsimulated(it) for key, it in value.items() if key not in SIMULATED}
    if isinstance(value, list):
        return sorted(map(unsimulated, value), key=repr)
    return value


def kept(name, folder):
    """A copy, since an index may be brought up to date where it is."""
    return Path(shutil.copyfile(DATA / "indexes" / name, folder / name))


def sort_on_gem5():
    return Case(find_case("sort-O2").elf, DATA / "gem5/sort-rv64/trace.out.xz")


TRACES = [("v1-onikiri.cpx", lambda: find_case("foo")), ("v1-gem5.cpx", sort_on_gem5)]
STORED_CAUSES = {
    "v1-onikiri.cpx": dict(base=10686, memory=9176, branch=4110, frontend=2115, core=5442),
    "v1-gem5.cpx": dict(base=707, memory=149, branch=540, frontend=823, core=522),
}


@pytest.fixture(params=["v1-onikiri.cpx", "v1-gem5.cpx", "v1-perf.cpx"])
def old_index(request, tmp_path, monkeypatch):
    """It is converted where it is."""
    monkeypatch.delenv("CYCLEPROF_INDEX_DIR")
    return kept(request.param, tmp_path)


@pytest.mark.parametrize("name, source", TRACES)
@pytest.mark.multiarch
def test_a_trace_of_version_1_answers_as_its_text_does(tmp_path, name, source):
    index, new = kept(name, tmp_path), source()
    old = Case(new.elf, index)
    assert version_of(index.read_bytes()) == 1
    checked = cycleprof("index", index, "--elf", new.elf)
    assert checked.returncode == 0 and "damaged" not in checked.stderr
    assert unsimulated(old.ask(*QUERIES)) == unsimulated(new.ask(*QUERIES))
    summary = old.ask("prof-summary")
    assert sum(summary["causes"].values()) + summary["unattributed_cycles"] == summary["cycles"]
    assert summary["l2_misses"] is None
    assert "cannot be simulated" in old.gdb("prof-whatif -perfect l2")[0].error
    steps = ("break main", "run", "stepi 500", "info registers", "backtrace", "reverse-stepi")
    replayed = [it.out for it in old.gdb(*steps)]
    assert replayed == [it.out for it in new.gdb(*steps)] and "Breakpoint 1, main" in replayed[1]


def test_samples_of_version_1(tmp_path):
    _, top = plain_gdb(
        None, f"prof-load {kept('v1-perf.cpx', tmp_path)}", "prof-top -json functions"
    )
    rows = {it["name"]: (it["samples"], it["value"]) for it in top.json["rows"]}
    assert rows == {name: (3, 3000) for name in ("f0", "f1", "f2")}


@pytest.mark.parametrize("name, source", TRACES)
def test_with_no_elf_it_keeps_its_names_and_has_no_wrong_paths(tmp_path, name, source):
    subjects = ("lines", "functions", "vars", "loops")
    queries = ["prof-summary -json", *(f"prof-top -json -limit 0 {it}" for it in subjects)]
    _, *replies = plain_gdb(None, f"prof-load {kept(name, tmp_path)}", *queries)
    (summary, *rankings) = (it.json for it in replies)
    (fresh, *expected) = (it.json for it in source().gdb(*queries))
    assert unsimulated(rankings) == unsimulated(expected)
    assert summary["causes"] == STORED_CAUSES[name]
    assert "main" in [it["name"] for it in rankings[1]["rows"]]
    assert (summary["tells"]["wrong_paths"], fresh["tells"]["wrong_paths"]) == (False, True)
    for key in ("cycles", "flushed_ops", "simulator", "replay", "windows", "warnings"):
        assert summary[key] == fresh[key]


@pytest.mark.multiarch
def test_one_that_was_converted_with_no_elf_replays_with_it(tmp_path, foo):
    cycleprof("index", kept("v1-onikiri.cpx", tmp_path), "-o", tmp_path / "new.cpx", check=True)
    steps = ("break foo.c:42", "ignore 1 70", "run", 'printf "%d %d %d", row, sum, data[3][5]')
    *_, values = Case(foo.elf, tmp_path / "new.cpx").gdb(*steps)
    assert values.out == "6 203106 305"


def test_it_is_converted_once(old_index):
    assert cycleprof("index", old_index).returncode == 0
    converted = old_index.stat()
    assert version_of(old_index.read_bytes()) == 2
    assert cycleprof("index", old_index).returncode == 0
    assert old_index.stat().st_ino == converted.st_ino
    assert os.listdir(old_index.parent) == [old_index.name]


def test_a_read_only_index_is_left_alone(old_index):
    before = old_index.read_bytes()
    old_index.chmod(0o444)
    _, summary = plain_gdb(None, f"prof-load {old_index}", "prof-summary -json")
    assert old_index.read_bytes() == before
    assert version_of(Path(summary.json["index"]).read_bytes()) == 2


def test_a_full_disk_leaves_the_old_index(old_index):
    before = old_index.read_bytes()
    cycleprof("index", old_index, check=True)
    size = old_index.stat().st_size
    old_index.write_bytes(before)
    for room in (0, size // 10, size // 2, size - 100):
        assert "Cannot write" in refusal("index", old_index, **with_room_for(room))
        assert old_index.read_bytes() == before and os.listdir(old_index.parent) == [old_index.name]


def test_a_kill_leaves_the_old_index_or_the_new(old_index):
    before, began = old_index.read_bytes(), time.monotonic()
    cycleprof("index", old_index, check=True)
    duration, after = time.monotonic() - began, old_index.read_bytes()
    for step in range(20):
        old_index.write_bytes(before)
        with subprocess.Popen([CYCLEPROF, "index", old_index], stdout=subprocess.DEVNULL) as it:
            time.sleep(duration * step / 20)
            it.kill()
        assert old_index.read_bytes() in (before, after)
