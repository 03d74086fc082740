"""prof-stat, prof-focus and the ranking of loops."""

import pytest

from support.product import plain_gdb

approx = pytest.approx
CONTROL = ("control-O0", "control-O2")


def loops(run, *options):
    rows = run.ask(f"prof-top -limit 0 {' '.join(options)} loops")["rows"]
    return {row["line"]: row for row in rows}


def test_rates_need_a_clock(foo):
    plain, given, _, chosen, overridden = foo.gdb(
        "prof-stat -json",
        "prof-stat -json -clock 2GHz",
        "set prof clock 500 MHz",
        "prof-stat -json",
        "prof-stat -json -clock 2e9",
    )
    stat = plain.json
    assert (stat["cycles"], stat["instructions"]) == (31548, 25929)
    assert stat["cpi"] == approx(31548 / 25929) and stat["ipc"] == approx(25929 / 31548)
    assert (stat["mips"], stat["mflops"], stat["seconds"]) == (None, None, None)
    assert given.json["mips"] == approx(25929 / 31548 * 2000) == overridden.json["mips"]
    assert given.json["mflops"] == approx(stat["flops"] / 31548 * 2000) and stat["flops"] == 384
    assert chosen.json["mips"] == approx(25929 / 31548 * 500)


@pytest.mark.parametrize("clock", ["2", "fast", "0GHz", "2GB"])
def test_a_clock_is_never_guessed(foo, clock):
    for reply in foo.gdb(f"prof-stat -clock {clock}", f"set prof clock {clock}"):
        assert "2GHz" in reply.error


@pytest.mark.parametrize("name", ["matmul-ijk", "matmul-ikj"])
def test_the_flops_of_a_function_and_of_its_call(case, name):
    by_name, by_lines = case(name).ask(
        "prof-stat -func multiply -clock 1GHz", "prof-stat -from matmul.c:24 -to matmul.c:25"
    )
    assert by_name["flops"] == by_lines["flops"] == 16000
    assert by_name["mflops"] == approx(16000 / by_name["cycles"] * 1000)
    assert by_lines["instructions"] == by_name["instructions"] + 1


@pytest.mark.parametrize("name", CONTROL)
def test_a_function_as_a_region_is_its_inclusive_cost(case, name):
    for function, passes in (("ping", 1), ("weigh", 6), ("leaf", 33)):
        stat, report = case(name).ask(f"prof-stat -func {function}", f"prof-func {function}")
        assert {key: stat[key] for key in report["inclusive"]} == report["inclusive"]
        assert stat["passes"] == passes


def test_passes_between_lines(case):
    body, early, each, before, after, whole = case("control-O0").ask(
        "prof-stat -from control.cpp:100 -to control.cpp:102",
        "prof-stat -from control.cpp:98 -to control.cpp:102",
        "prof-stat -from control.cpp:30 -to control.cpp:30",
        "prof-stat -to ping",
        "prof-stat -from ping",
        "prof-summary",
    )
    lines = case("control-O0").ask("prof-line control.cpp:100", "prof-line control.cpp:101")
    assert (body["passes"], body["partial_passes"]) == (2, 0)
    assert body["cycles"] == approx(sum(it["cycles"] for it in lines))
    assert (early["passes"], early["partial_passes"]) == (4, 2)
    assert early["instructions"] < case("control-O0").ask("prof-func maybe")["self"]["instructions"]
    assert each["passes"] == 6
    assert before["instructions"] + after["instructions"] == whole["instructions"]


def test_library_code_is_set_apart(case):
    stat = case("sort-O2").ask("prof-stat -limit 0")
    parts = [stat["own"], *stat["other_functions"]]
    assert sum(it["instructions"] for it in parts) == stat["instructions"]
    stat = case("calls").ask("prof-stat")
    assert [it["name"] for it in stat["other_functions"]] == ["checksum", "_start"]
    assert stat["own"]["cycles"] < stat["cycles"] / 2


