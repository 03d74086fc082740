"""The answers that a long run's index has ready are those of a scan."""

import pytest

from support.cases import Case, find_case
from support.long_runs import index_repeats

QUERIES = {
    "foo": (
        *(f"prof-line foo.c:{line}" for line in (42, 60, 76, 83, 97)),
        "prof-line -misses -limit 40 foo.c:71",
        "prof-line -limit 3000 foo.c:54",
        *(f"prof-var {name}" for name in ("data", "particles", "node", "seed", "heads")),
        "prof-var -misses -limit 200 node",
        "prof-var -by set data",
        "prof-var particles[3]",
        *(f"prof-func {name}" for name in ("main", "malloc", "next_random", "walk_list")),
        "prof-func -limit 100 malloc",
        "prof-top -limit 0 loops",
    ),
    "control-O2": (
        *(f"prof-func -limit 20 {name}" for name in ("main", "ping", "pong", "weigh", "twice")),
        *(f"prof-func {name}" for name in ("leap", "is_odd", "twice<int>", "leaf", "_start")),
        *(f"prof-line control.cpp:{line}" for line in (23, 30, 45)),
        "prof-top -limit 0 loops",
    ),
}
REPEATS = {"foo": 6, "control-O2": 110}


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    made = {}

    def make(name):
        index = tmp_path_factory.mktemp("long") / "long.cpx"
        return index_repeats(find_case(name), REPEATS[name], index)

    return lambda name: made.get(name) or made.setdefault(name, make(name))


def ready_and_scanned(queries):
    """A window of time, even all of it, makes a query scan."""
    return [
        f"{command} -json {window} {rest}"
        for command, rest in (query.split(" ", 1) for query in queries)
        for window in ("", "-cycles 0..")
    ]


@pytest.mark.parametrize("name", QUERIES)
def test_whole_run_answers(long_run, name):
    replies = long_run(name).gdb(*ready_and_scanned(QUERIES[name]))
    for query, ready, scanned in zip(QUERIES[name], replies[::2], replies[1::2]):
        assert ready.json == scanned.json, query


@pytest.mark.parametrize("cycle", [9000, 100_000, 180_000])
@pytest.mark.multiarch
def test_pages_of_history_around_now(long_run, cycle):
    queries = ["prof-line foo.c:42", "prof-line foo.c:97", "prof-line -misses foo.c:71"]
    queries += ["prof-var data", "prof-var -misses node", "prof-var -limit 30 seed"]
    _, *replies = long_run("foo").gdb(f"prof-goto {cycle}", *ready_and_scanned(queries))
    for query, ready, scanned in zip(queries, replies[::2], replies[1::2]):
        assert ready.json["now"] and ready.json == scanned.json, query


def test_totals_of_a_window_are_those_of_a_scan(long_run):
    """A named range, even one that nothing touches, keeps a query from the segments' totals."""
    run = long_run("control-O2")
    cycles = int(run.ask("prof-summary")["cycles"])
    windows = ["2..", f"..{cycles - 9}", f"{cycles // 9}..{cycles * 8 // 9}"]
    queries = [
        f"prof-top -json -limit 0 -cycles {window} {what}"
        for window in windows
        for what in ("insns", "vars")
    ]
    replies = run.gdb(*queries, "prof-name -range 1,+1 nothing", *queries)
    for query, ready, scanned in zip(queries, replies, replies[len(queries) + 1 :]):
        assert ready.json["rows"] and ready.json == scanned.json, query


def test_ready_answers_leave_far_blocks_unread(long_run, tmp_path):
    run = long_run("foo")
    data = bytearray(run.trace.read_bytes())
    # Records come first in the file, and this is among the later ones.
    data[len(data) * 2 // 5] ^= 0xFF
    (tmp_path / "hurt.cpx").write_bytes(data)
    queries = ["prof-line foo.c:42", "prof-var data", "prof-var node", "prof-var particles"]
    queries += ["prof-func fill_data -limit 1", "prof-top loops"]
    replies = Case(run.elf, tmp_path / "hurt.cpx").gdb(*ready_and_scanned(queries))
    assert all(reply.json["coverage"]["whole_run"] for reply in replies[::2])
    assert all("damaged" in reply.error for reply in replies[1::2])
