"""Naming the data and the fix: types, pools, jumps, and Rust."""

import shutil

import pytest

from support.cases import DATA
from support.product import run
from support.recorder import build, needs_recorder, record

pytestmark = needs_recorder
SOURCE = (DATA / "recorder" / "typed.c").read_text().splitlines()


def line(word):
    return next(at for at, it in enumerate(SOURCE, 1) if it.endswith(f"// {word}"))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("typed"), "recorder/typed.c")


@pytest.fixture(scope="module")
def typed(program):
    return record(program.with_suffix(".cpx"), program)


def loads_by_field(report):
    return {it["label"]: it["loads"] for it in report["groups"] if it["loads"]}


def test_a_pools_contents_have_their_own_type(typed):
    assert next(iter(typed.rows("vars"))) == "(pool in carve)"
    assert next(iter(typed.rows("types"))) == "link"
    assert typed.rows("fields")["link.next"]["loads"] == 80_000
    assert loads_by_field(typed.ask("prof-var -type link")) == {"next": 80_000}
    finding = typed.ask("prof-why walk")["findings"][0]
    assert (finding["title"], finding["field"]) == ("Pointer chasing in struct link", "next")
    assert "set prof allocators carve" in "".join(finding["evidence"])


def test_types_add_up_to_the_run(typed):
    summary, rows = typed.ask("prof-summary"), typed.ask("prof-top -limit 0 types")["rows"]
    assert "(unknown)" in [it["name"] for it in rows]
    for figure in ("loads", "stores", "load_misses"):
        assert sum(it[figure] for it in rows) == summary[figure]


def test_a_what_if_takes_a_type(typed):
    stall = typed.rows("types")["link"]["stall_cycles"]
    assert typed.ask("prof-whatif -hit link")["saved_cycles"] == pytest.approx(stall, rel=0.2)


def test_advice_that_was_tried_on_a_part_is_near_the_whole(program):
    own = record(program.with_name("own.cpx"), program, options=("--allocator", "carve"))
    report = own.ask("prof-why")
    fix = report["findings"][0]["fixes"][0]
    whole = own.ask(f"prof-whatif {fix['whatif']}")["saved_cycles"]
    assert report["tried_share"] < 0.5 and fix["saved_cycles"] == pytest.approx(whole, rel=0.2)


def test_a_block_from_before_the_trace_is_typed(program):
    late = record(program.with_name("late.cpx"), program, options=("--func", "walk"))
    assert late.rows("fields")["link.next"]["loads"] == 80_000


@pytest.mark.parametrize("spec, size", [("carve", 64), ("carve:bytes=16", 16)])
def test_a_declared_pool_has_blocks(program, spec, size):
    own = record(program.with_name(f"{size}.cpx"), program, options=("--allocator", spec))
    blocks = max(own.rows("vars").values(), key=lambda it: it["blocks"] or 0)
    assert (blocks["blocks"], blocks["size"]) == (40_000, size)


def test_an_allocator_that_does_not_exist_is_refused(typed):
    assert 'no function "crave"' in typed.gdb("set prof allocators crave")[0].error


def test_a_block_has_the_type_that_its_uses_agree_on(typed):
    site = f"-alloc typed.c:{line('header')}"
    report = typed.ask(f"prof-var -by field {site}")
    assert (report["type"], loads_by_field(report)) == ("struct bucket", {"hits": 1000})
    _, corrected = typed.gdb(f'prof-name -type "struct label" {site}', f"prof-var -json {site}")
    assert "struct label" in corrected.json["type"]


def test_the_fields_of_a_block_are_completed(typed):
    assert typed.gdb("complete prof-var header->ta")[0].out == "prof-var header->tag\n"


def test_an_access_that_fits_a_field_only_by_chance_is_unknown(typed):
    rows = typed.ask("prof-top -func flag_of fields")["rows"]
    assert {it["name"]: it["loads"] for it in rows} == {"(unknown)": 100, "(stack)": 100}


def test_mapped_memory_is_a_block(typed):
    report = typed.ask(f"prof-var -alloc typed.c:{line('mmap')}")
    assert (report["size"], report["stores"]) == (8192, 1024)


def test_a_switch_has_its_targets_and_its_table(typed):
    (jump,) = typed.ask(f"prof-jumps typed.c:{line('switch')}")["rows"]
    assert [it["count"] for it in jump["targets"]] == [2000, 1000, 1]
    assert [it["line"] - line("switch") for it in jump["targets"][:2]] == [1, 3]
    assert jump["pattern"].endswith("aabaac")
    tables = [it["loads"] for name, it in typed.rows("vars").items() if "jump table" in name]
    assert 3001 in tables


def test_the_copies_of_one_if_are_one_finding(typed):
    (finding,) = [
        it for it in typed.ask("prof-why test_bits")["findings"] if it["cause"] == "branch"
    ]
    assert finding["line"] == line("if") and "8 branches" in "".join(finding["evidence"])
    assert finding["fixes"][0]["whatif"] == f"-predict typed.c:{line('if')}"


@pytest.mark.skipif(not shutil.which("rustc"), reason="there is no Rust compiler")
def test_rusts_library_counts_for_the_users_line(tmp_path):
    program = tmp_path / "tally"
    assert run("rustc", "-O", "-g", DATA / "recorder" / "tally.rs", "-o", program).returncode == 0
    recording = record(tmp_path / "tally.cpx", program)
    costliest = recording.ask("prof-top")["rows"][0]
    assert costliest["file"].endswith("tally.rs") and costliest["line"] == 7
    assert recording.ask("prof-func main")["name"] == "tally::main"
    assert not [it for it in recording.rows("vars") if "pool" in it]
    assert len(recording.ask("prof-list tally.rs")["rows"]) >= 14
