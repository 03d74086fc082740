"""The commands on perf's samples of real processes."""

import platform
import re

import pytest

from support.cases import Case
from support.product import plain_gdb, run
from support.sampling import SOURCES, build, line_of, record, row

SOFTWARE = ("--event", "cpu-clock", "--event", "page-faults")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("work"))


@pytest.fixture(scope="module")
def work(program):
    return record(program, *SOFTWARE)


@pytest.fixture(scope="module")
def family(program):
    return record(program, *SOFTWARE, arguments=["family"], name="family")


def test_loops_of_3_to_1_get_that_share_of_the_clock(work):
    top, heavy, light = work.ask(
        "prof-top functions",
        f"prof-line work.c:{line_of('heavy loop')}",
        f"prof-line work.c:{line_of('light loop')}",
    )
    assert [it["name"] for it in top["rows"][:2]] == ["heavy", "light"]
    assert 2.4 < top["rows"][0]["value"] / top["rows"][1]["value"] < 3.75
    assert 2.4 < heavy["value"] / light["value"] < 3.75
    assert sum(it["samples"] for it in heavy["insns"]) == heavy["samples"]


def test_figures_are_labelled_as_sampled_and_time_is_not_cycles(work):
    queries = ["prof-summary", "prof-top", "prof-line heavy", "prof-func heavy"]
    queries += ["prof-list heavy", "prof-disas heavy", f"prof-diff {work.trace}"]
    for answer in work.ask(*queries):
        assert answer["basis"] == "sampled" and answer["event"].startswith("cpu-clock")
        coverage = answer["coverage"]
        assert coverage["unit"] == "ns" and coverage["cycles"] is None and coverage["samples"] > 100
    for reply in work.gdb(*queries):
        assert re.search(r"Sampled: [0-9,]+ samples of cpu-clock", reply.out), reply.err
        assert " ms" in reply.out and "cycles" not in reply.out


def test_rankings_add_up_to_the_run(work):
    for top in work.ask(*(f"prof-top -limit 0 {it}" for it in ("lines", "functions", "insns"))):
        for key in ("samples", "value"):
            assert sum(it[key] for it in top["rows"]) == top["coverage"][key]


@pytest.mark.parametrize("flags", [(), ("-fno-PIE", "-no-pie")], ids=["pie", "fixed"])
def test_page_faults_fall_on_the_right_arrays(tmp_path, flags):
    run = record(build(tmp_path, *flags), "--event", "page-faults")
    names = ("large", "small", "untouched", "large[10]@5")
    large, small, untouched, part, fields, top = run.ask(
        *(f"prof-var {it}" for it in names), "prof-var -by field records", "prof-top vars"
    )
    assert [it["samples"] for it in (large, small, untouched, part)] == [300, 100, 0, 5]
    assert (large["unit"], large["value"], large["group_count"]) == ("faults", 300, 300)
    assert [(it["line"], it["samples"]) for it in large["lines"]] == [(line_of("touch"), 300)]
    assert [it["element"] for it in large["history"][:2]] == ["large[0][0]", "large[1][0]"]
    assert [(it["label"], it["samples"]) for it in fields["groups"]] == [("value", 20)]
    assert row(top["rows"], "(heap or anonymous memory)")["samples"] >= 200


def test_a_line_shows_the_objects_that_it_touched(work):
    line = work.ask(f"prof-line -event page-faults work.c:{line_of('touch')}")
    assert [row(line["objects"], it)["samples"] for it in ("large", "small")] == [300, 100]
    assert line["history"][0]["element"] == "large[0][0]"
    assert line["loads"] is None and line["miss_samples"] is None


def test_a_named_range_stands_in_for_what_is_beneath(work):
    _, top = work.gdb("prof-name start large[0]@7", "prof-top -json vars")
    assert [row(top.json["rows"], it)["samples"] for it in ("start", "large")] == [7, 293]


def test_threads_children_and_libraries_map_correctly(family):
    top, variables, summary = family.ask(
        "prof-top functions", "prof-top -limit 0 vars", "prof-summary -event page-faults"
    )
    for name, module in ("in_child", "work"), ("in_thread", "work"), ("library_work", "libwork.so"):
        found = row(top["rows"], name)
        assert found["module"] == module and found["samples"] > 10
    # One child is a fork, and the other has loaded the program again.
    names = ("of_child", "of_thread", "library_table")
    assert [row(variables["rows"], it)["samples"] for it in names] == [80, 30, 25]
    threads = summary["threads"]
    assert len(threads) == 4 and len({it["process"] for it in threads}) == 3
    each = family.ask(*(f"prof-var -thread {it['id']} of_child" for it in threads))
    assert sorted(it["samples"] for it in each) == [0, 0, 40, 40]


