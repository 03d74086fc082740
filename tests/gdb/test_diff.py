"""prof-diff."""

import pytest

from support.product import cycleprof

approx = pytest.approx


def operand(run):
    return f"-elf {run.elf} {run.trace}"


def cycles(side):
    return side["cycles"] if side else 0


def test_padding_saves_its_cycles_on_line_42_and_data(foo, case):
    diff = foo.ask(f"prof-diff {operand(case('foo-padded'))}")
    total = diff["total"]
    assert (total["before"]["cycles"], total["after"]["cycles"]) == (31548, 26537)
    assert total["change"] == -5011
    assert diff["functions"][0]["name"] == "sum_by_column"
    assert diff["lines"][0]["line"] == 42
    data = diff["objects"][0]
    assert (data["name"], data["before"]["load_misses"], data["after"]["load_misses"]) == (
        "data",
        962,
        0,
    )


@pytest.mark.parametrize("names", [("control-O0", "control-O2"), ("sort-O0", "sort-O2")])
def test_rows_add_up_to_each_run(case, names):
    before, after = map(case, names)
    diff = before.ask(f"prof-diff -limit 0 {operand(after)}")
    for side, run in (("before", before), ("after", after)):
        summary = run.ask("prof-summary")
        charged = summary["cycles"] - summary["unattributed_cycles"]
        for key in ("functions", "lines"):
            assert sum(cycles(row[side]) for row in diff[key]) == approx(charged)
    paired = [row for row in diff["lines"] if row["before"] and row["after"]]
    assert all(row["before"]["line"] == row["after"]["line"] for row in paired)


def test_a_template_pairs_across_optimisation_levels(case):
    diff = case("sort-O0").ask(f"prof-diff -limit 0 {operand(case('sort-O2'))}")
    (sort,) = (row for row in diff["functions"] if "exchange_sort" in row["name"])
    assert sort["before"] and sort["after"]
    filling = next(row for row in diff["functions"] if "__fill_a1" in row["name"])
    assert (filling["after"], filling["inlined_in"]) == (None, [1])


def test_lines_are_followed_through_an_edit(case):
    diff = case("control-O2").ask(f"prof-diff -limit 0 {operand(case('control-edited'))}")
    moves = {
        tuple(side and side["line"] for side in row["runs"])
        for row in diff["lines"]
        if (row["file"] or "").endswith("control.cpp")
    }
    assert {(17, 20), (29, 32), (None, 33), (30, 34), (46, 50), (100, None), (101, 104)} <= moves
    shifts = {(before, after - before) for before, after in moves if before and after}
    assert all(shift == (4 if 30 <= line < 100 else 3) for line, shift in shifts)


def test_lines_of_one_build_only_are_not_paired(case):
    diff = case("matmul-ijk").ask(f"prof-diff -limit 0 {operand(case('matmul-ikj'))}")
    moves = {tuple(side and side["line"] for side in row["runs"]) for row in diff["lines"]}
    assert {(9, None), (10, None), (None, 12), (None, 13), (15, 15)} <= moves


def test_several_runs_make_one_table(foo, case):
    others = f"{case('foo-skipped').trace} {operand(case('foo-padded'))}"
    diff = foo.ask(f"prof-diff -limit 0 {others}")
    assert [run["cycles"] for run in diff["total"]["runs"]][::2] == [31548, 26537]
    filling = next(row for row in diff["functions"] if row["name"] == "fill_data")
    assert [side is None for side in filling["runs"]] == [False, True, False]
    assert "run 3" in foo.gdb(f"prof-diff {others}")[0].out


def test_a_focus_on_a_function_applies_to_both_runs(foo, case):
    padded = case("foo-padded")
    _, diff = foo.gdb("prof-focus sum_by_column", f"prof-diff -json {operand(padded)}")
    after = padded.expected["functions"]["sum_by_column"]["cycles"]
    assert diff.json["total"]["after"]["cycles"] == approx(after, abs=0.01)
    assert foo.ask(f"prof-diff -func sum_by_column {operand(padded)}") == diff.json


@pytest.mark.parametrize("threshold, status", [("18%", 1), ("19%", 0), ("5010", 1), ("5011", 0)])
def test_a_regression_fails_a_script(foo, case, threshold, status):
    padded = case("foo-padded")
    command = f"prof-diff -threshold {threshold} {operand(foo)}"
    done = cycleprof("gdb", padded.elf, padded.trace, "-nx", "-batch", "-ex", command)
    assert (done.returncode, "Regression" in done.stderr) == (status, status == 1)
    assert "+5,011 cycles" in done.stdout


def test_the_other_run_needs_its_own_program(foo, case):
    wrong, missing, still = foo.gdb(
        f"prof-diff {case('foo-padded').trace}", "prof-diff", "prof-summary -json"
    )
    assert "-elf" in wrong.error and "TRACE" in missing.error
    assert still.json["cycles"] == 31548
