"""prof-why and prof-whatif."""

import pytest

from bench.timing import index_pipe
from support.cases import Case
from support.shapes import repeated

approx = pytest.approx


def findings(run):
    return run.ask("prof-why -limit 0")["findings"]


def test_the_findings_of_foo(foo):
    found = findings(foo)
    by_line = {it["line"]: it for it in found}
    first = found[0]
    assert [it["cycles"] for it in found] == sorted((it["cycles"] for it in found), reverse=True)
    assert [first[key] for key in ("cause", "kind", "line", "object", "stride")] == [
        "memory",
        "conflict",
        42,
        "data",
        1024,
    ]
    assert all(word in first["advice"].lower() for word in ("pad", "interchange", "1,024-byte"))
    assert (by_line[54]["kind"], by_line[54]["object"]) == ("sparse", "particles")
    assert "x, velocity, mass" in by_line[54]["advice"]
    assert by_line[83]["cause"] == "branch"
    assert by_line[90]["cause"] == "core" and "divisions" in by_line[90]["title"]


def test_each_finding_has_its_phase_and_a_command_that_works(foo):
    found = findings(foo)
    call = foo.ask("prof-func sum_by_column")["per_call"][0]
    phase = found[0]["phase"]
    assert call["start_cycle"] <= phase["first_cycle"] < phase["last_cycle"]
    assert phase["last_cycle"] <= call["start_cycle"] + call["cycles"]
    for finding, reply in zip(found, foo.gdb(*(it["command"] for it in found))):
        assert finding["evidence"] and reply.out and not reply.err


def test_padding_clears_data(case):
    objects = [it["object"] for it in findings(case("foo-padded"))]
    assert "particles" in objects and "data" not in objects


def test_a_list_is_a_pointer_chase(foo):
    (chase,) = (it for it in foo.ask("prof-why walk_list")["findings"] if it["cause"] == "memory")
    assert (chase["kind"], chase["object"]) == ("pointer_chase", "node")


def test_a_chain_of_additions_is_not_the_cache(case):
    found = findings(case("matvec"))
    assert {it["line"] for it in found[:2]} == {25, 31}
    assert all(it["kind"] == "dependency" and "additions" in it["title"] for it in found[:2])
    assert "memory" not in {it["cause"] for it in found}


def test_the_stencil_is_worse_across(case):
    found = findings(case("stencil"))
    across, along = (
        sum(it["cycles"] for it in found if it["function"] == f"grid::sweep_{way}")
        for way in ("across", "along")
    )
    assert found[0]["function"] == "grid::sweep_across" and across > along > 0


def test_thresholds_are_settings(foo):
    *_, few, _, none, text, bad = foo.gdb(
        "set prof why-finding 12.5",
        "prof-why -json",
        "set prof why-finding 50",
        "prof-why -json",
        "prof-why",
        "set prof why-cause 101",
    )
    assert [it["line"] for it in few.json["findings"]] == [42]
    assert none.json["findings"] == [] and "Nothing to report" in text.out
    assert "at most 100" in bad.error


def test_if_data_hit_the_run_would_be_the_padded_one(foo):
    data, line, padded = foo.ask(
        "prof-whatif -hit data", "prof-whatif -hit-line foo.c:42", "prof-whatif -hit seed"
    )
    assert data["saved_cycles"] == approx(5011, rel=0.1)
    assert (data["loads"], data["load_misses"]) == (2048, 962)
    column = foo.expected["functions"]["sum_by_column"]
    truth = column["cycles"] - column["cycles_with_perfect_l1d"]
    assert line["saved_cycles"] == approx(truth, rel=0.1)
    assert padded["saved_cycles"] < 250


def test_a_predicted_branch_and_hypotheses_together(foo):
    branch, both, rows, focused = foo.ask(
        "prof-whatif -predict foo.c:83",
        "prof-whatif -predict foo.c:83 -hit particles",
        "prof-whatif -hit data[0][0]@256",
        "prof-whatif -cycles 20000.. -hit data",
    )
    heads = foo.expected["functions"]["count_heads"]
    truth = heads["cycles"] - heads["cycles_with_perfect_branch_prediction"]
    assert branch["saved_cycles"] == approx(truth, rel=0.15) and branch["branches"] == 256
    assert both["saved_cycles"] > branch["saved_cycles"] + 3000
    assert rows["loads"] == 32 and focused["saved_cycles"] == 0
    assert "-hit" in foo.gdb("prof-whatif")[0].error