def test_a_library_has_lines_variables_and_code_with_no_process(family):
    loop = line_of("library loop", "library.c")
    line, function, table, listed, code = family.ask(
        f"prof-line library.c:{loop}",
        "prof-func library_work",
        "prof-var library_table",
        "prof-list library_work",
        "prof-disas library_work",
    )
    assert line["module"] == "libwork.so" and 10 < line["samples"] <= function["samples"]
    assert table["samples"] == 25 and table["history"][3]["element"] == "library_table[3][0]"
    (listed_loop,) = [it for it in listed["rows"] if it["line"] == loop]
    assert listed_loop["samples"] == line["samples"] and "library loop" in listed_loop["text"]
    assert sum(it["samples"] for it in code["rows"]) == function["samples"]
    assert any("mul" in (it["text"] or "") for it in code["rows"])
    again = family.ask(f"prof-line libwork.so+{line['insns'][0]['pc']}")
    assert again["samples"] == line["samples"]


def test_the_c_librarys_functions_go_by_their_public_names(tmp_path):
    run = record(build(tmp_path, source=SOURCES / "callers.c"), "--event", "cpu-clock")
    top, unsampled, *allocating = run.ask(
        "prof-top -limit 0 functions", "prof-func getpwnam", "prof-func malloc", "prof-func free"
    )
    assert unsampled["samples"] == 0
    assert all(it["module"] == "libc.so.6" and it["samples"] > 5 for it in allocating)
    # The calls through the PLT follow this function, which has no size.
    assert "_init" not in [it["name"] for it in top["rows"]]
    copying, shown = run.gdb("prof-func -json memcpy", "prof-top -limit 0 functions")
    # Its versions have names only in the library's debug symbols.
    if any(it["module"] == "libc.so.6" and it["name"].startswith("__mem") for it in top["rows"]):
        assert copying.json["samples"] > 20
    else:
        assert "indirect function" in copying.error
    assert "spin (callers.c)" in shown.out and "spin (library.c)" in shown.out


def test_code_in_anonymous_memory_is_no_missing_file(tmp_path):
    if platform.machine() != "x86_64":
        pytest.skip("the program writes x86-64 code")
    program = build(tmp_path, source=SOURCES / "callers.c")
    summary = record(program, "--event", "cpu-clock", arguments=["jit"]).ask("prof-summary")
    assert summary["modules"][0]["name"] != "work" and summary["modules"][0]["samples"] > 20
    assert not any("Missing" in it for it in summary["warnings"])


def test_modules_add_up_and_name_their_files(work):
    queries = ["prof-summary -event page", "prof-top -event page -limit 0 modules"]
    summary, top, functions = work.ask(*queries, "prof-top -event page -limit 0 functions")
    assert top["rows"] == summary["modules"]
    for module in top["rows"]:
        own = [it["samples"] for it in functions["rows"] if it["module"] == module["name"]]
        assert module["samples"] == sum(own) and module["bias"] is None
    for name in ("work", "libwork.so"):
        module, file = row(top["rows"], name), work.elf.with_name(name)
        assert module["path"] == str(file)
        assert f"Build ID: {module['build_id']}\n" in run("readelf", "-n", file).stdout
    title, heading, first = work.gdb("prof-top modules")[0].out.splitlines()[:3]
    assert title.startswith("Modules by time")
    assert (heading.split()[-1], first.split()[-1]) == ("module", "work")


def test_listings_agree_with_the_function(work):
    function, listed, code = work.ask("prof-func heavy", "prof-list heavy", "prof-disas heavy")
    for answer in (listed, code):
        assert sum(it["samples"] for it in answer["rows"]) == function["samples"]
    assert any("mul" in it["text"] for it in code["rows"])
    assert function["inclusive"] is None


def test_answers_are_the_same_beside_a_live_process(work):
    queries = ("prof-var -json small", "prof-func -json heavy", "prof-disas -json light")
    replies = work.gdb(*queries, "break heavy", "run", *queries, "prof-func -json")
    assert "Breakpoint 1, heavy" in replies[4].out
    for before, after in zip(replies[:3], replies[5:]):
        assert before.json["samples"] == after.json["samples"] > 0
    assert replies[-1].json["name"] == "heavy"


def test_a_time_window_divides_the_samples(work):
    whole, early, late = work.ask(
        "prof-summary", "prof-summary -time ..50ms", "prof-summary -time 0.050000001.."
    )
    assert 0 < early["samples"] == whole["samples"] - late["samples"] < whole["samples"]
    assert not early["coverage"]["whole_run"]


