"""prof-counters and `cycleprof counters`, on real processes of this machine."""

import json
import os
import platform
import re
import signal
import subprocess
import sys

import pytest

from support.cases import DATA
from support.mi import converse_in_mi
from support.product import CYCLEPROF, EXTENSION, GDB, cycleprof, plain_gdb, run
from support.qemu import qemu_for
from support.terminal import Terminal

sys.path.insert(0, str(EXTENSION.parent))
from cycleprof.counters import figures  # noqa: E402

SOURCE = DATA / "live" / "counted.cpp"
# Besides the pages that it means to, a call may be the first to touch some code or stack.
SLACK = 8


def compiled(*words, **options):
    subprocess.run([str(it) for it in words], check=True, encoding="utf-8", **options)
    return words[-1]


@pytest.fixture(scope="module")
def listed():
    events = json.loads(cycleprof("counters", "--list", "--json").stdout)["events"]
    return {it["name"]: it for it in events}


@pytest.fixture(scope="module")
def program(tmp_path_factory, listed):
    if listed["page-faults"]["missing"]:
        pytest.skip(f"no event can be counted here: {listed['page-faults']['missing']}")
    path = tmp_path_factory.mktemp("live") / "counted"
    return compiled("g++", "-O2", "-g", "-pthread", SOURCE, "-o", path)


@pytest.fixture(scope="module")
def stand_in(program):
    source, path = DATA / "live" / "stand_in_pmu.c", program.with_name("stand_in.so")
    compiled("gcc", "-shared", "-fPIC", source, "-o", path)
    return lambda what: {"LD_PRELOAD": path, "STAND_IN": what}


def line(comment):
    lines = SOURCE.read_text().splitlines()
    return f"counted.cpp:{next(at for at, it in enumerate(lines, 1) if it.endswith(comment))}"


def count(program, *runs):
    """Each run is a scenario and the options to count it with."""
    commands = [
        command
        for scenario, options in runs
        for command in (f"set args {scenario}", f"prof-counters -json -limit 0 {options}")
    ]
    return [it.json for it in plain_gdb(program, *commands)[1::2]]


def event(result, name="page-faults"):
    return next(it for it in result["events"] if it["name"] == name)


def assert_faults(result, expected):
    found = [it["counts"]["page-faults"] for it in result["per_call"]]
    assert len(found) == len(expected) == result["calls"]
    assert all(0 <= it - wanted <= SLACK for it, wanted in zip(found, expected)), found


def test_each_call_that_touches_1000_pages_gets_1000_faults(program):
    (result,) = count(program, ("pages", "touch"))
    assert_faults(result, [1, *[1000] * 5])
    faults, time = event(result), event(result, "task-clock")
    assert faults["per_call"]["median"] == 1000 and faults["per_call"]["min"] <= SLACK
    assert faults["total"] == sum(it["counts"]["page-faults"] for it in result["per_call"])
    assert faults["stop_cost"] == 0 and time["stop_cost"] > 0 and time["unit"] == "ns"
    assert (result["ended_by"], result["exit_status"]) == ("exit", 0)


def test_recursion_threads_and_calls_that_never_return(program):
    nested, outermost, helped, unhelped, apart, left = count(
        program,
        ("recursion", "descend"),
        ("recursion", "-outermost descend"),
        ("threads", "in_threads"),
        ("threads", "-threads own in_threads"),
        ("threads", "touch"),
        ("leave", "leave"),
    )
    assert_faults(nested, [400, 300, 200, 100])
    assert [it["depth"] for it in nested["per_call"]] == [0, 1, 2, 3]
    assert event(nested)["total"] == nested["per_call"][0]["counts"]["page-faults"]
    assert_faults(outermost, [400])
    assert nested["recursive_calls"] == 3 and nested["stops"] >= 7 and outermost["stops"] == 1
    assert 4000 <= event(helped)["total"] < 4050 and event(helped)["own_thread"] < 50
    assert event(unhelped)["total"] < 50
    assert_faults(apart, [1, 1000, 1000, 1000, 1000])
    assert (helped["threads"], apart["threads"], apart["calling_threads"]) == ("all", "own", 5)
    # A throw, a longjmp and an exit. The 1,000 pages between the calls belong to none.
    assert [it["partial"] for it in left["per_call"]] == [False, True] * 3
    assert event(left)["per_call"]["count"] == 3 and 600 <= event(left)["total"] < 700
    assert left["exit_status"] == 7


