"""Our figures against the simulator's counters and an independent reading of each trace."""

import os
import random
import re

import pytest
from pytest import approx

from support.cases import names_with

COUNTS = ("instructions", "loads", "stores", "load_misses", "mispredicts")
ALL_CASES = names_with("result.xml")


def one_alias(symbol):
    """A constructor or destructor has two symbols at one address."""
    return re.sub(r"([CD])1E", r"\g<1>2E", symbol)


def assert_cost(ours, expected, label):
    assert ours["cycles"] == approx(expected["cycles"], abs=0.006), label
    assert [ours[key] for key in COUNTS] == [expected[key] for key in COUNTS], label


@pytest.mark.parametrize("name", names_with("expected.json"))
def test_run_lines_and_functions_are_as_expected(case, name):
    run = case(name)
    expected = run.expected
    queries = [f"prof-line -limit 1 {line}" for line in expected["lines"]]
    summary, functions, *lines = run.ask("prof-summary", "prof-top -limit 0 functions", *queries)

    assert {key: summary[key] for key in expected["simulator"]} == expected["simulator"]
    assert {key: summary[key] for key in expected["totals"]} == expected["totals"]
    assert summary["warnings"] == []
    for (label, figures), ours in zip(expected["lines"].items(), lines):
        assert f"{os.path.basename(ours['file'])}:{ours['line']}" == label
        assert_cost(ours["self"], figures, label)
    by_symbol = {one_alias(row["symbol"]): row for row in functions["rows"]}
    assert set(by_symbol) == set(map(one_alias, expected["functions"]))
    for symbol, figures in expected["functions"].items():
        assert_cost(by_symbol[one_alias(symbol)], figures, symbol)


@pytest.mark.parametrize("name", ALL_CASES)
def test_every_ranking_adds_up_to_the_run(case, name):
    subjects = ("vars", "lines", "functions", "insns")
    summary, objects, *rankings = case(name).ask(
        "prof-summary", *(f"prof-top -limit 0 {it}" for it in subjects)
    )
    causes = summary["causes"]
    whole = summary["cycles"] * len(summary["threads"])

    assert {key: summary[key] for key in summary["simulator"]} == summary["simulator"]
    assert summary["caused_cycles"] == causes["memory"] + causes["branch"]
    for rows in (ranking["rows"] for ranking in rankings):
        assert sum(it["cycles"] for it in rows) + summary["unattributed_cycles"] == approx(
            whole, abs=1e-6
        )
        for key in (*COUNTS, "line_fills", "flops", "caused_cycles"):
            assert sum(it[key] for it in rows) == summary[key]
        for row in rows:
            assert sum(row["causes"].values()) == approx(row["cycles"], abs=1e-6)
            assert sum(row["core_causes"].values()) == row["causes"]["core"]
    for key in ("loads", "stores", "load_misses", "line_fills"):
        assert sum(it[key] for it in objects["rows"]) == summary[key]
    assert sum(it["stall_cycles"] for it in objects["rows"]) == causes["memory"]


def flatten(answer, keys):
    return [*(answer[key] for key in keys), *answer.get("causes", {}).values()]


@pytest.mark.parametrize("seed", range(4))
def test_a_window_and_its_complement_add_up_to_the_whole(foo, seed):
    first, last = sorted(random.Random(seed).sample(range(2, 31548), 2))
    windows = ("", f"-cycles ..{first - 1}", f"-cycles {first}..{last}", f"-cycles {last + 1}..")
    for query, keys in (
        (
            "prof-summary {}",
            ("cycles", "unattributed_cycles", "line_fills", "caused_cycles", *COUNTS),
        ),
        ("prof-line {} foo.c:42", ("cycles", "executions", "caused_cycles", *COUNTS)),
        (
            "prof-var {} data",
            ("loads", "stores", "load_misses", "line_fills", "stall_cycles", "history_count"),
        ),
    ):
        whole, *parts = (flatten(it, keys) for it in foo.ask(*map(query.format, windows)))
        assert [sum(figures) for figures in zip(*parts)] == approx(whole, abs=1e-6)


def test_a_window_includes_both_ends(foo):
    cycle = foo.ask("prof-line foo.c:42")["history"][2]["cycle"]
    history = foo.ask(f"prof-var -cycles {cycle}..{cycle} data")["history"]
    assert [it["element"] for it in history] == ["data[2][0]"]


def test_warm_up_costs_nothing_but_fills_the_cache(case):
    warmed, cold = (case(name).ask("prof-summary") for name in ("foo-warmed", "foo-skipped"))
    assert (warmed["warm_up_instructions"], warmed["instructions"]) == (10000, 6000)
    assert warmed["fill_kinds"]["compulsory"] < cold["fill_kinds"]["compulsory"]


def test_threads_are_accounted_alone_and_an_elf_names_only_its_own(case):
    summary, second, line, rows = case("smt").ask(
        "prof-summary", "prof-summary -thread 1", "prof-line heap.c:12", "prof-top -thread 1 lines"
    )
    assert [(it["id"], it["instructions"]) for it in summary["threads"]] == [(0, 11943), (1, 2271)]
    assert {it["cycles"] for it in summary["threads"]} == {summary["cycles"]}
    assert "Thread 1 ran another program" in summary["warnings"][0]
    assert second["instructions"] == 2271
    assert line["stores"] == 1600
    assert [(it["line"], it["instructions"]) for it in rows["rows"]] == [(None, 2271)]


@pytest.mark.parametrize("name", ["matmul-ijk", "matmul-ikj"])
def test_flops(case, name):
    multiply = case(name).ask("prof-top functions")["rows"][0]
    assert (multiply["name"], multiply["flops"]) == ("multiply", 16000)
