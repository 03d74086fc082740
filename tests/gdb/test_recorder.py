"""cycleprof record with no simulator: what it says of a program is what the program did."""

import json
import re
from collections import Counter

import pytest

from support.product import CYCLEPROF, GDB, run
from support.recorder import (
    build,
    cachegrind_instructions,
    dhat_sites,
    needs_recorder,
    needs_xml,
    record,
)

pytestmark = needs_recorder

STEPPER = """
import json
names = "rip rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split()
def state():
    frame, memory = gdb.selected_frame(), gdb.selected_inferior()
    start, size = (int(gdb.parse_and_eval(it)) for it in ("(long)&state", "sizeof state"))
    found = {it: int(frame.read_register(it)) for it in names}
    found.update({f"ymm{n}": str(frame.read_register(f"ymm{n}")["v4_int64"]) for n in range(16)})
    top = int(gdb.parse_and_eval("(long)&stack")) + 3584
    found["stack"] = bytes(memory.read_memory(top, 512)).hex()
    return {**found, "state": bytes(memory.read_memory(start, size)).hex()}
def walk(step, end):
    states = [state()]
    while states[-1]["rip"] != int(gdb.parse_and_eval(f"(long)&{end}")):
        gdb.execute(step, to_string=True)
        # A native process stops at each turn of an instruction that repeats.
        if gdb.selected_frame().pc() != states[-1]["rip"]:
            states.append(state())
    return states
gdb.execute("break *first")
gdb.execute("run")
walks = [walk("stepi", "last")]
if BACK:
    walks.append(walk("reverse-stepi", "first")[::-1])
json.dump(walks, open(OUTPUT, "w"))
"""


def steps_of(start, folder, back):
    script, output = folder / "step.py", folder / "steps.json"
    script.write_text(f"BACK, OUTPUT = {back}, {str(output)!r}\n{STEPPER}")
    done = run(*start, "-nx", "-batch", "-x", script)
    assert output.exists(), done.stderr
    walks = json.loads(output.read_text())
    output.unlink()
    return walks


@needs_xml
def test_a_replay_steps_as_the_native_process_does(tmp_path):
    program = build(tmp_path, "recorder/steps.c", "-static", "-march=x86-64-v3", "-mcx16")
    recording = record(tmp_path / "steps.cpx", program)
    (native,) = steps_of([GDB, program], tmp_path, back=False)
    forward, backward = steps_of([CYCLEPROF, "gdb", recording.index], tmp_path, back=True)
    assert len(native) == len(forward) == len(backward) > 300
    for at, expected in enumerate(native):
        assert forward[at] == expected and backward[at] == expected, f"step {at}"
    assert recording.ask("prof-summary")["replay"]["loads_contradicted"] == 0


def test_vector_code_has_its_flops_and_a_gather_its_own_loads(tmp_path):
    program = build(tmp_path, "recorder/steps.c", "-static", "-march=x86-64-v3", "-mcx16")
    recording = record(tmp_path / "steps.cpx", program)
    functions = recording.rows("functions")
    # A fused multiply-add and a root of eight lanes, and one scalar addition.
    assert functions["vectors"]["flops"] == 16 + 8 + 1
    rows = recording.ask("prof-disas vectors")["rows"]
    (gather,) = (it for it in rows if "gather" in it["text"])
    assert (gather["executions"], gather["loads"]) == (1, 4)
    repeats = [it for it in recording.ask("prof-disas strings")["rows"] if "rep" in it["text"]]
    assert [it["executions"] for it in repeats] == [1] * 6
    assert 2 <= repeats[0]["stores"] <= 8 and repeats[2]["stores"] == 0


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder = tmp_path_factory.mktemp("system")
    (folder / "input").write_text("hello, kernel")
    plugins = [
        build(folder, "recorder/plugin.c", "-shared", "-fPIC", *options, name=name)
        for name, *options in (
            ("one.so", "-DNAME=first", "-DSTEPS=30"),
            ("two.so", "-DNAME=second", "-DSTEPS=70"),
        )
    ]
    command = (build(folder, "recorder/system.c"), folder / "input", *plugins)
    recording = record(folder / "system.cpx", *command, status=3)
    assert recording.done.stdout == run(*command).stdout
    return recording


