"""GDB's own commands on the trace."""

import json
import lzma
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.cases import Case, names_with
from support.product import CYCLEPROF, plain_gdb
from support.qemu import qemu_for


def value(reply):
    found = re.search(r"\$\d+ = (.*)", reply.out)
    assert found, (reply.out, reply.err)
    return found[1]


@pytest.mark.multiarch
def test_values_are_those_of_a_real_run(foo):
    *_, stop, local, element, trace, _, finish, _, _, head, following, walked = foo.gdb(
        "break foo.c:42",
        "ignore 1 70",
        "run",
        "info locals",
        "print data[3][5]",
        "backtrace",
        "delete",
        "finish",
        "break walk_list",
        "continue",
        "print *head",
        "print head->next->value",
        "finish",
    )
    assert "[cycle 8,301; 6 cycles here; load data[6][1]: in flight, latency 11]" in stop.out
    assert local.out == "row = 6\ncolumn = 1\nsum = 203106\n"
    assert (value(element), value(finish)) == ("305", "3233280")
    assert re.search(r"#1 .* in main \(\) at \S*foo.c:97", trace.out)
    assert value(head).startswith("{value = 287, payload = '\\000' <repeats 111 times>")
    assert (value(following), value(walked)) == ("286", "41328")


STEPPER = """
import json
states = []
for _ in range({steps}):
    frame = gdb.selected_frame()
    state = dict(pc=frame.pc())
    for name in [f"x{{it}}" for it in range(1, 32)]:
        text = frame.read_register(name).format_string(format="x")
        if text != "<unavailable>":
            state[name] = int(text, 16)
    states.append(state)
    gdb.execute("stepi", to_string=True)
json.dump(states, open({path!r}, "w"))
"""


@pytest.mark.parametrize("name", ["objects-O2", "sort-O2"])
@pytest.mark.multiarch
def test_stepping_agrees_with_qemu(case, tmp_path, name):
    run, steps = case(name), 2200

    def stepper(label):
        (tmp_path / f"{label}.py").write_text(
            STEPPER.format(steps=steps, path=str(tmp_path / label))
        )
        return f"source {tmp_path / label}.py"

    run.gdb("set prof stop-line off", "starti", stepper("replay"))
    with qemu_for(run.elf, tmp_path) as connect:
        plain_gdb(run.elf, connect, stepper("qemu"), "kill")
    ours, theirs = (json.loads((tmp_path / it).read_text()) for it in ("replay", "qemu"))

    assert [it["pc"] for it in ours] == [it["pc"] for it in theirs]
    stack_shift = ours[-1]["x2"] - theirs[-1]["x2"]
    first_break = next(
        a["x10"] - b["x10"] for a, b in zip(ours, theirs) if a.get("x17") == 214 and a.get("x10")
    )
    shifts, equal = set(), 0
    for mine, real in zip(ours, theirs):
        shifts |= {mine[it] - real[it] for it in mine if it.startswith("x")}
        equal += sum(mine[it] == real[it] for it in mine)
    heap_shifts = {it for it in shifts if it != 0 and abs(it - first_break) < 128}
    assert shifts <= {0, stack_shift} | heap_shifts
    assert equal > 5 * steps


@pytest.mark.parametrize(
    "name", [it for it in names_with("result.xml") if it not in ("foo-skipped", "input")]
)
def test_rebuilt_memory_predicts_every_load(case, name):
    summary = case(name).ask("prof-summary")
    replay = summary["replay"]
    assert (replay["loads_contradicted"], replay["loads_revealing"]) == (0, 0)
    assert replay["loads_predicted"] >= summary["threads"][0]["loads"]


@pytest.mark.parametrize("name", ["heap", "heap-rv32", "heap-alpha"])
@pytest.mark.multiarch
def test_each_instruction_set_in_both_directions(case, name):
    replies = case(name).gdb(
        "break sum",
        "run",
        "print values[999]",
        "backtrace",
        "delete",
        "watch -l values[3]",
        "reverse-continue",
        "backtrace",
        "continue",
        "delete",
        "tbreak use_stack",
        "continue",
        "advance sum",
        "up",
        "print scratch[99]",
        "tbreak fill",
        "reverse-continue",
        "reverse-finish",
        "reverse-step",
        "reverse-continue",
    )
    assert value(replies[2]) == "999" and "in main ()" in replies[3].out
    assert "Old value = 3\nNew value = 0" in replies[6].out and "fill (" in replies[7].out
    assert "Old value = 0\nNew value = 3" in replies[8].out and "store first[3]" in replies[8].out
    assert "use_stack ()" in replies[11].out and value(replies[14]) == "99"
    assert (
        "count=100" in replies[16].out.replace("count@entry=", "")
        and "use_stack ()" in replies[17].out
    )
    assert "[cycle" in replies[18].out and "the start of the trace" in replies[19].out


