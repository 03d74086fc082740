"""`cycleprof record`: its plumbing and its failures, on a stand-in that plays a real trace."""

import os
import pty
import signal

import pytest

from support.cases import Case
from support.recording import SOURCES, Bench, is_running, wait_until


@pytest.fixture
def bench(tmp_path, case):
    return Bench(tmp_path, "onikiri", case("heap"))


def summary_of(bench, index=None):
    return Case(bench.case.elf, index or bench.index).ask("prof-summary")


def assert_is_the_first_part(bench, index=None):
    summary, whole = summary_of(bench, index), bench.case.expected["totals"]
    assert 0.3 < summary["instructions"] / whole["instructions"] < 0.7
    assert summary["simulator"] == {} and summary["machine"]["l1d"]["size"] == 32768
    assert "cut off" in summary["warnings"][0]
    assert "The recording is not whole. Onikiri " in summary["warnings"][-1]


def test_the_index_is_the_traces_and_has_the_simulators_counters(bench):
    done = bench.record(text="typed")
    assert done.returncode == 0 and "warning" not in done.stderr
    assert bench.notes["is_pipe"] and bench.notes["program"] == str(bench.case.elf.resolve())
    ours, direct = summary_of(bench), bench.case.ask("prof-summary")
    for key in ("cycles", "instructions", "load_misses", "causes", "simulator", "machine"):
        assert ours[key] == direct[key]
    assert ours["simulator"]["cycles"] == ours["cycles"] and ours["warnings"] == []
    assert ours["trace"] == "heap (onikiri)"

    assert done.stdout == "read 'typed'\n"
    assert done.stderr.startswith("the program complains\n") and "chatter" not in done.stderr
    assert sorted(it.name for it in bench.folder.iterdir()) == ["heap.cpx", "heap.cpx.log"]
    assert "simulator's chatter" in (bench.folder / "heap.cpx.log").read_text()


def test_a_run_that_stops_at_its_limit_is_whole(tmp_path, case):
    bench = Bench(tmp_path, "onikiri", case("foo-warmed"))
    done = bench.record("--warm-up", "10k", "--limit", "6000", "-o", "new/part.cpx")
    assert done.returncode == 0 and "warning" not in done.stderr
    summary = summary_of(bench, bench.folder / "new/part.cpx")
    assert (summary["instructions"], summary["warm_up_instructions"]) == (6000, 10000)


def test_the_programs_exit_status_is_passed_on(tmp_path):
    bench = Bench(tmp_path, "onikiri", Case.in_folder(SOURCES / "status"))
    done = bench.record()
    assert done.returncode == 7 and "exited with status 7" in done.stderr
    assert summary_of(bench)["warnings"] == []


def test_the_simulators_warnings_are_shown(bench):
    done = bench.record(fault="warning")
    assert done.returncode == 0
    assert "Onikiri warns 2 times: An access violation occurs." in done.stderr


@pytest.mark.parametrize(
    "fault, message",
    [
        ("crash", "killed by signal 9 (Killed). Its last words:"),
        ("error", "Onikiri failed:\n  unknown syscall 5\n"),
        ("lost", "stopped before the program's exit"),
    ],
)
def test_a_failure_is_shown_and_keeps_what_was_indexed(bench, fault, message):
    done = bench.record(fault=fault)
    assert done.returncode == 1 and message in done.stderr
    assert "kept in heap.cpx" in done.stderr and "heap.cpx.log" in done.stderr
    if fault == "lost":
        assert "cut off" in summary_of(bench)["warnings"][0]
    else:
        assert_is_the_first_part(bench)


def test_a_simulator_that_writes_no_results_has_failed(bench):
    done = bench.record(fault="silent")
    assert done.returncode == 1 and "without writing its results" in done.stderr
    assert summary_of(bench)["instructions"] > 0


def test_a_failure_spares_the_index_of_an_earlier_run(bench):
    assert bench.record().returncode == 0
    before = bench.index.read_bytes()
    done = bench.record(fault="crash")
    assert "heap.cpx still holds the earlier run" in done.stderr
    assert bench.index.read_bytes() == before
    assert_is_the_first_part(bench, bench.folder / "heap.partial.cpx")


@pytest.mark.parametrize("options, cause", [([], "no instruction"), (["--skip=1M"], "1,000,000")])
def test_a_run_of_no_cycles_is_a_failure(bench, options, cause):
    done = bench.record(*options, fault="nothing")
    assert done.returncode == 1 and "0 cycles" in done.stderr and cause in done.stderr
    assert not bench.index.exists()


@pytest.mark.parametrize(
    "fault, number", [("hang", signal.SIGINT), ("hang", signal.SIGHUP), ("deaf", signal.SIGTERM)]
)
def test_an_interruption_keeps_the_index_and_leaves_nothing_behind(bench, fault, number):
    process, waiting = bench.start(fault=fault)
    process.send_signal(number)
    assert "Onikiri was interrupted" in process.communicate()[1]
    assert process.returncode == -number
    wait_until(lambda: not any(map(is_running, waiting)))
    assert list(bench.scratch.iterdir()) == []
    assert_is_the_first_part(bench)


def test_the_simulator_does_not_outlive_a_killed_recorder(bench):
    process, (simulator, its_child) = bench.start(fault="deaf")
    process.kill()
    process.communicate()
    wait_until(lambda: not is_running(simulator))
    os.kill(its_child, signal.SIGKILL)
    assert not bench.index.exists()


def test_a_simulator_whose_trace_is_refused_is_stopped(bench):
    done = bench.record(fault="garbage")
    assert done.returncode == 1 and "not a trace" in done.stderr and not bench.index.exists()
    wait_until(lambda: not any(map(is_running, bench.notes.get("waiting", []))))


def test_a_terminal_shows_progress(bench):
    ours, theirs = pty.openpty()
    process, _ = bench.start(stderr=theirs, fault="hang")
    os.close(theirs)
    shown = b""
    while b"Simulating: 5," not in shown:
        shown += os.read(ours, 4096)
    process.terminate()
    process.wait()
    os.close(ours)


def test_the_simulator_is_found_by_option_then_variable_then_path(bench):
    moved = bench.simulator.rename(bench.folder / "my simulator")
    done = bench.record()
    assert done.returncode == 1
    assert all(it in done.stderr for it in ("onikiri2", "--simulator", "CYCLEPROF_ONIKIRI"))
    assert "CYCLEPROF_ONIKIRI names /no" in bench.record(env={"CYCLEPROF_ONIKIRI": "/no"}).stderr
    assert bench.record(env={"CYCLEPROF_ONIKIRI": moved}).returncode == 0
    done = bench.record("--simulator", "./my simulator", env={"CYCLEPROF_ONIKIRI": "/no"})
    assert done.returncode == 0


@pytest.mark.parametrize("option", ["-o", "--log"])
def test_no_file_of_another_kind_is_replaced(bench, option):
    (bench.folder / "notes").write_text("mine")
    done = bench.record(option, "notes")
    assert done.returncode == 1 and f"another name with {option}" in done.stderr
    assert (bench.folder / "notes").read_text() == "mine" and bench.notes == {}
