"""prof-func: calls, their costs, callers and callees."""

import statistics

import pytest

from support.cases import names_with

approx = pytest.approx
CONTROL = ("control-O0", "control-O2")
CALLS = {
    "leaf": 33,
    "clamp": 50,
    "weigh": 6,
    "is_even": 5,
    "is_odd": 5,
    "ping": 4,
    "pong": 3,
    "leap": 3,
    "doomed": 2,
    "twice": 2,
    "maybe": 4,
    "main": 1,
    "unused": 0,
}


def functions(run, *names):
    return run.ask(*(f"prof-func -limit 0 {name}" for name in names), "prof-summary")[:-1]


def arguments(call):
    return {it["name"]: it["value"] for it in call["arguments"]}


def by_name(rows):
    return {row["name"]: row for row in rows}


@pytest.mark.parametrize("name", sorted(set(names_with("expected.json")) - {"smt"}))
def test_self_cost_is_the_independent_reading(case, name):
    run = case(name)
    costliest = sorted(run.expected["functions"].items(), key=lambda it: -it[1]["cycles"])[:4]
    for (_, expected), report in zip(costliest, functions(run, *dict(costliest))):
        own = report["self"]
        if report["inlined_calls"] == 0 and len(report["instances"]) == 1:
            assert own["cycles"] == approx(expected["cycles"], abs=0.01), report["name"]
            assert own["instructions"] == expected["instructions"]
        assert report["inclusive"]["cycles"] >= expected["cycles"] - 0.01


@pytest.mark.parametrize("name", CONTROL)
def test_calls_are_counted_and_costs_add_up(case, name):
    reports = functions(case(name), *CALLS)
    assert {key: it["calls"] for key, it in zip(CALLS, reports)} == CALLS
    for report in reports:
        inclusive = report["inclusive"]["cycles"]
        assert len(report["per_call"]) == report["calls"]
        assert sum(it["calls"] for it in report["callers"]) == report["calls"]
        assert sum(it["cycles"] or 0 for it in report["callers"]) == approx(inclusive)
        assert sum(it["self_cycles"] for it in report["tree"]) == approx(inclusive)
        assert report["partial_calls"] == 0


@pytest.mark.parametrize("name", CONTROL)
def test_the_entry_point_covers_the_run(case, name):
    start, summary = case(name).ask("prof-func _start", "prof-summary")
    assert start["inclusive"]["instructions"] == summary["instructions"]
    assert start["inclusive"]["cycles"] + summary["unattributed_cycles"] == summary["cycles"]
    assert start["partial_calls"] == 1 and start["call_cycles"] is None


@pytest.mark.parametrize("name", CONTROL)
def test_a_recursion_counts_once(case, name):
    ping, pong, even, odd = functions(case(name), "ping", "pong", "is_even", "is_odd")
    for report in (ping, pong, even, odd):
        cycles = [call["cycles"] for call in report["per_call"]]
        assert report["inclusive"]["cycles"] == approx(cycles[0])
        assert cycles == sorted(cycles, reverse=True)
        assert report["recursive_calls"] == report["calls"] - 1
    assert [arguments(call)["depth"] for call in ping["per_call"]] == ["3", "2", "1", "0"]
    assert by_name(ping["callees"])["leaf"]["calls"] == 4
    own = even["self"]["instructions"] + odd["self"]["instructions"]
    assert even["inclusive"]["instructions"] == own
    assert odd["callers"][0]["tail_call"] == (name == "control-O2")


@pytest.mark.parametrize("name", CONTROL)
@pytest.mark.parametrize("outer, inner", [("survive_leap", "leap"), ("catcher", "doomed")])
def test_an_abandoned_call_ends_where_control_lands(case, name, outer, inner):
    landed, left = functions(case(name), outer, inner)
    assert all(call["unwound"] for call in left["per_call"])
    assert not landed["per_call"][0]["unwound"]
    assert {it["name"]: it["calls"] for it in landed["callees"]} == {
        inner: left["calls"],
        "leaf": 1,
    }
    assert "leaf" not in by_name(left["tree"])


