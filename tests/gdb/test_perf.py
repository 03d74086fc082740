"""Recording with perf, and reading what it writes."""

import collections
import re
import shutil
import signal
import subprocess

import pytest

from support.cases import CORPUS, Case
from support.product import CYCLEPROF, converse, cycleprof, plain_gdb, run
from support.sampling import build, can_record, has_pmu, record, require_perf, row

PEBS = CORPUS / "public" / "intel-pebs" / "perf.data.weight_struct"
SCRIPT = ("--show-mmap-events", "--show-task-events")


@pytest.fixture(autouse=True)
def perf():
    require_perf()


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    program = build(tmp_path_factory.mktemp("work"))
    index = record(program, "--event", "cpu-clock", "--event", "page-faults").trace
    return Case(program, index.with_suffix(".data"))


def script_of(data, *options):
    done = run("perf", "script", "-i", data, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_record_says_what_it_samples_and_passes_on_the_status(tmp_path):
    shell = "echo out; i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; exit 3"
    done = cycleprof("record", "--with", "perf", "--", "sh", "-c", shell, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (3, "out\n")
    assert [it.name for it in tmp_path.iterdir()] == ["sh.cpx"]
    said = done.stderr.splitlines()[0]
    assert said.startswith("cycleprof: sampling ")
    assert has_pmu() or "cpu-clock, which is time" in said and "hardware counters" in said
    words = done.stderr.splitlines()[-1].removeprefix("Open it with: cycleprof ").split()
    (summary,) = converse([CYCLEPROF, *words], ["prof-summary -json"], cwd=tmp_path)
    assert summary.json["samples"] > 0


@pytest.mark.parametrize(
    "words, message",
    [
        (["--event", "no-such-event", "--", "true"], "perf cannot sample that"),
        (["--", "./no-such-program"], "There is no program"),
        (["--limit", "5", "--", "true"], "a simulator's"),
        (["--period", "5", "--frequency", "5", "--", "true"], "not both"),
        (["--data", "precious", "--", "true"], "is not a perf.data"),
        (["-o", "precious", "--", "true"], "is not an index"),
        (["--data", "same", "-o", "./same", "--", "true"], "are one file"),
        (["--event", "cpu-clock", "--period", "10G", "--", "true"], "no samples"),
    ],
)
def test_record_refuses_and_loses_nothing(tmp_path, words, message):
    (tmp_path / "precious").write_text("mine")
    done = cycleprof("record", "--with", "perf", *words, cwd=tmp_path)
    assert done.returncode == 1 and message in done.stderr
    assert {it.name: it.read_text() for it in tmp_path.iterdir()} == {"precious": "mine"}


def test_a_signal_ends_the_program_and_keeps_its_samples(tmp_path):
    shell = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo ready; exec sleep 500"
    words = [CYCLEPROF, "record", "--with", "perf", "--", "sh", "-c", shell]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGTERM)
        assert process.stdout.read() == b"" and process.wait() == -signal.SIGTERM
    assert "samples of" in cycleprof("index", tmp_path / "sh.cpx").stdout


def test_cycles_are_not_replaced_by_time_in_silence(tmp_path):
    if has_pmu():
        pytest.skip("this machine has hardware counters")
    done = cycleprof("record", "--with", "perf", "--event", "cycles", "--", "true", cwd=tmp_path)
    assert done.returncode == 1 and "Cannot sample cycles" in done.stderr


def test_hardware_cycles(tmp_path):
    if not has_pmu():
        pytest.skip("hardware events need a PMU")
    heavy, light = record(build(tmp_path), "--event", "cycles").ask("prof-top functions")["rows"][
        :2
    ]
    assert (heavy["name"], heavy["unit"], heavy["cycles"]) == ("heavy", "cycles", heavy["value"])
    assert 2.4 < heavy["value"] / light["value"] < 3.75


def test_hardware_memory_samples(tmp_path):
    if not has_pmu() or not can_record("mem", "record"):
        pytest.skip("memory samples need PEBS, IBS or SPE")
    top = record(build(tmp_path), "--event", "memory", "--frequency", "20k").ask("prof-top vars")
    assert any(it["load_samples"] or it["store_samples"] for it in top["rows"])


def test_counts_by_function_equal_perfs_own(work):
    listed = script_of(work.trace, "-F", "event,ip,sym").splitlines()
    theirs = collections.Counter(it.split()[-1] for it in listed if "cpu-clock" in it)
    top = work.ask("prof-top -limit 0 functions")
    assert top["coverage"]["samples"] == sum(theirs.values())
    for name in ("heavy", "light"):
        assert row(top["rows"], name)["samples"] == theirs[name]


def test_prof_load_reads_a_plain_perf_record(work, tmp_path):
    data = tmp_path / "odd name (1); $x.data"
    options = ("-N", "-g", "--user-callchains", "-e", "cpu-clock")
    assert run("perf", "record", *options, "-o", data, work.elf).returncode == 0
    loaded, top = plain_gdb(work.elf, f"prof-load {data}", "prof-top -json functions")
    assert "samples of cpu-clock" in loaded.err
    assert top.json["rows"][0]["name"] == "heavy"
    assert top.json["coverage"]["call_stacks"] == "frame pointers"


def test_intel_pebs_has_14_samples_with_level_and_latency(tmp_path):
    if not PEBS.exists():
        pytest.skip("intel-pebs is only in the larger corpus")
    # perf reads only the user's own files.
    data = shutil.copy(PEBS, tmp_path / "perf.data")
    commands = ["prof-summary -json -limit 0", "prof-top -json -sort latency insns", "prof-summary"]
    summary, top, text = converse([CYCLEPROF, "gdb", data], commands)
    served = [(it["served_by"], it["latency"]) for it in summary.json["history"]]
    assert served == list(
        zip(
            "LFB LFB L1 LFB L1 L2 L3 L3 L3 L1 L3 LFB LFB L1".split(),
            (225, 96, 71, 70, 92, 77, 240, 70, 117, 81, 80, 89, 249, 168),
        )
    )
    assert summary.json["history"][0]["address"] == "0x55ffba5cda08"
    assert (summary.json["value"], summary.json["cycles"]) == (14 * 10009, None)
    assert top.json["rows"][0]["pc"] == "0xffffffffa423a4fe"
    assert re.search(r"L3 .* 4 +28\.6% +70 +126\.8 +240", text.out)


def test_the_text_of_perf_script_gives_the_same_answers(work, tmp_path):
    queries = ("prof-line heavy", "prof-func light", "prof-var large")
    full, plain = Case(work.elf, tmp_path / "full.txt"), Case(work.elf, tmp_path / "plain.txt")
    unplaced = Case(work.elf, tmp_path / "unplaced.txt")
    full.trace.write_text(script_of(work.trace, "-F", "+addr", *SCRIPT))
    unplaced.trace.write_text(script_of(work.trace, "-F", "+addr"))
    plain.trace.write_text(script_of(work.trace))
    expected = [it["value"] for it in work.ask(*queries)]
    assert [it["value"] for it in full.ask(*queries)] == expected
    assert [it["value"] for it in plain.ask(*queries[:2])] == expected[:2]
    assert "does not say where large was" in unplaced.gdb("prof-var large")[0].error
    assert "-F +addr" in plain.gdb("prof-var large")[0].error


def test_levels_and_latencies_reach_variables(work, tmp_path):
    """No processor made these: they are real page faults, rewritten as loads."""
    fields = "pid,tid,time,period,event,addr,ip"
    text = script_of(work.trace, *SCRIPT, "-F", fields)
    sources = [(0x10268100142, 5), (0x11A68101042, 300)] * len(text)

    def as_load(found):
        source, latency = sources.pop()
        return (
            f"50 cpu/mem-loads/P: {found[1]:>16}{source:16x} |OP LOAD|{latency:16} {found[2]:>16}"
        )

    case = Case(work.elf, tmp_path / "loads.txt")
    case.trace.write_text(re.sub(r"1 +page-faults\S*: +(\w+) .*?(\w+)$", as_load, text, flags=re.M))
    large, misses = case.ask("prof-var large", "prof-var -misses large")
    assert (large["load_samples"], large["miss_samples"], large["value"]) == (300, 150, 15000)
    assert large["mean_latency"] == 152.5 and large["loads"] is None
    assert {it["served_by"]: it["longest"] for it in large["latencies"]} == {"L1": 5, "RAM": 300}
    assert {it["served_by"] for it in misses["history"]} == {"RAM"}


def test_a_rebuilt_program_is_refused(tmp_path, foo):
    case = record(build(tmp_path), "--event", "page-faults")
    assert "is not among" in cycleprof("index", case.trace, "--elf", foo.elf).stderr
    build(tmp_path, "-DHEAVY=4")
    for recording in (case.trace, case.trace.with_suffix(".data")):
        done = cycleprof("gdb", case.elf, recording, "-batch")
        assert done.returncode == 1 and "is not the program that ran" in done.stderr


def test_a_changed_library_gets_no_lines(tmp_path):
    case = record(build(tmp_path), "--event", "page-faults", arguments=["family"])
    shutil.copy(case.elf, tmp_path / "libwork.so")
    summary, top = Case(case.elf, case.trace.with_suffix(".data")).ask(
        "prof-summary", "prof-top -limit 0 lines"
    )
    assert any("Changed" in it and "libwork.so" in it for it in summary["warnings"])
    assert {it["line"] for it in top["rows"] if it["module"] == "libwork.so"} == {None}


def test_damaged_recordings_get_an_error_or_a_warning(work, tmp_path):
    data, text = work.trace.read_bytes(), script_of(work.trace, *SCRIPT).encode()
    damaged = {
        "header": (data[:60], 1, "perf cannot read"),
        "cut": (text[: text.index(b"\n", len(text) // 2) - 3], 0, "cut off"),
        "noisy": (text + b"what is this\n", 0, "could not be read: 1"),
    }
    for name, (content, status, words) in damaged.items():
        (tmp_path / name).write_bytes(content)
        done = cycleprof("index", tmp_path / name)
        assert done.returncode == status and words in done.stderr, (name, done.stderr)
    # Whether perf gives any samples of half a file depends on when it emptied its buffers.
    (tmp_path / "half").write_bytes(data[: len(data) // 2])
    done = cycleprof("index", tmp_path / "half")
    assert {0: "is not whole", 1: "perf cannot read"}[done.returncode] in done.stderr


def test_without_perf_an_index_still_opens(work, tmp_path):
    env = {"CYCLEPROF_PERF": tmp_path / "absent"}
    done = cycleprof("index", work.trace, "-o", tmp_path / "new.cpx", env=env)
    assert done.returncode == 1 and "Install linux-perf" in done.stderr
    index = Case(work.elf, work.trace.with_suffix(".cpx"))
    assert index.ask("prof-var large", env=env)["samples"] == 300