def test_call_stacks_give_callers_and_callees(tmp_path):
    options = ("--event", "cpu-clock", "--frequency", "1000", "--call-graph", "dwarf,1024")
    run = record(build(tmp_path), *options)
    both, heavy, call = run.ask(
        "prof-func both", "prof-func heavy", f"prof-line work.c:{line_of('heavy call')}"
    )
    assert [it["function"] for it in both["callees"][:2]] == ["heavy", "light"]
    assert both["inclusive"]["samples"] > heavy["samples"] > both["samples"]
    caller = heavy["callers"][0]
    assert (caller["function"], caller["line"]) == ("both", line_of("heavy call"))
    assert call["inclusive"]["samples"] >= caller["samples"] > heavy["samples"] * 0.9


def test_diff_follows_shifted_lines_and_finds_the_change(work, tmp_path):
    source = tmp_path / "work.c"
    source.write_text("\n\n" + (SOURCES / "work.c").read_text().replace("[0], 100)", "[0], 60)"))
    other = record(build(tmp_path, "-DHEAVY=9", source=source), *SOFTWARE)
    runs = f"-elf {other.elf} {other.trace}"
    time, faults = work.ask(f"prof-diff {runs}", f"prof-diff -event page-faults {runs}")
    function, line = time["functions"][0], time["lines"][0]
    assert function["name"] == "heavy" and function["change"] > function["noise"] > 0
    assert [it["line"] - line_of("heavy loop") for it in line["runs"]] == [0, 2]
    assert (faults["objects"][0]["name"], faults["objects"][0]["change"]) == ("small", -40)
    assert faults["objects"][0]["noise"] == 0
    over, within = work.gdb(*(f"prof-diff -threshold {it} {runs}" for it in ("10%", "9000%")))
    assert "Regression" in over.err and within.err == ""


def test_what_needs_a_full_trace_says_so(work):
    commands = ["prof-stat", "prof-whatif -hit large", "prof-focus heavy", "prof-pipe"]
    commands += ["prof-goto start", "prof-break miss", "prof-top loops", "prof-top branches"]
    commands += ["prof-var -alloc main", "prof-top -cycles 1..2", "prof-var block"]
    commands += [f"prof-diff -func heavy {work.trace}"]
    for command, reply in zip(commands, work.gdb(*commands)):
        assert "full trace" in reply.error, command


def test_bad_questions_get_one_line(work, foo):
    expected = {
        "prof-top -event cycles": 'There is no event "cycles"',
        "prof-top -thread 0": "There is no thread 0",
        "prof-top -time 2..1": "runs backwards",
        "prof-top -time 1h..": "-time takes",
        f"prof-diff -thread 1 {work.trace}": "does not carry over",
        "prof-top -sort latency": "have no latencies",
        "prof-top -sort inclusive": "have no call stacks",
        "prof-var -misses large": "do not tell hits from misses",
        "prof-var -by set large": "geometry",
        "prof-var nothing": "No symbol",
        "prof-func nothing": "No function is called nothing",
        "prof-line nothing.c:3": "nothing.c",
        "prof-line *0x7654321": "No sample is at",
        "prof-disas never_called": "has no samples",
        f"prof-diff -elf {foo.elf} {foo.trace}": "cannot be compared",
    }
    for (command, words), reply in zip(expected.items(), work.gdb(*expected)):
        assert words in reply.error, command


def test_samples_without_addresses_say_so(work, program):
    plain = Case(program, record(program, "--event", "cpu-clock", name="plain").trace)
    for reply in plain.gdb("prof-var large", "prof-top vars"):
        assert "no data addresses" in reply.error
    assert "cannot be compared" not in work.gdb(f"prof-diff {plain.trace}")[0].err
    assert "There is no event" in work.gdb(f"prof-diff -event page {plain.trace}")[0].error


def test_samples_and_a_trace_take_turns_in_one_gdb(work, foo):
    replies = plain_gdb(
        foo.elf,
        f"prof-load {foo.trace}",
        "disconnect",
        f"file {work.elf}",
        f"prof-load {work.trace}",
        "prof-top -json -limit 1 functions",
        "run",
        # With or without us, GDB 13 keeps a finished process's architecture until told.
        "unset tdesc filename",
        f"file {foo.elf}",
        f"prof-load {foo.trace}",
        "prof-summary -json",
    )
    assert replies[4].json["rows"][0]["name"] == "heavy"
    assert "exited normally" in replies[5].out
    assert replies[-1].json["cycles"] > 0
