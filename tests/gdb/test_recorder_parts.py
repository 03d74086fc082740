"""The recorder on parts of a run: one function's calls, a slice, and samples of a long run."""

import pytest

from support.product import cycleprof, refusal
from support.recorder import build, cachegrind_instructions, needs_recorder, record

pytestmark = needs_recorder
# Long enough that the stretches between the calls are not kept.
IDLE = 1_000_000
FUNC = ("--func", "kernel")


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    return build(tmp_path_factory.mktemp("phases"), "recorder/phases.c")


@pytest.fixture(scope="module")
def calls(phases):
    return record(phases.with_suffix(".cpx"), phases, IDLE, 2, options=FUNC)


def test_only_the_functions_calls_are_timed(calls):
    summary, stat = calls.ask("prof-summary"), calls.ask("prof-stat")
    assert list(calls.rows("functions")) == ["kernel"] and len(summary["windows"]) == 3
    assert summary["unseen_instructions"] > 20 * IDLE and summary["cycles_error"] is None
    notes = 500 * (2 + 3 + 4)
    assert stat["flops"] == 3 * 2 * 2048 * 2 + notes and stat["mflops"] > 0
    assert summary["replay"]["loads_contradicted"] == 0


def test_their_caches_are_as_warm_as_in_a_whole_run(phases, tmp_path):
    whole = record(tmp_path / "whole.cpx", phases, 100_000, 2).ask("prof-stat -func kernel")
    options = (*FUNC, "--skip", "1M")
    part = record(tmp_path / "part.cpx", phases, 100_000, 2, options=options).ask("prof-stat")
    assert part["instructions"] == whole["instructions"]
    assert part["cycles"] == pytest.approx(whole["cycles"], rel=0.03)
    assert part["l2_misses"] == whole["l2_misses"] == 0


def test_the_heap_and_the_callers_from_before_are_known(calls):
    items, notes = (calls.ask(f"prof-var -alloc phases.c:{line}") for line in (41, 21))
    assert (items["name"], items["loads"], items["blocks"]) == ("items", 3 * 2 * 2048, 1)
    assert (notes["blocks"], notes["allocated_bytes"], notes["loads"]) == (4000, 128_000, 4500)
    assert "struct item" in items["type"]
    kernel = calls.ask("prof-func kernel")
    assert kernel["calls"] == 3 and [it["name"] for it in kernel["callers"]] == ["run"]
    stop = ("break kernel", "run", "continue", "backtrace", "p generation", "p items[5].weight")
    *_, stack, generation, weight = calls.gdb(*stop)
    assert [it.split(" in ")[-1].split()[0] for it in stack.out.splitlines()[1:]] == ["run", "main"]
    assert (generation.out, weight.out) == ("$1 = 3\n", "$2 = 5\n")


def test_the_same_run_takes_the_same_cycles_and_a_threshold_gates_a_change(calls, phases, tmp_path):
    again = record(tmp_path / "again.cpx", phases, IDLE, 2, options=FUNC)
    assert again.ask("prof-summary")["cycles"] == calls.ask("prof-summary")["cycles"]
    slower = build(tmp_path, "recorder/phases.c", "-O0")
    other = record(tmp_path / "other.cpx", slower, IDLE, 2, options=FUNC)

    def gate(recording):
        command = f"prof-diff -threshold 1% {recording.index}"
        return cycleprof("gdb", calls.index, "-batch", "-ex", command)

    assert gate(again).returncode == 0
    slower.unlink()
    assert gate(other).returncode != 0 and "Regression" in gate(other).stderr


@pytest.mark.parametrize("name", ["malloc", "strlen"])
def test_a_function_of_a_library_is_timed(tmp_path, name):
    command = ("ls", "-l", tmp_path)
    done = cycleprof(
        "record", "--func", name, "-o", tmp_path / "x.cpx", "--limit", 40, "--", *command
    )
    assert done.returncode == 0, done.stderr
    rows = cycleprof("export", tmp_path / "x.cpx", "--format", "csv", "--table", "functions").stdout
    assert name in rows and "main" not in rows


def test_a_function_that_is_not_there_or_not_called_is_refused(phases, tmp_path):
    def why(name):
        return refusal("record", "--func", name, "-o", tmp_path / "x.cpx", "--", phases, 1, 1)

    assert "have a function kernal" in why("kernal") and "made no call of crash" in why("crash")
    assert not list(tmp_path.iterdir())


def test_a_skip_a_warm_up_and_a_limit(phases, tmp_path):
    options = ("--skip", "2M", "--warm-up", "50k", "--limit", "100k")
    recording = record(tmp_path / "x.cpx", phases, IDLE, 2, options=options)
    summary = recording.ask("prof-summary")
    for key, count in (("unseen_", 2_000_000), ("warm_up_", 50_000), ("", 100_000)):
        assert summary[key + "instructions"] == pytest.approx(count, abs=40)
    assert [it["name"] for it in recording.ask("prof-func idle")["callers"]] == ["run"]
    assert "within --skip" in refusal("record", "--skip", "1G", "--", phases, 1, 1, cwd=tmp_path)


def test_a_long_run_is_sampled_with_exact_counts_and_its_crash_is_kept(phases, tmp_path):
    command = (phases, 400_000, 700)
    recording = record(tmp_path / "x.cpx", *command, "crash", status=139)
    summary, functions = recording.ask("prof-summary"), recording.rows("functions")
    assert summary["timed_share"] < 0.2 and summary["coverage"]["estimated"]
    theirs = cachegrind_instructions(tmp_path / "counts", *command)
    for name in ("kernel", "idle", "checked"):
        assert functions[name]["instructions"] == theirs[name]
    # Each step waits for the last addition, of three cycles.
    expected = 3 * 3 * 700 * 2048
    assert functions["kernel"]["cycles"] == pytest.approx(expected, rel=0.05)
    assert 0 < summary["cycles_error"] < 0.05 * summary["cycles"]
    assert recording.ask("prof-var -alloc phases.c:21")["blocks"] == 1600
    assert summary["replay"]["loads_contradicted"] == 0
    replies = recording.gdb("run", "p nowhere", "break free", "reverse-continue", "backtrace")
    assert "SIGSEGV" in replies[0].out + replies[0].err and "0x0" in replies[1].out
    assert " in run " in replies[4].out


def test_the_predictor_learns_between_the_windows(tmp_path):
    program = build(tmp_path, "recorder/patterns.c")
    line = record(tmp_path / "it.cpx", program).ask("prof-line patterns.c:13")
    assert line["coverage"]["estimated"] and line["executions"] == 12_000_000
    assert line["mispredicts"] < 0.1 * line["executions"]


def test_a_size_that_is_set_alone_gets_ways_that_fit():
    said = cycleprof("machine", "zen5", "--set", "l1d.size=16KiB").stdout
    assert "size = 16KiB\nways = 8\n" in said[said.index("[l1d]") : said.index("[l2]")]
    assert "ways" in refusal("machine", "zen5", "--set", "l1d.size=16KiB", "--set", "l1d.ways=12")