@pytest.mark.multiarch
def test_watchpoint_from_both_ends(foo):
    _, hit, end, back, start = foo.gdb(
        "watch data[3][5]", "run", "continue", "reverse-continue", "reverse-continue"
    )
    assert "New value = 305" in hit.out and "fill_data" in hit.out and "store data[3][5]" in hit.out
    assert "the end of the trace" in end.out
    assert "Old value = 305" in back.out and "fill_data" in back.out
    assert "the start of the trace" in start.out


@pytest.mark.multiarch
def test_watchpoints_of_any_kind_number_and_size(case):
    watches = [f"rwatch data[{row}][15]" for row in range(20)]
    *_, read, _, _, large = case("foo-padded").gdb(
        *watches, "run", "delete", "awatch data", "continue"
    )
    assert "Value = 15" in read.out and "load data[0][15]" in read.out
    assert "load data[1][0]" in large.out


@pytest.mark.parametrize(
    "name, function, last",
    [("objects-O0", "recurse", "depth == 0"), ("calls", "fibonacci", "n == 1")],
)
@pytest.mark.multiarch
def test_backtrace_ten_frames_deep(case, name, function, last):
    trace = case(name).gdb(f"break {function} if {last}", "run", "backtrace")[2].out.splitlines()
    assert [re.search(r"(\w+) \(", it)[1] for it in trace[:11]] == [function] * 10 + ["main"]


@pytest.mark.multiarch
def test_conditions_run_in_the_target(foo):
    _, _, listed, local, _, _, stop, cycle, _, _, _, latency = foo.gdb(
        "break foo.c:42 if row == 63 && column == 15",
        "run",
        "info breakpoints",
        "info locals",
        "delete",
        "break foo.c:42 if $_prof_cycle < 10000 && $_prof_missed",
        "reverse-continue",
        "print $_prof_cycle",
        "delete",
        "rwatch particles if $_prof_latency == 18",
        "continue",
        "print $_prof_latency",
    )
    assert "(target evals)" in listed.out and "already hit 1 time" in listed.out
    assert local.out.startswith("row = 63\ncolumn = 15")
    last_miss = foo.ask("prof-line -misses -limit 0 -cycles ..9999 foo.c:42")["history"][-1]
    assert int(value(cycle)) == last_miss["cycle"] and last_miss["element"] in stop.out
    assert value(latency) == "18"


@pytest.mark.multiarch
def test_commands_until_and_running_again(foo, tmp_path):
    script = tmp_path / "commands"
    script.write_text(
        'break foo.c:71\ncommands\nsilent\nprintf "<%ld>", node->value\ncontinue\nend\n'
    )
    replies = foo.gdb(
        "set prof stop-line off", f"source {script}", "run", "delete", "start", "until 99", "step"
    )
    assert re.findall(r"<(\d+)>", replies[2].out) == [str(it) for it in range(287, -1, -1)]
    assert "[cycle" not in replies[2].out
    assert "foo.c:99" in replies[5].out and "build_list ()" in replies[6].out


@pytest.mark.multiarch
def test_unknown_is_unavailable(case):
    _, register, before = case("input").gdb("starti", "print $s5", "print text")
    assert (value(register), value(before)) == ("<unavailable>", '"0123456789abcde"')
    _, _, revealed, unread, kept, mapped, counter = case("input").gdb(
        "break first_letter",
        "run",
        "print text[0]",
        "print text[1]",
        "print text[8]",
        "print *mapped@2",
        "print counter",
    )
    assert (value(revealed), value(kept)) == ("65 'A'", "56 '8'")
    assert "Cannot access memory" in unread.err
    assert (value(mapped), value(counter)) == ("{0, 7}", "42")


@pytest.mark.multiarch
def test_trace_that_starts_mid_run_invents_nothing(case):
    _, never_read, read_later, constant = case("foo-skipped").gdb(
        "starti", "print data[3][20]", "print data[3][5]", "x/i $pc"
    )
    assert "Cannot access memory" in never_read.err
    assert value(read_later) == "305" and "lw" in constant.out