def test_hypotheses_can_be_repeated_and_name_a_function(foo):
    data, particles, both, line, function = foo.ask(
        "prof-whatif -hit data",
        "prof-whatif -hit particles",
        "prof-whatif -hit data -hit particles",
        "prof-whatif -predict foo.c:83",
        "prof-whatif -predict count_heads",
    )
    assert both["saved_cycles"] == approx(
        data["saved_cycles"] + particles["saved_cycles"], rel=0.02
    )
    assert function["branches"] > line["branches"] + 256
    assert "nothing to save" in foo.gdb("prof-whatif -hit-line foo.c:90")[0].out


@pytest.mark.parametrize("function", ["raise", "leap", "leaf", "clamp", "fill"])
def test_findings_in_a_region_fit_in_it(case, function):
    why = case("heap" if function == "fill" else "control-O2").ask(f"prof-why {function}")
    tested = sum(it["cycles"] for it in why["tested"])
    assert 0 < tested <= why["coverage"]["cycles"] + why["outside_cycles"]
    assert {it["function"] for it in why["findings"]} <= {function}


def test_a_chain_is_not_blamed_on_the_miss_before_it(foo):
    (chain,) = (it for it in foo.ask("prof-why divide_chain")["findings"] if it["cause"] == "core")
    assert chain["line"] == 90 and "divu" in chain["evidence"][0]


def test_false_sharing_is_a_finding(case):
    (finding,) = (
        it for it in findings(case("gem5/sharing-aarch64")) if it["kind"] == "false_sharing"
    )
    assert finding["object"] == "counters"
    assert all(
        any(f"writes counters.{it}" in text for text in finding["evidence"])
        for it in ("left", "right")
    )
    tried = {it["whatif"] for it in finding["fixes"] + finding["rejected_fixes"]}
    assert tried == {"-align counters:64", "-split counters:left"}


def test_advice_is_tried_and_a_loser_is_never_given(case):
    layouts = case("layouts")
    by_object = {it["object"]: it for it in findings(layouts)}
    fixes, rejected = (
        {name: [fix["whatif"] for fix in it[key]] for name, it in by_object.items()}
        for key in ("fixes", "rejected_fixes")
    )
    assert fixes["grid"] == ["-pad grid:64", "-transpose grid"]
    assert fixes["bodies"] == ["-split bodies:x,mass,velocity"]
    assert rejected["bodies"] == ["-reorder bodies:x,mass,velocity"]
    assert rejected["node"] == ["-reorder build::node:key,next"]
    for name in ("bodies", "node"):
        assert not any(it in by_object[name]["advice"] for it in ("first", "reorder", "beside"))
    tried = [fix for it in by_object.values() for fix in it["fixes"] + it["rejected_fixes"]]
    for fix, answer in zip(tried, layouts.ask(*(f"prof-whatif {it['whatif']}" for it in tried))):
        assert (fix["saved_cycles"], fix["saved_range"]) == (
            answer["saved_cycles"],
            answer["saved_range"],
        )
    text = " ".join(layouts.gdb("prof-why")[0].out.split())
    assert "not Loses 8,640 cycles" in text and "not what an edit would gain" in text


def test_on_a_long_run_fixes_are_tried_on_a_part_and_scaled(foo, tmp_path):
    run = Case(foo.elf, tmp_path / "long.cpx")
    index_pipe(foo, repeated(foo, 60), run.trace)
    why, whole = run.ask("prof-why", "prof-whatif -pad data:64")
    fix = next(it for it in why["findings"][0]["fixes"] if it["whatif"] == "-pad data:64")
    assert 0.25 < why["tried_share"] < 0.45
    assert fix["saved_cycles"] == approx(whole["saved_cycles"], rel=0.15)
    assert "scaled up" in " ".join(run.gdb("prof-why")[0].out.split())
