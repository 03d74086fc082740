"""gem5's traces: the totals against its own, and the programs' known answers on each ISA."""

import collections
import re

import pytest

from support.cases import Case
from support.gem5 import rewritten, statistic, text_of
from support.product import cycleprof

ONE_CPU = [
    "sort-rv64",
    "foo-rv64",
    "foo-x86",
    "foo-aarch64",
    "calls-armv7-O0",
    "calls-armv7-O2",
    "heap-rv64gc",
    "heap-x86-pie",
    "heap-pipeview-only",
    "heap-minor",
]
COSTS = ("cycles", "instructions", "loads", "stores", "load_misses", "mispredicts", "causes")


@pytest.fixture
def sort(case):
    return case("gem5/sort-rv64")


def costs(answer):
    return {key: answer[key] for key in COSTS}


def instructions_by_line(run):
    rows = run.ask("prof-top -limit 0 lines")["rows"]
    return {(str(it["file"]).split("/")[-1], it["line"]): it["instructions"] for it in rows}


@pytest.mark.parametrize("name", ONE_CPU)
def test_totals_are_gem5s(case, name):
    run = case(f"gem5/{name}")
    summary, top = run.ask("prof-summary", "prof-top -limit 0 lines")
    assert summary["instructions"] == pytest.approx(statistic(run, "simInsts"), rel=0.005)
    assert abs(summary["cycles"] - statistic(run, "numCycles")) <= 200
    charged = sum(it["cycles"] for it in top["rows"]) + summary["unattributed_cycles"]
    assert charged == pytest.approx(summary["cycles"], abs=1)
    assert [it for it in summary["warnings"] if "no register values" not in it] == []
    assert summary["replay"]["loads_contradicted"] == 0
    if summary["mispredicts"] is not None:
        theirs = statistic(run, "mispredicted_0::total")
        assert summary["mispredicts"] == pytest.approx(theirs, rel=0.035)


@pytest.mark.parametrize("name", [*ONE_CPU[:8], "sharing-aarch64"])
def test_every_cache_request_is_joined(case, name):
    run = case(f"gem5/{name}")
    summary = run.ask("prof-summary")
    sent = text_of(run).count("] was sent")
    assert summary["cache_requests"] == summary["joined_requests"] == sent > 0


@pytest.mark.parametrize("ours, onikiris", [("sort-rv64", "sort-O2"), ("foo-rv64", "foo")])
def test_each_line_runs_as_often_as_under_onikiri(case, ours, onikiris):
    counts = [instructions_by_line(case(it)) for it in (f"gem5/{ours}", onikiris)]
    for lines in counts:
        lines.pop(("runtime.c", 12))
    assert counts[0] == counts[1] and len(counts[0]) > 10


@pytest.mark.parametrize("name", ["foo-rv64", "foo-x86", "foo-aarch64"])
def test_foo(case, name):
    walk, nodes, data, heads, chain, moves = case(f"gem5/{name}").ask(
        "prof-line foo.c:42",
        "prof-var -alloc foo.c:60",
        "prof-var data",
        "prof-func count_heads",
        "prof-line foo.c:90",
        "prof-func move_particles",
    )
    assert (walk["executions"], walk["loads"], walk["load_misses"]) == (1024, 1024, 1024)
    assert max(walk["causes"], key=walk["causes"].get) == "memory"
    assert (nodes["blocks"], nodes["size"], nodes["stores"]) == (288, 128, 576)
    assert (data["loads"], data["stores"], data["line_fills"]) == (2048, 1024, 1280)
    stalls = {key: it for key, it in heads["self"]["causes"].items() if key != "base"}
    assert max(stalls, key=stalls.get) == "branch"
    assert chain["causes"]["memory"] < chain["cycles"] / 20
    assert moves["self"]["flops"] == 3 * 128


