"""prof-whatif's other layouts and machines, and the machines' files."""

import pytest

from bench.second_runs import error_of, judge
from support.cases import DATA
from support.product import cycleprof, refusal

approx = pytest.approx


@pytest.fixture
def layouts(case):
    return case("layouts")


@pytest.mark.parametrize(
    "name, machine, layout, cycles",
    [
        ("layouts", 0.05, 0.10, 0.05),
        ("foo", 0.10, 0.20, 0.05),
        ("gem5/layouts-rv64", 0.15, 0.20, 0.15),
    ],
)
def test_against_real_second_runs(case, name, machine, layout, cycles):
    verdict = judge(case(name))
    assert error_of(verdict.machines) <= machine
    assert error_of(verdict.layouts) <= layout
    assert error_of([verdict.from_scratch]) <= cycles
    assert [it.whatif for it in verdict.changes if it.has_wrong_sign] == []
    for cause, it in verdict.causes.items():
        share = {"memory": 0.05, "branch": 0.15}[cause]
        assert abs(it.ours - it.truth) <= max(share * it.truth, 0.02 * it.run_cycles)


@pytest.mark.parametrize("name", ["gem5/sort-rv64", "gem5/control-timing"])
def test_a_run_of_gem5_with_none_of_its_times(case, name):
    result = case(name).ask("prof-whatif -from-scratch")
    assert result["modelled_cycles"]["before"] == approx(result["run_cycles"], rel=0.15)
    assert result["saved_range"] == [0, 0]


def test_rows_say_where_a_saving_comes_from(layouts):
    result = layouts.ask("prof-whatif -limit 0 -split bodies:x,mass,velocity -pad grid:64")
    assert result["saved_cycles"] == approx(20616 + 23236, rel=0.05)
    assert [it["name"] for it in result["functions"][:2]] == ["sum_columns", "advance"]
    assert [it["name"] for it in result["objects"][:2]] == ["grid", "bodies"]
    assert result["lines"][0]["line"] == 68
    assert -sum(it["change"] for it in result["functions"]) == approx(
        result["saved_cycles"], abs=30
    )
    first = result["functions"][0]
    assert first["before"]["causes"]["memory"] > 0 and first["after"]["causes"]["memory"] is None


def test_rows_of_a_hit(foo):
    result = foo.ask("prof-whatif -hit data")
    assert -sum(it["change"] for it in result["functions"]) == approx(result["saved_cycles"], abs=1)
    assert (result["objects"][0]["name"], result["objects"][0]["after"]["load_misses"]) == (
        "data",
        0,
    )


def test_a_heap_site_by_its_name_its_line_and_its_type(layouts):
    subjects = ("build::node", "layouts.c:75", "struct node")
    answers = layouts.ask(*(f'prof-whatif -reorder "{it}:key,next"' for it in subjects))
    assert [it["saved_cycles"] for it in answers] == [approx(-8640, rel=0.02)] * 3


def test_a_range_with_a_type_of_the_users(layouts):
    *_, named, plain = layouts.gdb(
        "prof-name -type int[64][256] -range &grid,+65536 table",
        "prof-whatif -json -pad table:64",
    )
    assert not named.err and plain.json["saved_cycles"] == approx(23236, rel=0.02)


def test_declarations(layouts):
    text = "".join(
        it.out
        for it in layouts.gdb(
            "prof-whatif -split bodies:x,mass -pad grid:60",
            "prof-whatif -align build::node:64 -pad node:8 -transpose grid",
        )
    )
    for line in (
        "struct body_cold bodies_cold[400];",
        "double mass;  // at 8",
        "int grid[64][271];",
        "int grid[256][64];",
        "char padding[8];",
        "aligned_alloc(64, 168)",
    ):
        assert line in text


def test_a_sweep(layouts):
    sweep = "prof-whatif -sweep l1d.size=32KiB,64KiB,128KiB"
    result, single = layouts.ask(sweep, "prof-whatif -set l1d.size=128KiB")
    rows = result["rows"]
    assert [(it["value"], it["current"]) for it in rows] == [
        ("32KiB", True),
        ("64KiB", False),
        ("128KiB", False),
    ]
    assert 0 == rows[0]["saved_cycles"] < rows[1]["saved_cycles"] < rows[2]["saved_cycles"]
    assert rows[2]["saved_cycles"] == single["saved_cycles"] == result["saved_cycles"]
    bars = [line.count("█") for line in layouts.gdb(sweep)[0].out.splitlines() if "█" in line]
    assert bars[0] > bars[1] > bars[2]


def test_a_part_of_the_run_has_its_own_saving(layouts):
    _, reply = layouts.gdb("prof-focus sum_columns", "prof-whatif -json -perfect l1d")
    assert reply.json["run_cycles"] == approx(39265, abs=1)
    assert reply.json["saved_cycles"] == approx(27486, rel=0.03)


