"""prof-top on a trace: its ranking of modules, and its options."""

import pytest


@pytest.mark.parametrize("name", ["foo", "smt", "gem5/heap-x86-dynamic"])
def test_a_module_has_the_cost_of_its_functions(case, name):
    modules, functions = case(name).ask("prof-top modules", "prof-top -limit 0 functions")
    assert {it["name"] for it in modules["rows"]} == {it["module"] for it in functions["rows"]}
    for module in modules["rows"]:
        own = [it for it in functions["rows"] if it["module"] == module["name"]]
        for key in ("instructions", "cycles"):
            assert module[key] == pytest.approx(sum(it[key] for it in own))


def test_modules_are_shown_by_name_or_by_thread(case):
    title, heading, own, other = case("smt").gdb("prof-top modules")[0].out.splitlines()[:4]
    assert title.startswith("Modules by cycles")
    assert (heading.split()[-1], own.split()[-1]) == ("module", "heap")
    assert other.endswith("(thread 1, another program)")


def test_the_options_of_samples_do_not_make_a_prefix_ambiguous(foo):
    short, whole = foo.ask("prof-top -t 0", "prof-top -thread 0")
    assert short == whole
    assert 'Unknown option "-time"' in foo.gdb("prof-top -time 1..2")[0].error
