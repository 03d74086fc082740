"""The re-timing and the cache model against what the simulator really saves and fills."""

import pytest

from bench import accuracy
from support.cases import names_with


def test_errors_against_runs_with_a_perfect_cache_and_predictor(case):
    for name in accuracy.CAUSE_CASES:
        case(name)
    rows = [row for name in accuracy.CAUSE_CASES for row in accuracy.cause_rows(name)]
    assert accuracy.cause_error(rows, "memory") <= 0.03
    assert accuracy.cause_error(rows, "branch") <= 0.25


def test_errors_on_foo_alone():
    rows = list(accuracy.cause_rows("foo"))
    assert accuracy.cause_error(rows, "memory") <= 0.03
    assert accuracy.cause_error(rows, "branch") <= 0.25


def test_cache_model_agrees_with_the_simulator():
    names = [it for it in names_with("accesses.csv.zst") if it != "foo-other-core"]
    agreed, total = map(sum, zip(*map(accuracy.fill_agreement, names)))
    assert agreed >= 0.99 * total


def test_each_loop_of_foo_is_slow_for_its_own_reason(foo):
    walk, division, coin, victim = foo.ask(
        *(f"prof-line foo.c:{line}" for line in (42, 90, 83, 84))
    )
    assert walk["causes"]["memory"] == pytest.approx(4276, rel=0.03)
    assert (walk["culprits"][0]["object"], walk["culprits"][0]["line"]) == ("data", 42)
    assert division["causes"]["memory"] == 0
    assert division["core_causes"]["dependency"] > 0.9 * division["cycles"]
    # Line 84 has no branch of its own, yet loses most of its time to line 83's.
    assert (victim["mispredicts"], victim["culprits"][0]["line"]) == (0, 83)
    assert victim["causes"]["branch"] > victim["cycles"] / 2
    assert coin["caused_cycles"] == sum(it["cycles"] for it in coin["victims"]) > 1900


def test_rankings_name_the_culprit(foo):
    lines, branches, objects = foo.ask("prof-top", "prof-top branches", "prof-top vars")
    assert lines["rows"][0]["culprit"]["object"] == "data"
    assert (branches["rows"][0]["line"], branches["rows"][0]["mispredicts"]) == (83, 135)
    assert [it["name"] for it in objects["rows"][:3]] == ["data", "particles", "node"]


def test_misses_behind_a_chain_of_additions_cost_little(case):
    rows = {it["name"]: it for it in case("matvec").ask("prof-top functions")["rows"]}
    assert (rows["by_rows"]["load_misses"], rows["by_columns"]["load_misses"]) == (1611, 437)
    for name in ("by_rows", "by_columns"):
        assert rows[name]["causes"]["memory"] == pytest.approx(2050, rel=0.05)


def test_a_fetch_that_misses_is_the_front_end_even_if_the_model_does_not_foresee_it(foo):
    line = foo.ask("prof-line foo.c:49")
    assert line["causes"]["frontend"] > 200 > line["causes"]["core"]
