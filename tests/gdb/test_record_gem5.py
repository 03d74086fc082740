"""`cycleprof record --with gem5`, on a stand-in that plays a real trace of gem5's."""

import signal

import pytest

from support.cases import Case
from support.recording import AWKWARD, Bench, is_running, wait_until


@pytest.fixture
def bench(tmp_path, case):
    return Bench(tmp_path, "gem5", case("gem5/sort-rv64"))


def test_the_index_is_the_traces_and_has_the_simulators_counters(bench):
    done = bench.record(text="typed")
    assert (done.returncode, done.stdout) == (0, "read 'typed'\n")
    assert bench.notes["is_pipe"] and bench.notes["has_script"]
    ours = Case(bench.case.elf, bench.index).ask("prof-summary")
    direct = bench.case.ask("prof-summary")
    for key in ("cycles", "instructions", "load_misses", "simulator", "machine", "warnings"):
        assert ours[key] == direct[key]
    assert ours["simulator"]["instructions"] > 0


def test_the_programs_exit_status_is_passed_on(bench):
    done = bench.record(status=3)
    assert done.returncode == 3 and "exited with status 3" in done.stderr


def test_a_crash_shows_gem5s_complaint_and_keeps_the_machine(bench):
    done = bench.record(fault="crash")
    assert done.returncode == 1
    assert "gem5 failed:\n  fatal: a stand-in's last words\n" in done.stderr
    summary = Case(bench.case.elf, bench.index).ask("prof-summary")
    assert summary["instructions"] > 0 and summary["simulator"] == {}
    assert summary["machine"]["l1d"]["size"] == 32768


def test_an_interruption_keeps_the_index(bench):
    process, waiting = bench.start(fault="hang")
    process.send_signal(signal.SIGINT)
    assert "gem5 was interrupted" in process.communicate()[1] and bench.index.exists()
    wait_until(lambda: not any(map(is_running, waiting)))


def test_a_run_of_no_cycles_is_a_failure(bench):
    done = bench.record(fault="nothing")
    assert done.returncode == 1 and "0 cycles" in done.stderr and not bench.index.exists()


def test_the_options_reach_the_script_as_data(bench):
    options = "--skip 1k --warm-up 20 --limit 3M --set l1d.size=16KiB --set memory.latency=7"
    own = ["system.cpu.fetchWidth", "2); import os #"]
    program = [str(bench.case.elf), AWKWARD, ""]
    bench.record(*options.split(), "--set", "=".join(own), program=program)
    plan = bench.notes["plan"]
    assert (plan["skip"], plan["warm_up"], plan["limit"]) == (1000, 20, 3_000_000)
    assert plan["machine"]["l1d"] == {"size": 16384, "ways": 4, "latency": 2}
    assert plan["machine"]["memory_latency"] == 7
    assert (plan["isa"], plan["command"], plan["parameters"]) == ("Riscv", program, [own])


def test_a_users_script_gets_its_arguments(bench):
    (bench.folder / "my.py").touch()
    bench.record("--config", "my.py", "--config-arg=--caches", "--config-arg", "a b")
    plan = bench.notes["plan"]
    assert (plan["script"], plan["script_arguments"]) == ("my.py", ["--caches", "a b"])


@pytest.mark.parametrize(
    "options, cure",
    [
        ("--perfect l1d", "--with onikiri"),
        ("--set Fetcher/@FetchWidth=2", "system.cpu.fetchWidth"),
        ("--config /dev/null --skip 5", "--config-arg"),
        ("--config-arg=--caches", "needs --config"),
    ],
)
def test_what_gem5_cannot_do_is_refused(bench, options, cure):
    done = bench.record(*options.split())
    assert done.returncode == 1 and cure in done.stderr and bench.notes == {}
