"""A long recording, of which only windows are timed, answers as a whole one would."""

import pytest

from support.product import run
from support.recorder import build, needs_recorder, record

pytestmark = needs_recorder
LOOKUPS = 1_000_000


def recorded(folder, *options):
    program = build(folder, "recorder/chains.c", *options)
    return record(program.with_suffix(".cpx"), program, LOOKUPS)


@pytest.fixture(scope="module")
def chains(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("chains"))


def test_an_edit_of_a_struct_saves_what_the_real_one_does(chains, tmp_path):
    before, after = (it.ask("prof-summary") for it in (chains, recorded(tmp_path, "-DSPLIT")))
    assert before["timed_share"] < 0.2
    saved = chains.ask("prof-whatif -split entry:key,next")["saved_cycles"]
    assert saved == pytest.approx(before["cycles"] - after["cycles"], rel=0.25)
    advised = chains.ask("prof-why")["findings"][0]["fixes"][0]
    assert advised["saved_cycles"] == pytest.approx(saved, rel=0.25)


def test_calls_within_a_window_are_whole_and_stand_for_others(chains):
    function, stat = chains.ask("prof-func has"), chains.ask("prof-stat has")
    assert function["calls"] == LOOKUPS and function["partial_calls"] < 500
    assert stat["passes"] == pytest.approx(LOOKUPS, rel=0.05)
    assert stat["pass_cycles"]["mean"] == pytest.approx(stat["cycles"] / LOOKUPS, rel=0.2)


def test_code_that_no_window_caught_has_unknown_cycles(chains):
    line, listing = chains.gdb("prof-line chains.c:31", "prof-list seldom")
    assert "1 execution, and none was timed" in line.out and "0 cycles" not in line.out
    assert [it.split()[0] for it in listing.out.splitlines() if "sink = 1" in it] == ["-"]


def test_a_function_that_returns_nothing_is_no_wrapper(chains):
    site = chains.ask("prof-top vars")["rows"][0]
    assert (site["name"], site["line"], site["blocks"]) == ("added", 18, 20_000)
    assert chains.ask("prof-var -type entry")["stores"] == site["stores"]


def test_the_end_of_a_chain_is_not_to_be_made_branchless(chains):
    advice = [it["advice"] for it in chains.ask("prof-why")["findings"] if it["cause"] == "branch"]
    assert advice and all("Make the walks shorter" in it for it in advice)


def test_a_container_whose_blocks_have_several_types(tmp_path):
    source = tmp_path / "count.cpp"
    source.write_text(
        """#include <unordered_map>
        int main() {
            std::unordered_map<int, long> counts;
            for (unsigned at = 0, state = 1; at < 100000; ++at)
                ++counts[((state = state * 1103515245 + 12345) >> 8) % 20000];
            return counts.empty();
        }"""
    )
    assert run("g++", "-O2", "-g", source, "-o", tmp_path / "count").returncode == 0
    findings = record(tmp_path / "count.cpx", tmp_path / "count").ask("prof-why main")["findings"]
    assert "counts" in [it["object"] for it in findings]
    assert "library's code" in next(it for it in findings if it["cause"] == "branch")["advice"]