@pytest.mark.parametrize("name", CONTROL)
def test_an_inlined_function_has_calls_and_callees(case, name):
    weigh, caller = functions(case(name), "weigh", "weigh_prefixes")
    sizes = [call["instructions"] for call in weigh["per_call"]]
    assert weigh["inlined_calls"] == 6 and sizes[1:] == sorted(set(sizes[1:]))
    assert [(it["name"], it["calls"]) for it in weigh["callees"]] == [("leaf", 27)]
    assert [(it["name"], it["line"]) for it in weigh["callers"]] == [("weigh_prefixes", 30)]
    assert caller["inlined"] == weigh["self"]
    assert caller["callees"][0]["inlined"] and caller["callees"][0]["calls"] == 6


@pytest.mark.parametrize("name", CONTROL)
def test_overloads_templates_and_arguments(case, name):
    run = case(name)
    whole, real, both, one = functions(
        run, "scale(int)", "maths::scale(double, float)", "maths::twice", "twice<int>"
    )
    assert arguments(whole["per_call"][0]) == {"x": "-4"}
    assert arguments(real["per_call"][0]) == {"x": "1.5", "by": "0.25"}
    assert len(both["instances"]) == 2 and one["calls"] == 1
    assert (
        functions(run, "control.cpp:90", "control.cpp:leaf")[0]["inclusive"] == whole["inclusive"]
    )
    ambiguous, missing = run.gdb("prof-func scale", "prof-func nothing")
    assert "scale(int) at control.cpp:90" in ambiguous.error
    assert "No function is called nothing" in missing.error


def test_an_indirect_function_names_the_versions_that_ran(case):
    asked = (f"prof-func -json {it}" for it in ("memset", "__strlen_sse2"))
    chooser, version = case("gem5/foo-x86").gdb(*asked)
    assert "Ask for __memset_sse2_unaligned or __memset_sse2_unaligned_erms." in chooser.err
    assert (version.err, version.json["calls"]) == ("", 8)


def test_a_library_function_with_only_a_symbol(case):
    checksum, fibonacci, half = functions(
        case("calls"), "checksum", "fibonacci", "checksum_of_half"
    )
    calls = checksum["per_call"]
    cycles = [call["cycles"] for call in calls]
    assert [int(arguments(call)["arg2"]) for call in calls] == [*range(128, 1025, 128), 512]
    assert cycles[:8] == sorted(set(cycles[:8]))
    assert checksum["call_cycles"]["median"] == statistics.median(cycles)
    assert checksum["first_call_cycles"] == cycles[0]
    assert checksum["later_call_cycles"]["median"] == approx(statistics.median(cycles[1:]))
    assert checksum["slowest"] == calls[7]
    assert [(it["name"], it["calls"], it["tail_call"]) for it in checksum["callers"]] == [
        ("main", 8, False),
        ("checksum_of_half", 1, True),
    ]
    assert half["callees"][0]["cycles"] == cycles[8] and half["callers"][0]["line"] == 27
    assert fibonacci["calls"] == 177
    assert fibonacci["inclusive"] == fibonacci["self"]


@pytest.mark.parametrize("name", ["foo-skipped", "foo-warmed"])
def test_a_trace_that_starts_and_ends_inside_calls(case, name):
    main, whole, summary = case(name).ask(
        "prof-func main", "prof-func move_particles", "prof-summary"
    )
    assert (main["calls"], main["partial_calls"], main["call_cycles"]) == (1, 1, None)
    assert main["inclusive"]["instructions"] == summary["instructions"]
    assert list(by_name(main["callees"])) == ["sum_by_column", "move_particles", "build_list"]
    assert whole["per_call"][0]["partial"] is False


def test_a_window_takes_the_calls_that_run_in_it(case):
    run = case("control-O2")
    calls = run.ask("prof-func -limit 0 leaf")["per_call"]
    window = f"-cycles {calls[3]['start_cycle']}..{calls[9]['start_cycle'] - 1}"
    leaf, caller = run.ask(f"prof-func {window} leaf", f"prof-func {window} weigh_prefixes")
    assert leaf["per_call"][:5] == calls[3:8] and leaf["calls"] == 6
    assert (caller["calls"], caller["partial_calls"]) == (1, 1)


@pytest.mark.multiarch
def test_the_default_is_the_selected_frame(foo):
    *_, inner, _, outer = foo.gdb(
        "break foo.c:76", "run", "prof-func -json", "up", "prof-func -json"
    )
    assert (inner.json["name"], inner.json["calls"]) == ("next_random", 256)
    assert outer.json["name"] == "count_heads"