@pytest.mark.parametrize("name", ["heap-rv64gc", "heap-x86-pie", "heap-minor"])
def test_heap_and_stack_objects(case, name):
    answers = case(f"gem5/{name}").ask(
        "prof-var -alloc heap.c:29", "prof-var -alloc heap.c:34", "prof-var use_stack::scratch"
    )
    found = [(it["size"], it["stores"], it["loads"]) for it in answers]
    assert found == [(8000, 1000, 1000), (8000, 500, 250), (800, 100, 100)]


@pytest.mark.parametrize("name", ["calls-armv7-O0", "calls-armv7-O2"])
def test_calls_on_arm(case, name):
    checksum, fibonacci = case(f"gem5/{name}").ask("prof-func checksum", "prof-func fibonacci")
    assert (checksum["calls"], fibonacci["calls"]) == (9, 177)
    lengths = [it["instructions"] for it in checksum["per_call"]]
    assert lengths[:8] == sorted(set(lengths[:8])) and lengths[8] == lengths[3]


def test_a_slice_of_thumb_code_has_its_calls_and_its_stack(case, tmp_path):
    run = case("gem5/calls-armv7-end")
    fibonacci, here = run.ask("prof-func fibonacci", "prof-var fibonacci::here")
    assert (fibonacci["calls"], here["stores"], here["loads"]) == (177, 177, 88)
    bare = rewritten(run, tmp_path, flags="O3PipeView")
    assert bare.ask("prof-func fibonacci")["calls"] == 177


def test_the_gain_of_an_optimised_library(case):
    before, after = case("gem5/calls-armv7-O0"), case("gem5/calls-armv7-O2")
    first = before.ask(f"prof-diff -elf {after.elf} {after.trace}")["functions"][0]
    assert first["name"] == "checksum"
    assert first["after"]["cycles"] < first["before"]["cycles"] / 3


def test_pipeview_alone_gives_time_and_no_misses(case):
    line, whole = (
        case(f"gem5/{it}").ask("prof-line heap.c:18")
        for it in ("heap-pipeview-only", "heap-rv64gc")
    )
    assert line["cycles"] == whole["cycles"] > 0 and line["executions"] == 1350
    assert line["load_misses"] is None and line["causes"]["memory"] is None


@pytest.mark.parametrize(
    "flags, unknown",
    [
        ("O3PipeView Exec LSQUnit Cache", []),
        ("O3PipeView Exec Cache", []),
        ("O3PipeView LSQUnit Cache", []),
        ("O3PipeView Exec FetchSeq", ["load_misses"]),
        ("O3PipeView", ["load_misses"]),
        ("Exec FetchSeq LSQUnit Cache", []),
        ("Exec Cache", ["load_misses", "mispredicts"]),
        ("Exec", ["load_misses", "mispredicts"]),
    ],
)
@pytest.mark.parametrize("name", ["sort-rv64", "heap-rv64gc"])
def test_any_subset_of_the_flags(case, tmp_path, name, flags, unknown):
    run = case(f"gem5/{name}")
    whole, part = (it.ask("prof-summary") for it in (run, rewritten(run, tmp_path, flags=flags)))
    assert [key for key in ("load_misses", "mispredicts") if part[key] is None] == unknown
    for key in {"instructions", "load_misses", "mispredicts"} - set(unknown):
        # With no Exec, the ops in flight at the exit are missing.
        assert part[key] == pytest.approx(whole[key], rel=0 if "Exec" in flags else 0.015), key


