"""An index that a release wrote opens, whole, in this one. tests/data/indexes keeps them."""

import shutil

import pytest

from support.cases import DATA, Case, find_case
from support.product import cycleprof, plain_gdb

QUERIES = ("prof-top -limit 0", "prof-top vars", "prof-func main", "prof-line main")


def kept(name, folder):
    """A copy, since an index may be brought up to date where it is."""
    return shutil.copy(DATA / "indexes" / name, folder)


def sort_on_gem5():
    return Case(find_case("sort-O2").elf, DATA / "gem5/sort-rv64/trace.out.xz")


@pytest.mark.parametrize(
    "name, source", [("v1-onikiri.cpx", lambda: find_case("foo")), ("v1-gem5.cpx", sort_on_gem5)]
)
@pytest.mark.multiarch
def test_a_trace_of_version_1_answers_as_its_text_does(tmp_path, name, source):
    index, new = kept(name, tmp_path), source()
    old = Case(new.elf, index)
    assert (DATA / "indexes" / name).read_bytes()[8:12] == b"\1\0\0\0"
    checked = cycleprof("index", index, "--elf", new.elf)
    assert checked.returncode == 0 and "damaged" not in checked.stderr
    assert old.ask(*QUERIES) == new.ask(*QUERIES)
    steps = ("break main", "run", "stepi 500", "info registers", "backtrace", "reverse-stepi")
    replayed = [it.out for it in old.gdb(*steps)]
    assert replayed == [it.out for it in new.gdb(*steps)] and "Breakpoint 1, main" in replayed[1]


def test_samples_of_version_1(tmp_path):
    _, top = plain_gdb(
        None, f"prof-load {kept('v1-perf.cpx', tmp_path)}", "prof-top -json functions"
    )
    rows = {it["name"]: (it["samples"], it["value"]) for it in top.json["rows"]}
    assert rows == {name: (3, 3000) for name in ("f0", "f1", "f2")}