def test_memory_is_rebuilt_through_all_that_the_kernel_does(system):
    system.assert_all_loads_are_predicted()
    replies = system.gdb("break main", "break has_read", "run", "p input", "continue", "p input")
    assert "'\\000' <repeats 63 times>" in replies[3].out and '"hello, kernel"' in replies[5].out


@needs_xml
def test_a_signal_is_a_call_that_returns_or_is_left(system):
    handler, interrupted = (system.ask(f"prof-func {it}") for it in ("on_signal", "interrupted"))
    assert (handler["calls"], interrupted["calls"]) == (4, 3)
    assert system.ask("prof-func main")["calls"] == 1
    replies = system.gdb("break on_signal", "run", "p info->si_signo", "backtrace")
    assert replies[2].out == "$1 = 10\n" and "interrupted" in replies[3].out


def test_libraries_that_take_one_place_in_turn_are_told_apart(system):
    biases = {it["name"]: it["bias"] for it in system.ask("prof-summary")["modules"]}
    assert biases["one.so"] == biases["two.so"]
    functions, objects = system.rows("functions"), system.rows("vars")
    assert (functions["first"]["module"], functions["second"]["module"]) == ("one.so", "two.so")
    assert (objects["first_table"]["loads"], objects["second_table"]["loads"]) == (30, 70)


def test_a_forked_child_runs_on_with_a_note(system):
    summary = system.ask("prof-summary")
    assert "child\n" in system.done.stdout and summary["system_calls"] > 40
    assert ["forked a child that ran on unrecorded" in it for it in summary["warnings"]] == [True]


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    program = build(tmp_path_factory.mktemp("ledger"), "recorder/ledger.cpp")
    return program, record(program.with_suffix(".cpx"), program)


def test_each_function_has_the_instructions_that_cachegrind_counts(ledger):
    program, recording = ledger
    theirs = cachegrind_instructions(program.with_suffix(".cg"), program)
    rows = recording.ask("prof-top -limit 0 functions")["rows"]
    ours = Counter()
    for it in rows:
        ours[it["name"]] += it["instructions"]
    assert ours["main"] == theirs["main"] + theirs["main.cold"] > 20_000
    symbol = "_Z7checkedRK5Entry"
    assert ours["checked"] == theirs[symbol] + theirs[f"{symbol}.cold"]
    assert ours["_int_malloc"] == theirs["_int_malloc"]
    recording.assert_all_loads_are_predicted()
    assert recording.ask("prof-func checked")["calls"] == 300


def test_each_site_has_the_blocks_and_bytes_that_dhat_counts(ledger):
    program, recording = ledger
    theirs, ours = Counter(), Counter()
    for lines, blocks, size in dhat_sites(program.with_suffix(".dhat"), program):
        if own := next((it for it in lines if it and it.startswith("ledger.cpp")), None):
            theirs.update({(own, "blocks"): blocks, (own, "bytes"): size})
    for line, _ in theirs:
        site = recording.ask(f"prof-var -alloc {line}")
        ours[line, "blocks"], ours[line, "bytes"] = site["blocks"], site["allocated_bytes"]
    assert ours == theirs and len(theirs) >= 8


def test_foo_gives_its_known_answers(tmp_path):
    recording = record(tmp_path / "foo.cpx", build(tmp_path, "programs/foo.c"))
    line, data = recording.ask("prof-line foo.c:42"), recording.ask("prof-var data")
    assert (line["executions"], line["loads"], line["load_misses"]) == (1024, 1024, 1024)
    assert data["fill_kinds"]["conflict"] >= 1024
    assert recording.ask("prof-var -alloc foo.c:60")["blocks"] == 288
    findings = recording.ask("prof-why")["findings"]
    assert [it["kind"] for it in findings if "dl-" in it["file"]] == ["loader"]
    assert "data" in [it["object"] for it in findings]
    fields = recording.ask("prof-var -by field particles")["groups"]
    assert {it["label"]: (it["loads"], it["stores"]) for it in fields if it["loads"]} == {
        "x": (128, 128),
        "velocity": (128, 0),
        "mass": (128, 0),
    }
    stop = ("break foo.c:42", "ignore 1 70", "run", "p data[3][5]", "backtrace", "delete", "finish")
    replies = recording.gdb(*stop)
    assert replies[3].out == "$1 = 305\n" and "foo.c:97" in replies[4].out
    assert "= 3233280" in replies[6].out