def test_a_focus_limits_every_query_until_it_ends(foo, tmp_path):
    replies = foo.gdb(
        "prof-focus sum_by_column",
        *(f"prof-{it}" for it in ("summary -json", "top -json -limit 0", "var -json data")),
        *(f"prof-{it}" for it in ("line -json foo.c:34", "why -json", "top -json loops")),
        "prof-top",
        "set prof allocators malloc",
        "prof-focus -json",
        "prof-focus -off",
        "prof-var -json data",
        # An index remembers its allocators, so no other test may get this one.
        env={"CYCLEPROF_INDEX_DIR": tmp_path},
    )
    summary, top, data, elsewhere, why, ranked = (it.json for it in replies[1:7])
    expected = foo.expected["functions"]["sum_by_column"]
    assert replies[0].out == "" and "sum_by_column" in replies[0].err
    assert summary["cycles"] == approx(expected["cycles"], abs=0.01)
    assert {row["function"] for row in top["rows"] + ranked["rows"]} == {"sum_by_column"}
    assert (data["loads"], data["stores"], elsewhere["instructions"]) == (1024, 0, 0)
    assert {it["function"] for it in why["findings"]} == {"sum_by_column"}
    assert "Focus: calls of sum_by_column" in replies[7].out
    assert replies[9].json["focus"] == "calls of sum_by_column"
    assert replies[11].json["loads"] == 2048


def test_a_focus_on_cycles_is_that_window(foo):
    window, _, focused, outside = foo.gdb(
        "prof-top -json -cycles 1000..9000",
        "prof-focus -cycles 1000..9000",
        "prof-top -json",
        "prof-top -cycles 9500..",
    )
    assert focused.json["rows"] == window.json["rows"]
    assert "outside the focus" in outside.error


def test_an_empty_focus_is_refused_and_a_load_ends_one(case):
    run = case("control-O2")
    _, empty, kept, _, ended = run.gdb(
        "prof-focus leaf",
        "prof-focus unused",
        "prof-focus -json",
        f"prof-load {run.trace}",
        "prof-focus -json",
    )
    assert "Nothing runs" in empty.error
    assert (kept.json["passes"], ended.json["focus"]) == (33, None)


def test_trip_counts_and_nesting(foo):
    found = loops(foo)
    counts = {line: (found[line]["entries"], found[line]["trips"]) for line in (40, 41, 59, 70, 82)}
    assert counts == {40: (1, 16), 41: (16, 64), 59: (1, 288), 70: (1, 288), 82: (1, 256)}
    outer, inner = found[40], found[41]
    assert outer["cycles"] == approx(outer["self_cycles"] + inner["cycles"])
    assert inner["cycles_per_iteration"] == approx(inner["cycles"] / 1024)
    assert (outer["depth"], inner["depth"], inner["loads"]) == (1, 2, 1024)
    assert found[59]["cycles"] > found[59]["self_cycles"] + 288


@pytest.mark.parametrize("name", CONTROL)
def test_trips_do_not_depend_on_where_the_test_is(case, name):
    found = loops(case(name))
    counts = {
        line: tuple(found[line][key] for key in ("entries", "iterations", "min_trips", "max_trips"))
        for line in (17, 23, 29)
    }
    assert counts == {17: (1, 50, 50, 50), 23: (6, 27, 2, 7), 29: (1, 6, 6, 6)}


@pytest.mark.parametrize("name", ["sort-O0", "sort-O2"])
def test_the_loops_of_a_template(case, name):
    found = loops(case(name))
    assert (found[12]["iterations"], found[13]["iterations"]) == (23, 276)


def test_a_loop_that_the_trace_starts_in(case):
    found = loops(case("foo-skipped"))
    assert (found[40]["depth"], found[41]["depth"], found[41]["max_trips"]) == (1, 2, 64)


def test_with_no_elf_loops_and_findings_go_by_address(case, tmp_path):
    run = case("control-O0")
    ranked, insns, why = (
        reply.json
        for reply in plain_gdb(
            None,
            f"prof-load {run.trace}",
            "set prof why-cause 1",
            "set prof why-finding 1",
            *(
                f"prof-{it}"
                for it in ("top -json -limit 0 loops", "top -json -limit 0", "why -json")
            ),
            env={"CYCLEPROF_INDEX_DIR": tmp_path},
        )[3:]
    )
    # Only the ELF shows that the longjmp to line 61 leaves calls, and so makes it a loop.
    named = {it["pc"] for line, it in loops(run).items() if line != 61}
    assert {it["pc"] for it in ranked["rows"]} == named
    caused = {it["pc"]: it["caused_cycles"] for it in insns["rows"]}
    blamed = [it for it in why["findings"] if it["cause"] in ("memory", "branch")]
    assert blamed and all(it["cycles"] == caused[it["pc"]] for it in blamed)