@pytest.mark.multiarch
def test_warm_up_is_replayed_untimed(case):
    _, early, element = case("foo-warmed").gdb("break sum_by_row", "run", "print data[3][5]")
    assert "warm-up" in early.out and value(element) == "305"


@pytest.mark.multiarch
def test_writes_are_refused(foo):
    _, memory, register, call, after = foo.gdb(
        "start", "set var seed = 1", "set $a0 = 1", "print sum_by_row()", "print seed"
    )
    assert (
        "not allowed" in memory.err and "not allowed" in register.err and "Cannot call" in call.err
    )
    assert value(after) == "12345"


@pytest.mark.multiarch
def test_trace_with_no_values_still_steps(own_copy):
    lines = lzma.decompress(own_copy.trace.read_bytes()).splitlines(keepends=True)
    bare = Case(own_copy.elf, own_copy.folder / "bare.log")
    bare.trace.write_bytes(b"".join(it for it in lines if not re.match(rb"L\t\d+\t1\t", it)))
    summary, variable, _, stop, before, _, _, after, register = bare.gdb(
        "prof-summary -json",
        "prof-var heap_step",
        "break *sum",
        "run",
        "print $pc",
        "stepi",
        "reverse-stepi",
        "print $pc",
        "print $a0",
    )
    whole = own_copy.ask("prof-summary")
    assert [summary.json[it] for it in ("cycles", "loads", "load_misses")] == [
        whole[it] for it in ("cycles", "loads", "load_misses")
    ]
    assert (
        summary.json["line_fills"] is None and "no register values" in summary.json["warnings"][0]
    )
    assert "no addresses" in variable.error
    assert "Breakpoint 1" in stop.out and value(before) == value(after)
    assert value(register) == "<unavailable>"


@pytest.mark.multiarch
def test_another_program_is_not_replayed(foo, case):
    changed, refused = foo.gdb(f"file {case('foo-padded').elf}", "run")
    assert "The program has changed" in changed.err and "failed" in refused.err


def servers_of(index):
    def arguments(process):
        try:
            return (process / "cmdline").read_bytes().split(b"\0")
        except OSError:
            return []

    return [
        it for it in Path("/proc").glob("[0-9]*") if {b"serve", bytes(index)} <= set(arguments(it))
    ]


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("ending", ["quit", signal.SIGKILL, signal.SIGINT, signal.SIGHUP])
@pytest.mark.multiarch
def test_no_process_is_left_behind(own_copy, tmp_path, ending):
    index, running = Path(f"{own_copy.trace}.cpx"), tmp_path / "running"
    words = [
        CYCLEPROF,
        "gdb",
        own_copy.elf,
        own_copy.trace,
        "-nx",
        "-ex",
        "start",
        "-ex",
        f"python open({str(running)!r}, 'w')",
    ]
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as gdb:
        wait_until(running.exists)
        assert len(servers_of(index)) == 1
        if ending != "quit":
            gdb.send_signal(ending)
    wait_until(lambda: not servers_of(index))


@pytest.mark.parametrize("name", ["heap-rv32", "heap-alpha"])
@pytest.mark.multiarch
def test_stepping_from_the_first_instruction_and_from_a_functions_entry(case, name):
    _, first, _, line, _, _, _, stepped, end, _, _, cycle = case(name).gdb(
        "starti",
        "stepi",
        "start",
        "next",
        "break use_stack",
        "continue",
        "stepi 3",
        "backtrace",
        "continue",
        "stepi",
        "prof-goto 5000",
        "output $_prof_cycle",
    )
    assert first.err == "" and "[cycle" in first.out
    assert re.search(r"^(29|30)\t", line.out, re.MULTILINE)
    assert re.search(r"#0 .*use_stack \(\).*\n#1 .*main \(\)", stepped.out)
    assert "the end of the trace" in end.out
    assert 5000 <= int(cycle.out) < 5020


@pytest.mark.multiarch
def test_vectors_are_pretty_printed(case):
    *_, whole, element = case("sort-O0").gdb(
        "break sort.cpp:15", "run", "print data", "print data[1]"
    )
    assert value(whole).startswith("std::vector of length 24, capacity 24 = {24, 23,")
    assert value(element) == "23"