def test_two_sites_that_get_one_address_and_a_buffer_on_the_stack(tmp_path):
    objects = record(tmp_path / "heap.cpx", build(tmp_path, "programs/heap.c")).rows("vars")
    loads = {it: objects[it]["loads"] for it in ("first", "second", "use_stack::scratch")}
    assert loads == {"first": 1000, "second": 250, "use_stack::scratch": 100}


def test_false_sharing_shows(tmp_path):
    recording = record(tmp_path / "sharing.cpx", build(tmp_path, "programs/sharing.c"))
    counters = recording.ask("prof-var counters")
    (line,) = counters["sharing"]
    assert counters["stores"] == 800 and line["false_sharing"] and line["coherence_fills"] > 20
    assert counters["stall_cycles"] > 800
    recording.assert_all_loads_are_predicted()


def test_threads_run_side_by_side_and_false_sharing_costs(tmp_path):
    def cycles_of_work(apart):
        program = build(tmp_path, "recorder/threads.c", f"-DAPART={apart}")
        recording = record(tmp_path / "threads.cpx", program, options=("--func", "work"))
        recording.assert_all_loads_are_predicted()
        summary = recording.ask("prof-summary")
        assert [it["stores"] >= 40_000 for it in summary["threads"]] == [False] + [True] * 4
        return summary["cycles"]

    # Each of its 40,000 steps is a multiplication and an addition, of four cycles.
    apart = cycles_of_work(8)
    assert 160_000 < apart < 2 * 160_000
    assert cycles_of_work(1) > 2 * apart


def test_waiting_for_a_thread_is_no_cost_of_any_code(tmp_path):
    program = build(tmp_path, "recorder/threads.c", "-DAPART=8")
    recording = record(tmp_path / "threads.cpx", program)
    assert recording.ask("prof-summary")["threads"][0]["unattributed_cycles"] > 150_000
    assert recording.ask("prof-line threads.c:36")["cycles"] < 5_000
    replies = recording.gdb("break threads.c:37", "run", "p total", "p counters[24]")
    assert replies[3].out == "$2 = 40000\n"


def test_every_command_says_that_its_times_are_modelled(system):
    commands = ("summary", "top", "top vars", "top loops", "line system.c:27", "var sum", "stat")
    commands += ("func main", "list main", "disas has_read", "why", "whatif -perfect l1d")
    for command, reply in zip(commands, system.gdb(*(f"prof-{it}" for it in commands))):
        text = " ".join(reply.out.split())
        assert "modelled on zen4, not measured" in text and "rest is measured" not in text, command
    summary = system.ask("prof-summary")
    measured = [it["what"] for it in summary["capabilities"] if it["basis"] == "measured"]
    assert summary["timing"] == "modelled" and not re.search("cycle|miss|mispr", str(measured))
    assert "[modelled cycle " in system.gdb("break has_read", "run")[1].out
    for kind in ("callgrind", "perfetto"):
        assert "modelled on zen4" in run(CYCLEPROF, "export", system.index, "--format", kind).stdout
    page = system.index.with_suffix(".html")
    run(CYCLEPROF, "report", system.index, "-o", page)
    assert page.stat().st_size > 100_000


def test_a_what_if_gives_what_a_second_recording_does(tmp_path):
    program = build(tmp_path, "programs/foo.c")
    first = record(tmp_path / "first.cpx", program)
    second = record(tmp_path / "second.cpx", program, options=("--set", "l1d.size=8KiB"))
    cycles = [it.ask("prof-summary")["cycles"] for it in (first, second)]
    saved = first.ask("prof-whatif -set l1d.size=8KiB")["saved_cycles"]
    assert saved == cycles[0] - cycles[1] < 0