def test_a_call_in_which_its_thread_ends_keeps_its_counts(program):
    (result,) = count(program, ("ending", "end_thread"))
    assert_faults(result, [1000] * 3)
    assert result["partial_calls"] == 3 and event(result)["per_call"] is None


def test_threads_do_not_inflate_a_count_unsaid(program):
    unwound, overlapping, watched, alone = count(
        program,
        ("unwinding", "unwind_thread"),
        ("overlap", "-threads all overlap"),
        ("watched", "-outermost descend"),
        ("recursion", "-outermost descend"),
    )
    assert_faults(unwound, [1000])
    assert unwound["partial_calls"] == 1
    assert all(it["counts"]["page-faults"] >= 2000 for it in overlapping["per_call"])
    assert overlapping["calls"] == 2 and 2000 <= event(overlapping)["total"] < 2050
    assert_faults(watched, [400])
    assert "had to stop at nested calls" in watched["warnings"][0] and not alone["warnings"]


def test_functions_that_are_hard_to_find(program):
    plugin = program.with_name("plugin.so")
    source = "int plugged_in(int it) { return it; }"
    compiled("gcc", "-shared", "-fPIC", "-xc", "-", "-o", plugin, input=source)
    indirect, loaded, after_exec, inlined, never, rare = count(
        program,
        ("sine", "sin"),
        (f"plugin {plugin}", "plugged_in"),
        ("exec", "touch"),
        ("inlined", "merged"),
        ("pages", "unused"),
        # Its return address is passed 50 million times, and a stop at each would take hours.
        ("rare", "spin"),
    )
    assert (indirect["calls"], loaded["calls"], rare["calls"]) == (7, 3, 1)
    assert_faults(after_exec, [1, 1, *[1000] * 5])
    assert inlined["calls"] == 0 and "inlined in 1 place" in inlined["warnings"][0]
    assert never["calls"] == 0 and event(never)["total"] is None


@pytest.mark.parametrize("flag", ["-fno-plt", "-static"])
def test_indirect_function_that_is_chosen_at_the_start(program, tmp_path, flag):
    source = "double sin(double); int main(int n) { return sin(sin(sin(n))) > 1; }"
    sine = compiled("gcc", flag, "-xc", "-", "-lm", "-o", tmp_path / "sine", input=source)
    assert count(sine, ("", "sin"))[0]["calls"] == 3


def test_from_one_line_to_another(program):
    second, last = line("second stage"), line("after the stages")
    between, rounds, to_exit, from_start = count(
        program,
        ("stages", f"-from {second} -to {last}"),
        ("stages", "-from touch -to stages"),
        ("stages", f"-from {second}"),
        ("stages", f"-to {last}"),
    )
    assert_faults(between, [600, 600, 200, 600])
    assert [it["partial"] for it in between["per_call"]] == [False, False, True, False]
    assert_faults(rounds, [1, 700, 700, 300, 700])
    assert_faults(to_exit, [2300])
    assert not to_exit["partial_calls"] and from_start["ended_by"] == "count"
    assert 701 < event(from_start)["total"] < 1000


def test_an_ide_gets_the_report_after_the_stop(program):
    early, begun, report, whole = converse_in_mi(
        [GDB, "-q", "-ix", EXTENSION, program],
        ["-prof-counters -last", "-prof-counters -calls 3 -limit 1 touch"]
        + [f"-prof-counters -last -limit {it}" for it in (2, 0)],
    )
    assert (early.kind, begun.kind) == ("error", "running")
    assert any(it.startswith("*stopped") and 'func="main"' in it for it in report.before)
    assert report.fields["symbols"] == ["touch"]
    assert (report.fields["calls"], len(report.fields["per_call"])) == ("3", 2)
    assert {"name": "page-faults", "value": "1000"} in whole.fields["per_call"][2]["counts"]