def test_parts_that_the_machine_lacks_can_be_added(layouts):
    tlb, l3, small, tage, in_order = (
        it["saved_cycles"]
        for it in layouts.ask(
            "prof-whatif -set dtlb.entries=4 -set dtlb.miss_latency=30",
            "prof-whatif -set l2.size=64KiB -set l3.size=4MiB -set l3.latency=20",
            "prof-whatif -set l2.size=64KiB",
            "prof-whatif -set predictor.kind=tage -set predictor.history_bits=200",
            "prof-whatif -set core.in_order=yes",
        )
    )
    assert tlb < 0 and small < l3 < 0 < tage and in_order < 0


def test_misses_beyond_the_first_level(layouts, case):
    ours, objects = layouts.ask("prof-summary", "prof-top -limit 0 -sort l2_misses vars")
    assert 0 < ours["l2_misses"] == sum(it["l2_misses"] for it in objects["rows"])
    assert ours["l3_misses"] is None and ours["tlb_misses"] is None
    assert case("gem5/sort-rv64").ask("prof-summary")["tlb_misses"] > 0


def test_released_prefixes_keep_their_meaning(foo):
    short, full = foo.ask("prof-whatif -t 0 -p foo.c:83", "prof-whatif -predict foo.c:83")
    assert short == full


@pytest.mark.parametrize(
    "options, words",
    [
        ("-split bodies:x,weight", "no field weight"),
        ("-reorder grid:x", "no struct"),
        ("-transpose bodies", "two indexes"),
        ("-pad nothing:8", "No object"),
        ("-pad grid", "OBJECT:BYTES"),
        ("-pad build::node", "OBJECT:BYTES"),
        ("-pad grid:0", "from 1 to"),
        ("-pad long:8", "No object"),
        ("-align bodies:48", "power of two"),
        ("-set l1d.colour=red", "Unknown setting"),
        ("-set l1d.size=1000", "No cache of 1000 bytes"),
        ("-set l1d=none", "l1d"),
        ("-set l3.ways=4", "no l3"),
        ("-sweep l2.size", "KEY=A,B"),
        ("-sweep l2.ways=1,2 -sweep l1d.ways=1,2", "once"),
        ("-perfect all", "l1d, l1i"),
        ("-machine pentium", "onikiri"),
        ("-set l2.size=1MiB more", "follows no option"),
    ],
)
def test_refusals(layouts, options, words):
    assert words in layouts.gdb(f"prof-whatif {options}")[0].error


def test_a_trace_with_no_description_says_what_is_missing(foo, tmp_path):
    (tmp_path / "foo").symlink_to(foo.elf)
    (tmp_path / "vis.c0.log.gz").write_bytes(foo.trace.read_bytes())
    layout, hit, why = foo.in_folder(tmp_path).gdb(
        "prof-whatif -pad data:64", "prof-whatif -json -hit data", "prof-why -json"
    )
    assert "result.xml" in layout.error and hit.json["saved_cycles"] > 0
    assert "result.xml" in why.json["why_untried"]
    assert not any(it["fixes"] for it in why.json["findings"])


def test_a_machine_is_a_file(layouts, tmp_path):
    assert "onikiri" in cycleprof("machine").stdout
    own = cycleprof("machine", layouts.folder / "result.xml").stdout
    assert (
        own == cycleprof("machine", "onikiri").stdout == cycleprof("machine", layouts.trace).stdout
    )
    whole, short = tmp_path / "whole.ini", tmp_path / "short"
    whole.write_text(cycleprof("machine", "onikiri", "--set", "l2.latency=30").stdout)
    short.write_bytes(b"\xef\xbb\xbfbase = onikiri\r\n\r\n[l2]\r\nlatency = 30  # slower\r\n")
    assert cycleprof("machine", short).stdout == whole.read_text()
    same, *others = layouts.ask(
        "prof-whatif -machine onikiri",
        "prof-whatif -set l2.latency=30",
        *(f"prof-whatif -machine {it}" for it in (whole, short)),
    )
    assert same["saved_range"] == [0, 0]
    assert [it["saved_cycles"] for it in others] == [approx(-46837, rel=0.02)] * 3


def test_one_simulators_trace_on_the_others_machine(case):
    ours = case("sort-O2").ask(f"prof-whatif -machine {DATA}/gem5/sort-rv64/config.ini")
    truth = case("gem5/sort-rv64").ask("prof-summary")["cycles"]
    assert ours["modelled_cycles"]["after"] == approx(truth, rel=0.15)


@pytest.mark.parametrize(
    "text, words",
    [
        ("", "lacks one of the parts"),
        ("base = vax\n", "m.ini:1"),
        ("base = onikiri\n[l2]\nsize\n", "m.ini:3"),
        ("base = onikiri\n[l2]\nsize = big\n", "l2.size=big"),
        ("base = onikiri\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_machine_files(tmp_path, text, words):
    (tmp_path / "m.ini").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert words in refusal("machine", tmp_path / "m.ini")


def test_a_part_that_is_not_modelled_is_named(case, tmp_path):
    sort = case("gem5/sort-rv64")
    for file in sort.folder.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    config = tmp_path / "config.ini"
    config.write_text(config.read_text().replace("type=LRURP", "type=RandomRP"))
    for reply in sort.in_folder(tmp_path).gdb("prof-summary", "prof-whatif -perfect l2"):
        assert "RandomRP" in reply.out