@pytest.mark.parametrize("with_config", [True, False])
def test_other_names_clocks_and_flags_change_nothing(sort, tmp_path, with_config):
    def change(text):
        text = text.replace("system.cpu.dcache", "board.caches.l1d0").replace(
            "system.l2", "board.llc"
        )
        text = text.replace("system.cpu", "board.cores.core")
        times = r"(?m)^(clock|t[A-Z]\w+|static_\w+_latency)=(\d+)$"
        text = re.sub(times, lambda it: f"{it[1]}={int(it[2]) * 333 // 500}", text)
        ticks = r"(?m)(?:^ *|(?<=^O3PipeView:)\w+:|(?<=:store:))(\d+)(?=:|$)"
        text = re.sub(
            ticks, lambda it: it[0][: -len(it[1])] + str(-(-int(it[1]) * 333 // 500)), text
        )
        extra = r"\1: board.cores.core.fetch: [tid:0] Running stage : 0x10\n\1: Cache: \2"
        return re.sub(r"(?m)^ *(\d+): (board.llc)", extra, text)

    other = rewritten(sort, tmp_path, change, with_config=with_config, change_config=change).ask(
        "prof-summary"
    )
    original = sort.ask("prof-summary")
    if not with_config:
        other["causes"] = original["causes"]
        assert other["line_fills"] is None
    assert costs(other) == costs(original)
    assert other["unused_lines"]["board.cores.core.fetch"] > 0


@pytest.mark.parametrize(
    "hidden, size", [(r"addi a0, zero, 96", 96), (r"a0, 15|a0, zero, 96", None)]
)
def test_a_hidden_size_is_found_in_the_allocator_or_is_unknown(sort, tmp_path, hidden, size):
    run = rewritten(sort, tmp_path, lambda text: re.sub(rf"((?:{hidden}) .*)D=\S+", r"\1", text))
    site = next(it for it in sort.ask("prof-top vars")["rows"] if it["kind"] == "heap")
    block = run.ask(f"prof-var -alloc sort.cpp:{site['line']}")
    assert (block["blocks"], block["size"]) == (1, size)


def test_an_atomic_cpus_part_of_the_run_is_a_warm_up(sort, tmp_path):
    def switch(text):
        cut = text.index("\n", text.index("FetchSeq=", len(text) // 3)) + 1
        first = [it for it in text[:cut].splitlines(True) if ": T0 : " in it]
        rest = text[cut:]
        return "".join(first).replace("system.cpu", "system.fast") + rest

    fast = "[system.fast]\ntype=BaseAtomicSimpleCPU\ncpu_id=0\nclk_domain=system.cpu_clk_domain\n"
    run = rewritten(sort, tmp_path, switch, change_config=lambda text: text + fast)
    summary, whole = run.ask("prof-summary"), sort.ask("prof-summary")
    assert len(summary["threads"]) == 1 and summary["warm_up_instructions"] > 500
    assert summary["instructions"] == whole["instructions"] - summary["warm_up_instructions"]
    assert summary["cycles"] < whole["cycles"] / 2


def test_the_clock_is_the_configurations(sort):
    stat = sort.ask("prof-stat")
    assert stat["mips"] == pytest.approx(stat["instructions"] / stat["cycles"] * 2000, rel=1e-3)


def test_the_index_is_the_same_for_any_number_of_threads(sort, tmp_path):
    for count in (1, 3):
        words = ("index", sort.trace, "--elf", sort.elf, "-o", tmp_path / f"{count}.cpx")
        assert cycleprof(*words, env={"CYCLEPROF_THREADS": count}).returncode == 0
    assert (tmp_path / "1.cpx").read_bytes() == (tmp_path / "3.cpx").read_bytes()


def test_a_cut_trace_is_indexed_with_a_warning(sort, tmp_path):
    summary = rewritten(sort, tmp_path, lambda text: text[: len(text) // 2]).ask("prof-summary")
    assert 500 < summary["instructions"] < 2000
    assert "cut off" in summary["warnings"][0]


def test_lines_of_another_wording_are_counted_and_their_figures_unknown(sort, tmp_path):
    run = rewritten(sort, tmp_path, lambda text: text.replace("Req [", "Req addr ["))
    summary = run.ask("prof-summary")
    assert summary["load_misses"] is None
    assert any("of Cache's that cannot be read" in it for it in summary["warnings"])


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda text: text + text, "Are two traces joined"),
        (lambda text: "O3PipeView:new:5:400:0:1:add\nO3PipeView:fetch:5\n", ':1: "O3PipeView:new:'),
        (lambda text: text[: text.index("O3PipeView:")], "--debug-flags=O3PipeView,Exec"),
    ],
)
def test_what_cannot_be_read_is_refused(sort, tmp_path, change, words):
    done = cycleprof("index", rewritten(sort, tmp_path, change).trace)
    assert done.returncode == 1 and words in done.stderr


@pytest.mark.parametrize(
    "name, other",
    [
        ("sort-rv64", "heap"),
        ("calls-armv7-end", "heap"),
        ("foo-rv64", "foo-padded"),
        ("calls-armv7-O0", "gem5/calls-armv7-O2"),
        ("foo-aarch64", "gem5/sharing-aarch64"),
        ("foo-x86", "gem5/heap-x86-pie"),
    ],
)
def test_another_elf_is_refused(case, name, other):
    done = cycleprof("index", case(f"gem5/{name}").trace, "--elf", case(other).elf)
    assert done.returncode == 1 and "does not match the trace" in done.stderr


@pytest.mark.parametrize(
    "name",
    [
        "foo-x86",
        *(pytest.param(it, marks=pytest.mark.multiarch) for it in ("foo-rv64", "foo-aarch64")),
    ],
)
def test_replay_has_the_values_of_a_live_run(case, name):
    replies = case(f"gem5/{name}").gdb(
        "break foo.c:42",
        "ignore 1 70",
        "run",
        'printf "%d %d %ld %d\\n", row, column, sum, data[3][5]',
        "delete",
        "finish",
        "break move_particles",
        "break walk_list",
        "continue",
        "continue",
        'printf "%ld %ld\\n", head->value, head->next->value',
        "finish",
    )
    assert replies[3].out == "6 1 203106 305\n" and "= 3233280" in replies[5].out
    assert "0.5)" in replies[8].out and replies[10].out == "287 286\n"
    assert "= 41328" in replies[11].out and "main ()" in replies[11].out


def test_each_way_of_moving_through_an_x86_run(case):
    """Any GDB of an x86-64 host can replay this."""
    steps = {
        "break foo.c:42 if row == 3 && column == 2": r"^Breakpoint 1 at .*foo.c, line 42",
        "run": r"sum_by_column \(\) at \S*foo.c:42\n.*; load data\[3\]\[2\]: L2",
        "backtrace": r"#1 .* in main \(\) at \S*foo.c:97",
        "prof-line": r"^foo.c:42 in sum_by_column",
        "prof-pipe": r"movslq .*foo.c:42",
        "prof-disas sum_by_column": r" 1,024 [^\n]* movslq \(%rax\),%rcx",
        "delete": r"^$",
        "watch -l data[3][5]": r"atchpoint 2: -location data",
        "reverse-continue": r"Old value = 305\nNew value = 0\n.*; store data\[3\]\[5\]",
        "delete 2": r"^$",
        "prof-break miss on data": r"^Breakpoint 3: miss on data",
        "continue": r"sum_by_row \(\) at \S*foo.c:34\n.*; load data\[0\]\[0\]: L2",
        "delete 3": r"^$",
        "reverse-step": r"^33\t.*\[cycle [\d,]+ \(-",
        "prof-goto end": r"in _exit .*the end of the trace",
        "print data[63][15]": r"= 6315$",
        "prof-goto start": r"in _start .*the start of the trace",
    }
    for (command, shown), reply in zip(steps.items(), case("gem5/foo-x86").gdb(*steps)):
        assert re.search(shown, reply.out, re.DOTALL), (command, reply.out, reply.err)
        assert "Python Exception" not in reply.err, command


@pytest.mark.multiarch
def test_replay_steps_through_compressed_code(case):
    replies = case("gem5/heap-rv64gc").gdb(
        "break heap.c:31", "run", "next", "step", "finish", "reverse-continue", "print first[999]"
    )
    assert "free(first)" in replies[2].out and replies[6].out.endswith("= 999\n")


@pytest.mark.multiarch
def test_replay_agrees_with_onikiris(sort, case):
    commands = ("break *0x10228", "ignore 1 100", "run", "output $pc", "output *(int *) $a5")
    ours, onikiris = (it.gdb(*commands)[3:5] for it in (sort, case("sort-O2")))
    assert [it.out for it in ours] == [it.out for it in onikiris]
    assert ours[1].out.isdigit()


def test_two_cpus_share_a_line(case):
    run = case("gem5/sharing-aarch64")
    summary, left, right, counters = run.ask(
        "prof-summary", "prof-line sharing.c:25", "prof-line sharing.c:15", "prof-var counters"
    )
    assert summary["warnings"] == [] and [it["id"] for it in summary["threads"]] == [0, 1]
    for thread in summary["threads"]:
        theirs = statistic(run, f"cpu{thread['id']}.commitStats0.numInsts")
        assert thread["instructions"] == pytest.approx(theirs, rel=0.005)
    assert (left["stores"], right["stores"], counters["stores"]) == (400, 400, 800)
    assert counters["fill_kinds"]["coherence"] > 400


@pytest.mark.multiarch
def test_the_cpus_are_gdbs_threads(case):
    replies = case("gem5/sharing-aarch64").gdb(
        "break 15",
        "break 25",
        "run",
        "info threads",
        "ignore 1 1000",
        "ignore 2 1000",
        "continue",
        "info breakpoints",
        "print counters",
        "delete",
        "watch counters.right",
        "reverse-continue",
    )
    assert re.search(r"cpu0\) +main .*\n.*cpu1\) +bump_right", replies[3].out)
    assert replies[7].out.count("already hit 400 times") == 2
    assert "left = 400, right = 400" in replies[8].out
    assert "bump_right" in replies[11].out and "New value = 399" in replies[11].out


def test_a_second_cpu_may_run_another_process(sort, tmp_path):
    """Both CPUs give each op one sequence number, PC and tick."""

    def double(text):
        def twice(found):
            return "".join(found[0].replace("system.cpu", f"system.cpu{it}") for it in (0, 1))

        return re.sub(r"(?m)^O3PipeView:fetch.*\n(?:O3P.*\n){6}|^.*: T0 : .*\n", twice, text)

    run = rewritten(sort, tmp_path, double, flags="O3PipeView Exec FetchSeq", with_config=False)
    threads = run.ask("prof-summary")["threads"]
    alone = sort.ask("prof-summary")["instructions"]
    assert collections.Counter(it["instructions"] for it in threads) == {alone: 2}
    bare = rewritten(Case(sort.elf, run.trace), tmp_path / "bare", flags="O3PipeView")
    assert "cannot tell CPUs apart" in cycleprof("index", bare.trace).stderr


def test_a_timing_simple_cpu(case):
    run = case("gem5/control-timing")
    summary, ping, stores = run.ask("prof-summary", "prof-func ping", "prof-var -limit 0 values")
    assert abs(summary["cycles"] - statistic(run, "numCycles")) <= 1
    assert (summary["warnings"], summary["mispredicts"], ping["calls"]) == ([], None, 4)
    ours, theirs = (instructions_by_line(it) for it in (run, case("control-O2")))
    assert {key for key in ours if ours[key] != theirs.get(key)} == {("runtime.c", 12)}
    missed = [it for it in stores["history"] if it["access"] == "store" and it["missed"]]
    assert len(missed) == stores["line_fills"] > 0


def test_branches_that_may_have_been_mispredicted_are_not_said_to_cause_nothing(case):
    run = case("gem5/control-timing")
    assert run.ask("prof-summary")["mispredicts"] is None
    top, refused = run.gdb("prof-top -json branches", "prof-top -sort caused_cycles branches")
    assert top.json["sort"] == "cycles"
    assert {row["caused_cycles"] for row in top.json["rows"]} == {None}
    assert "mispredicts" in refused.error