def test_a_long_count_shows_its_progress_and_ctrl_c_gets_the_report(program):
    progress = r"Counting: ([0-9,]+) calls in \d+ s, [0-9,]+ a second\."
    words = [CYCLEPROF, "counters", "--json", "--func", "spin", "--", program, "endless"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(words, **pipes) as shell:
        try:
            so_far = int(re.match(progress, shell.stderr.readline())[1].replace(",", ""))
            shell.send_signal(signal.SIGINT)
            result = json.loads(shell.communicate(timeout=120)[0])
        finally:
            shell.kill()
    assert shell.returncode == 130 and result["interrupted"] and result["calls"] >= so_far
    with Terminal([GDB, "-q", "-nx", "-ix", EXTENSION, "--args", program, "endless"]) as terminal:
        terminal.wait_for(r"^\(gdb\)")
        terminal.type("set height 0\rprof-counters -limit 2 spin\r")
        terminal.wait_for(progress, "Ctrl-C ends the count", patience=60)
        terminal.press("C-c")
        terminal.wait_for("Interrupted: these are the calls so far", "a stop adds", patience=60)


def test_between_stops(program):
    _, started, _, _, _, stepped, shown, _, _, ended, _, _, again, _, off = plain_gdb(
        program,
        *("set args stages", "prof-counters -events page-faults", "tbreak stages", "run"),
        *("prof-counters -reset", "next", "prof-counters", "next", "continue"),
        *("prof-counters -json", "tbreak stages", "run", "prof-counters -json"),
        *("prof-counters -off", "next"),
    )
    assert started.out == "Counting page-faults, task-clock from each stop to the next.\n"
    assert stepped.out.splitlines()[-1].startswith("[page-faults 100; task-clock ")
    assert shown.out.startswith(f"From {line('first stage')} to {line('second stage')}")
    assert (ended.json["start"], ended.json["end"]) == (line("first stage"), "the exit")
    assert 0 <= event(ended.json)["total"] - 2400 <= SLACK
    assert event(ended.json)["total"] - event(ended.json["last"])["total"] == 300
    assert again.json["start"] == "the start" and event(again.json)["total"] < 1000
    assert "page-faults" not in off.out


def test_it_leaves_the_session_as_it_was(program):
    breakpoints = "python print([it.location for it in gdb.breakpoints()])"
    *_, limited, where, _, cut, left, internal, setting = plain_gdb(
        program,
        *("set args stages", "tbreak stages", "run", "prof-counters -json -calls 2 touch"),
        *("backtrace 1", f"break {line('after the stages')}", "prof-counters -json touch"),
        *(breakpoints, "maint info breakpoints", "show backtrace past-main"),
    )
    assert_faults(limited.json, [100, 200])
    assert limited.json["ended_by"] == "count" and "stages" in where.out
    assert_faults(cut.json, [400])
    assert cut.json["ended_by"] == "stop" and "Breakpoint 2" in cut.err
    assert left.out.count("counted.cpp") == 1 and "touch" not in internal.out
    assert "is off" in setting.out


def test_report_fits_and_says_what_is_missing(program, listed):
    _, reply, result = plain_gdb(
        program,
        "set width 80",
        "prof-counters touch",
        "prof-counters -json -events PAPI_FP_OPS,page-faults touch",
        env={"LC_ALL": "C"},
    )
    report = reply.out[reply.out.index("Calls of touch: 6 calls") :]
    assert report.isascii() and max(map(len, report.splitlines())) < 80
    assert "a stop adds" in report and " 1,000 " in report
    if listed["instructions"]["missing"]:
        assert "Not counted: PAPI_TOT_CYC" in report and "no PMU" in " ".join(report.split())
        flops = event(result.json, "PAPI_FP_OPS")
        assert "no PMU" in flops["missing"] and flops["total"] is flops["per_call"] is None
        assert result.json["per_call"][0]["counts"]["PAPI_FP_OPS"] is None
        assert all(it["value"] is None for it in result.json["metrics"].values())


def test_events_that_happen_in_the_kernel_are_never_a_false_0(program):
    (result,) = count(program, ("nap", "-events context-switches nap"))
    switches = event(result, "context-switches")
    assert (
        "perf_event_paranoid" in switches["missing"]
        if switches["missing"]
        else switches["total"] >= 20
    )


def test_hardware_events(program, listed):
    if listed["instructions"]["missing"]:
        pytest.skip(f"hardware events: {listed['instructions']['missing']}")
    (result,) = count(program, ("spin", "-events PAPI_TOT_INS,PAPI_TOT_CYC spin"))
    each = event(result, "PAPI_TOT_INS")["per_call"]
    turn = each["median"] / 10_000_000
    assert 2 <= round(turn) <= 6 and turn == pytest.approx(round(turn), abs=0.01)
    assert each["max"] - each["min"] < each["median"] / 100
    assert 0.1 < result["metrics"]["cpi"]["value"] < 20 and result["metrics"]["mips"]["value"] > 0


def test_presets_are_attached_to_each_thread_with_a_stand_in_pmu(program, stand_in):
    words = ("--json", "-e", "PAPI_TOT_CYC,PAPI_TOT_INS", "--func", "in_threads")
    # PAPI has presets only for the processors that it knows, and this one may be newer.
    generic = {"LIBPFM_FORCE_PMU": "ix86arch"} if platform.machine() == "x86_64" else {}
    done = cycleprof("counters", *words, "--", program, "threads", env=stand_in("pmu") | generic)
    result = json.loads(done.stdout)
    assert 4000 <= event(result, "PAPI_TOT_INS")["total"] < 4050
    assert result["metrics"]["cpi"]["value"] == 1
    assert result["metrics"]["mips"]["formula"] == "PAPI_TOT_INS / task-clock"


def test_a_kernel_that_forbids_counting(program, stand_in):
    done = cycleprof("counters", "--func", "touch", program, env=stand_in("forbidden"))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("cycleprof: No event can be counted: ")
    assert "forbids" in done.stderr or "perf_event_paranoid" in done.stderr


def test_metrics_leave_out_the_stops_and_refuse_what_they_swamp():
    totals = {
        "cycles": figures.Total("PAPI_TOT_CYC", 3_100, 100),
        "instructions": figures.Total("PAPI_TOT_INS", 2_000, 0),
        "task-clock": figures.Total("task-clock", 1_250, 250),
        "PAPI_SP_OPS": figures.Total("PAPI_SP_OPS", 100, 0),
        "PAPI_DP_OPS": figures.Total("PAPI_DP_OPS", 400, 0),
        "PAPI_L1_DCM": figures.Total("PAPI_L1_DCM", 50, 0),
        "PAPI_LST_INS": figures.Total("PAPI_LST_INS", 1_000, 0),
    }
    values = {key: it["value"] for key, it in figures.metrics(totals).items() if it["value"]}
    assert values == {"cpi": 1.5, "ipc": 2 / 3, "mips": 2000, "mflops": 500, "l1d_miss_rate": 0.05}
    for time in (
        figures.Total("task-clock", 1_000, 600),
        figures.Total("task-clock", 1_000, 0, 200),
    ):
        mips = figures.metrics({**totals, "task-clock": time})["mips"]
        assert mips["value"] is None and "task-clock" in mips["missing"]


@pytest.mark.multiarch
def test_targets_that_have_no_counters(foo, case, tmp_path):
    assert "replayed trace" in foo.gdb("prof-counters main")[0].error
    moved = case("moved")
    with qemu_for(moved.elf, tmp_path) as connect:
        assert "remote target" in plain_gdb(moved.elf, connect, "prof-counters", "kill")[1].error


def test_bad_requests(program):
    requests = {
        "only one of": "prof-counters -on -off",
        "No event is called": "prof-counters -events PAPI_TOT_CYCLES touch",
        "Nothing is being counted": "prof-counters -off",
        "either one function": "prof-counters -to 5 touch",
        "takes a function": "prof-counters counted.cpp:20",
        "whole number": "prof-counters -calls many touch",
        "need a function": "prof-counters -calls 3",
        "not defined": "prof-counters tuoch",
    }
    # Without PAPI's tables for this processor, a misspelt event is only one that is missing.
    if "PAPI" not in json.loads(cycleprof("counters", "--list", "--json").stdout)["source"]:
        del requests["No event is called"]
    *_, place = replies = plain_gdb(program, "start", *requests.values(), "backtrace 1")
    for words, reply in zip(requests, replies[1:]):
        assert words in reply.error
    assert "main" in place.out
    assert "no program" in plain_gdb(None, "prof-counters main")[0].error


def test_from_a_shell_on_a_stripped_program(program, tmp_path):
    stripped = compiled("strip", program, "-o", tmp_path / "a b")
    words = ["$HOME", "two  words", "", "'\";*", "--json"]
    done = cycleprof("counters", "--json", "--func", "munmap", "--", stripped, "echo", *words)
    assert (done.returncode, json.loads(done.stdout)["calls"]) == (0, 1)
    assert done.stderr == "".join(f"<{it}>\n" for it in words)
    report = tmp_path / "report"
    done = cycleprof("counters", "-o", report, "--func", "munmap", "--", stripped, "echo", "x")
    assert (done.stdout, done.stderr) == ("<x>\n", "")
    assert report.read_text().startswith("Calls of munmap: 1 call\n")


def test_the_program_gets_its_own_environment(program, tmp_path):
    environment = {"SHELL": "/bin/false", "LINES": None, "COLUMNS": None, "_": None}
    words = ("counters", "-o", tmp_path / "report", "--func", "exit", "--", "env")
    added = set(cycleprof(*words, env=environment).stdout.splitlines())
    added -= set(run("env", env=environment).stdout.splitlines())
    assert added <= {f"PWD={os.getcwd()}"} and (tmp_path / "report").read_text()


@pytest.mark.parametrize(
    "function, scenario, status, said",
    [
        ("leave", "leave", 7, "Calls of leave: 6 calls"),
        ("touch", "crash", 139, "killed by a signal"),
        ("unused", "pages", 1, "Calls of unused: 0 calls"),
        ("nowhere", "pages", 1, "cycleprof: Neither the program nor a library"),
    ],
)
def test_exit_status(program, function, scenario, status, said):
    done = cycleprof("counters", "--func", function, "--", program, scenario, cwd=program.parent)
    assert done.returncode == status and said in done.stdout + done.stderr


def test_a_shell_gets_the_wall_time_too(program):
    done = cycleprof("counters", "--json", "--func", "nap", "--", program, "nap")
    totals = {it["name"]: it["total"] for it in json.loads(done.stdout)["events"]}
    assert totals["wall-time"] > totals["task-clock"]


@pytest.mark.parametrize("other, faults, differs", [("pages", 5000, True), ("nap", 0, False)])
def test_two_programs_over_repeated_runs(program, other, faults, differs):
    options = ("--json", "--func", "touch", "--repeat", "4", "--against", f"'{program}' {other}")
    result = json.loads(cycleprof("counters", *options, "--", program, "nap").stdout)
    event = next(it for it in result["events"] if it["name"] == "page-faults")
    before, after = event["totals"]
    assert len(before) == len(after) == 4 and event["differs"] is differs
    assert min(after) - min(before) == pytest.approx(faults, abs=2)


def test_a_run_that_fails_ends_a_comparison(program):
    done = cycleprof("counters", "--func", "touch", "--against", f"{program} crash", "--", program)
    assert (done.returncode, done.stdout) == (
        1,
        "",
    ) and "crash ended with the status" in done.stderr
