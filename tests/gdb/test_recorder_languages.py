"""The recorder on C++, Fortran and OpenMP programs, each long enough to be sampled."""

import pytest

from support.recorder import build, needs_recorder, record

pytestmark = needs_recorder


def recorded(folder, source, *options, **more):
    program = build(folder, f"recorder/{source}", *options)
    return record(program.with_suffix(".cpx"), program, **more)


def test_a_maps_nodes_and_its_values_get_their_stalls(tmp_path):
    recording = recorded(tmp_path, "book.cpp")
    rows = recording.ask("prof-top vars")["rows"][:3]
    assert [(it["kind"], it["line"]) for it in rows] == [("heap", 19), ("heap", 18), ("heap", 16)]
    orders = recording.ask("prof-var -alloc book.cpp:16")
    assert "Order" in orders["type"] and orders["blocks"] == 200_000
    assert recording.ask("prof-func lookup")["calls"] == 1
    line = recording.ask("prof-line book.cpp:27")
    assert sum(it["loads"] for it in line["latencies"]) == line["loads"]


def test_a_fortran_loop_in_the_wrong_order(tmp_path):
    recording = recorded(tmp_path, "jacobi.f90")
    objects = recording.ask("prof-top vars")["rows"][:2]
    assert {it["name"]: it["size"] for it in objects} == {
        "grid::old": 8 << 20,
        "grid::new": 8 << 20,
    }
    finding = recording.ask("prof-why")["findings"][0]
    assert (finding["line"], finding["stride"]) == (11, 8192)
    assert "interchange the loops" in finding["advice"].lower()
    assert recording.ask("prof-func sweep")["calls"] == 20
    inner = next(it for it in recording.ask("prof-top loops")["rows"] if it["line"] == 10)
    # No window holds a whole pass of that loop.
    assert inner["min_trips"] is inner["max_trips"] is None
    assert recording.ask("prof-var new")["size"] == 8 << 20
    assert inner["iterations"] == pytest.approx(20 * 1022 * 1022, rel=0.05)
    assert inner["entries"] == pytest.approx(20 * 1022, rel=0.1)
    saved, (low, high) = map(
        recording.ask("prof-whatif -pad grid::old:64").get, ("saved_cycles", "saved_range")
    )
    assert low <= saved <= high and high - low < 0.2 * recording.ask("prof-summary")["cycles"]


def test_openmp_threads_share_a_line_and_walk_a_column(tmp_path):
    recording = recorded(tmp_path, "openmp.c", "-fopenmp", env={"OMP_NUM_THREADS": 2})
    findings = {it["object"]: it for it in reversed(recording.ask("prof-why")["findings"])}
    assert findings["counts"]["kind"] == "false_sharing"
    assert findings["counts"]["fixes"][0]["whatif"] == "-align counts:64"
    assert (findings["b"]["line"], findings["b"]["stride"]) == (11, 8192)
    line = recording.ask("prof-line openmp.c:11")
    assert line["executions"] == 30 << 20 and line["causes"]["frontend"] < 0.02 * line["cycles"]
    loops = recording.ask("prof-top loops")["rows"]
    assert max(it["cycles"] for it in loops if it["line"] == 10) >= line["cycles"]
    (shared,) = recording.ask("prof-var counts")["sharing"]
    assert sum(it["stores"] for it in shared["users"]) == pytest.approx(100e6, rel=0.1)
